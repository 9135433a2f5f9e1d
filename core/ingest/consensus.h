// What a quantity that repeats is likely to be, when each occurrence only shows that it lay between two
// values. The median of the latest such bounds is the value that they contradict least: wide ones cancel out,
// and a few that are plain wrong do no harm.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/store/ids.h"

namespace xferprof::ingest {

class Consensus {
 public:
  struct Bounds {
    Ns least_ns;
    Ns most_ns;
  };

  void add(Bounds bounds) {
    bounds_ns_[added_++ % bounds_ns_.size()] = bounds.least_ns;
    bounds_ns_[added_++ % bounds_ns_.size()] = bounds.most_ns;
  }

  // The two in the middle.
  std::optional<Bounds> likeliest() const {
    if (added_ == 0) return std::nullopt;
    auto sorted = bounds_ns_;
    const size_t count = std::min<uint64_t>(added_, sorted.size());
    Ns* const middle = sorted.data() + count / 2;
    std::nth_element(sorted.data(), middle, sorted.data() + count);
    return Bounds{*std::max_element(sorted.data(), middle), *middle};
  }

 private:
  static constexpr size_t kOccurrences = 48;
  std::array<Ns, 2 * kOccurrences> bounds_ns_{};
  uint64_t added_ = 0;
};

}  // namespace xferprof::ingest
