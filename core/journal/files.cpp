#include "core/journal/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace xferprof::journal {

File::File(const char* path, int flags) : descriptor_(open(path, flags | O_CLOEXEC | O_NOCTTY, 0600)) {}

File::~File() {
  const int error = errno;
  if (descriptor_ >= 0) close(descriptor_);
  errno = error;
}

bool File::read_at(void* data, size_t bytes, uint64_t offset_bytes) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, static_cast<char*>(data) + done, bytes - done,
                                static_cast<off_t>(offset_bytes + done));
    if (count == 0) errno = ENODATA;
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

bool File::write_at(const void* data, size_t bytes, uint64_t offset_bytes) const {
  // Writing beyond the limit would raise SIGXFSZ in the host.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
      offset_bytes + bytes > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done,
                                 static_cast<off_t>(offset_bytes + done));
    if (count == 0) errno = ENOSPC;
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

void* File::reserve_and_map(size_t bytes) const {
  static char zeros[32768];
  for (size_t done = 0; done < bytes; done += sizeof zeros)
    if (!write_at(zeros, std::min(sizeof zeros, bytes - done), done)) return nullptr;
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  return address == MAP_FAILED ? nullptr : address;
}

std::string read_small_file(const std::string& path) {
  char text[3000];
  return std::string(read_start_of(path.c_str(), text, sizeof text));
}

std::string_view read_start_of(const char* path, char* memory, size_t bytes) {
  const File file(path, O_RDONLY);
  return {memory,
          file ? static_cast<size_t>(std::max<ssize_t>(0, read(file.descriptor(), memory, bytes))) : 0};
}

}  // namespace xferprof::journal
