#include "core/journal/writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <new>

#include "core/journal/clock.h"
#include "core/journal/files.h"

namespace xferprof::journal {

Writer::Writer(std::string_view path, Session& session) : session_(session) {
  path_[path.copy(path_, sizeof path_ - 1)] = '\0';
  const Unnoticed unnoticed;
  void* address = nullptr;
  if (session.stop_cause == 0) {
    const File file(path_, O_RDWR | O_CREAT | O_EXCL);
    address = file ? file.reserve_and_map(kMappedBytes) : nullptr;
    if (address == nullptr) session.cut_short(errno, now_ns());
    session.spend(kMappedBytes);
  }
  attached_ = address != nullptr;
  if (address == nullptr)
    address = mmap(nullptr, kMappedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) throw std::bad_alloc();
  header_ = static_cast<StreamHeader*>(address);
  header_->version = kVersion;
  header_->log_offset_bytes = kLogOffsetBytes;
  __atomic_store_n(&header_->magic, session.keep_last_ns != 0 ? kSegmentedMagic : kStreamMagic,
                   __ATOMIC_RELEASE);
  ring_ = reinterpret_cast<char*>(header_ + 1);
}

Writer::~Writer() { munmap(header_, kMappedBytes); }

void Writer::detach() {
  if (attached_.exchange(false)) detach_mapping(header_, kMappedBytes);
}

// A file is opened each time because a host may close every descriptor, or have none to spare for long.
bool Writer::append_ring_to_log() {
  if (session_.keep_last_ns == 0) {
    const File file(path_, O_WRONLY);
    return file && file.write_at(ring_, kRingBytes, kLogOffsetBytes + logged_bytes_);
  }
  static_assert(kSegmentBytes % kRingBytes == 0);
  errno = ENAMETOOLONG;
  if (!name_segment(path_, logged_bytes_, segment_path_)) return false;
  const File file(segment_path_, O_WRONLY | O_CREAT);
  return file && file.write_at(ring_, kRingBytes, logged_bytes_ % kSegmentBytes);
}

void Writer::empty_ring() {
  const Unnoticed unnoticed;
  new (ring_ + used_bytes_) Head{Type::padding, 0, static_cast<uint16_t>((kRingBytes - used_bytes_) / 8)};
  if (attached_) {
    const int64_t start_ns = now_ns();
    if (session_.stop_cause == 0 && append_ring_to_log()) {
      session_.spend(kRingBytes);
      session_.logging_ns += now_ns() - start_ns;
    } else {
      session_.cut_short(errno, now_ns());
      detach();
    }
  }
  logged_bytes_ += kRingBytes;
  used_bytes_ = 0;
  // A reader must see this before it can see the ring overwritten.
  header_->logged_bytes.store(logged_bytes_);
}

char* Writer::reserve_waiting(size_t bytes) {
  // One handler may interrupt another, but both return before write_waiting() goes on.
  size_t before = waiting_bytes_;
  while (before + bytes <= sizeof waiting_)
    if (waiting_bytes_.compare_exchange_weak(before, before + bytes)) return waiting_ + before;
  session_.cut_short(ENOBUFS, now_ns());
  return nullptr;
}

// Until waiting_bytes_ is 0 again, a handler adds its records there.
void Writer::write_waiting() {
  size_t done = 0;
  for (size_t end = waiting_bytes_; end != 0;
       end = waiting_bytes_.compare_exchange_strong(end, 0) ? 0 : end) {
    while (done < end) {
      const size_t bytes = reinterpret_cast<const Head*>(waiting_ + done)->words * size_t{8};
      std::memcpy(reserve(bytes), waiting_ + done, bytes);
      done += bytes;
    }
    publish();
  }
}

}  // namespace xferprof::journal
