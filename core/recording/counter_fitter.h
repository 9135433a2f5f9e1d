// Keeps the processor's cycle counter fitted to CLOCK_MONOTONIC, whose rate NTP may change at any time. Each
// line begins where the last had got to, or later, and heads for the clock: so time never runs backwards.
#pragma once

#include "core/journal/clock.h"
#include "core/recording/background_thread.h"

namespace xferprof {

struct CounterReading {
  uint64_t ticks;
  Ns time_ns;
};

// The line to follow `present` from the later of two readings on. It covers nothing if they make no sense.
journal::CounterLine next_counter_line(const journal::CounterLine& present, CounterReading earlier,
                                       CounterReading later);

// It does nothing unless the kernel itself keeps time by the counter, and so vouches that it is invariant
// and the same on every processor.
class CounterFitter {
 public:
  explicit CounterFitter(journal::CounterFit& fit);

 private:
  BackgroundThread thread_;
};

}  // namespace xferprof
