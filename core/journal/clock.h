// The clock of every time in a journal. Drivers use it too, and it is the same in all of a machine's
// processes.
#pragma once

#include <cstdint>
#include <ctime>

namespace xferprof::journal {

inline int64_t read_clock_ns(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

inline int64_t now_ns() { return read_clock_ns(CLOCK_MONOTONIC); }

}  // namespace xferprof::journal
