// How long a device computed, or moved bytes over its link, within any interval.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "core/store/ids.h"

namespace xferprof {

// A clock that ticks only while something is busy. Reading it takes logarithmic time.
class BusyClock {
 public:
  // In order of time, and not overlapping.
  void add(Interval busy) {
    if (busy.start_ns != end_ns_) starts_.push_back({busy.start_ns, total_ns_});
    total_ns_ += busy.length_ns();
    end_ns_ = busy.end_ns;
  }
  Ns within_ns(Interval time) const { return reading_ns(time.end_ns) - reading_ns(time.start_ns); }

 private:
  struct Start {
    Ns at_ns;
    Ns reading_ns;
  };

  Ns reading_ns(Ns at_ns) const {
    const auto next = std::partition_point(starts_.begin(), starts_.end(),
                                           [&](const Start& start) { return start.at_ns <= at_ns; });
    if (next == starts_.begin()) return 0;
    const Start& last = *std::prev(next);
    return std::min(last.reading_ns + (at_ns - last.at_ns),
                    next == starts_.end() ? total_ns_ : next->reading_ns);
  }

  std::deque<Start> starts_;
  Ns end_ns_ = kUnknown;
  Ns total_ns_ = 0;
};

struct DeviceClocks {
  BusyClock computing;
  BusyClock transferring;
};

// By the number of a device's id.
using Clocks = std::vector<DeviceClocks>;

}  // namespace xferprof
