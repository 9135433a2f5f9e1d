// Learns of threads by asking /proc, where the kernel will not tell of each switch.
//
// A thread counts as blocked between two looks only if it did not run at all. So a wait is found shorter than
// it was, by up to two looks, and never longer.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/observe/thread_change.h"

namespace xferprof::observe {

std::vector<uint32_t> threads_of(uint32_t pid);

struct ThreadStatus {
  bool exists = false;
  bool is_ours = false;
  bool awake = false;
  uint64_t sleeps = 0;  // so far
};
ThreadStatus status_of(uint32_t pid, uint32_t tid);

class ThreadPolls {
 public:
  // Appends how the threads of these processes have been since the last look.
  void look(const std::vector<uint32_t>& pids, int64_t now_ns, std::vector<ThreadChange>& changes);
  // At the last look.
  bool is_awake(uint32_t pid, uint32_t tid) const;

 private:
  std::map<std::pair<uint32_t, uint32_t>, ThreadStatus> threads_;
  int64_t looked_ns_ = 0;
};

}  // namespace xferprof::observe
