// The capture library's three locks. Take them in the order below; none is held over a call into a runtime.
// They are few and global so that fork() can take them all, and the child finds none held.
#pragma once

#include <csignal>
#include <mutex>

namespace xferprof::capture {

// A lock that a signal handler may take, because none runs on the thread that holds it.
class HandlerSafeLock {
 public:
  void lock() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    mutex_.lock();
    mask_before_ = before;
  }
  void unlock() {
    const sigset_t before = mask_before_;
    mutex_.unlock();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

 private:
  std::mutex mutex_;
  sigset_t mask_before_{};
};

inline std::mutex objects_lock;       // what is known of the runtimes' objects
inline std::mutex watcher_lock;       // operations in flight
inline HandlerSafeLock journal_lock;  // names, and the list of writers

using Locked = std::lock_guard<std::mutex>;
using JournalLocked = std::lock_guard<HandlerSafeLock>;

}  // namespace xferprof::capture
