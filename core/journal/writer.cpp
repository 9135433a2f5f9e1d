#include "core/journal/writer.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <new>

#include "core/journal/clock.h"
#include "core/journal/files.h"

namespace xferprof::journal {

Writer::Writer(std::string path, Session& session) : session_(session), path_(std::move(path)) {
  const Unnoticed unnoticed;
  void* address = nullptr;
  if (session.stop_cause == 0) {
    const File file(path_.c_str(), O_RDWR | O_CREAT | O_EXCL);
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
  header_->log_offset_bytes = kMappedBytes;
  __atomic_store_n(&header_->magic, kStreamMagic, __ATOMIC_RELEASE);
  ring_ = reinterpret_cast<char*>(header_ + 1);
}

Writer::~Writer() { munmap(header_, kMappedBytes); }

void Writer::detach() {
  if (attached_.exchange(false)) detach_mapping(header_, kMappedBytes);
}

void Writer::empty_ring() {
  const Unnoticed unnoticed;
  if (attached_) {
    // The file is opened each time because a host may close every descriptor, or have none to spare for long.
    const File file(path_.c_str(), O_WRONLY);
    if (session_.stop_cause == 0 && file && file.write_at(ring_, used_bytes_, kMappedBytes + logged_bytes_)) {
      session_.spend(used_bytes_);
    } else {
      session_.cut_short(errno, now_ns());
      detach();
    }
  }
  logged_bytes_ += used_bytes_;
  used_bytes_ = 0;
  // A reader must see this before it can see the ring overwritten.
  header_->logged_bytes.store(logged_bytes_);
}

}  // namespace xferprof::journal
