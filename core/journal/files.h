// File access that a host cannot notice: no signal, no descriptor kept, no errno changed, no cancellation.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <cerrno>
#include <string>
#include <string_view>

namespace xferprof::journal {

// For the extent of work that makes system calls.
class Unnoticed {
 public:
  Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

class File {
 public:
  // A new file is private to the user.
  File(const char* path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

  // Each returns false, with errno set, unless it did the whole.
  bool read_at(void* data, size_t bytes, uint64_t offset_bytes) const;
  bool write_at(const void* data, size_t bytes, uint64_t offset_bytes) const;
  // Fills the file with zeros and maps it shared; null on failure. Writing first makes a full disk an error
  // here and not a SIGBUS later.
  void* reserve_and_map(size_t bytes) const;

 private:
  int descriptor_;
};

// The start of a small file, as in /proc; empty on failure.
std::string read_small_file(const std::string& path);
// The same into the caller's memory.
std::string_view read_start_of(const char* path, char* memory, size_t bytes);

}  // namespace xferprof::journal
