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
    const auto has_begun = [&](const Start& start) { return start.at_ns <= at_ns; };
    // Readings come nearly in order of time, so the search begins round the last.
    size_t first = 0;
    size_t end = 0;
    for (size_t reach = 2;; reach *= 8) {
      first = found_ - std::min(found_, reach);
      end = std::min(starts_.size(), found_ + reach);
      if ((first == 0 || has_begun(starts_[first])) && (end == starts_.size() || !has_begun(starts_[end])))
        break;
    }
    const auto next = std::partition_point(starts_.begin() + static_cast<ptrdiff_t>(first),
                                           starts_.begin() + static_cast<ptrdiff_t>(end), has_begun);
    found_ = next - starts_.begin();
    if (next == starts_.begin()) return 0;
    const Start& last = *std::prev(next);
    return std::min(last.reading_ns + (at_ns - last.at_ns),
                    next == starts_.end() ? total_ns_ : next->reading_ns);
  }

  std::deque<Start> starts_;
  mutable size_t found_ = 0;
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
