// A thread of the recorder's that does something now and then while the program runs.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/common/interruption.h"
#include "core/store/ids.h"

namespace xferprof {

// Start it after the program's fork. Its end waits for the thread.
class BackgroundThread {
 public:
  BackgroundThread() = default;
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;
  ~BackgroundThread() { stop(); }

  // The recording must be able to do without the work, which is left undone if no thread can be made.
  template <class Work>
  void start(Work work) {
    const SignalsHeld held;
    try {
      thread_ = std::thread(std::move(work));
    } catch (const std::system_error&) {
      stopping_ = true;
    }
  }

  // For the thread. Returns false, at once, when it is to end.
  bool sleep(Ns duration_ns) {
    std::unique_lock lock(mutex_);
    return !stopped_.wait_for(lock, std::chrono::nanoseconds(duration_ns), [&] { return is_stopping(); });
  }
  bool is_stopping() const { return stopping_.load(std::memory_order_relaxed); }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    stopped_.notify_one();
    if (thread_.joinable()) thread_.join();
  }

 private:
  std::mutex mutex_;
  std::condition_variable stopped_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace xferprof
