// Fits a latency and a bandwidth to the transfers of one direction.
#pragma once

#include "core/analysis/measure/measures.h"
#include "core/analysis/statistics.h"

namespace xferprof {

class LinkFitter {
 public:
  // In about the order of their starts. One that shared the link with another is left out.
  void add(int64_t bytes, Interval time);
  // Nothing unless the sizes differ enough to tell the latency from the bandwidth.
  std::optional<LinkFit> fit(Direction direction) const;

 private:
  struct Sample {
    double bytes;
    double ns;
  };
  std::map<int, Reservoir<Sample>> by_size_;
  Ns busy_until_ns_ = kUnknown;
};

}  // namespace xferprof
