// Cuts time into stretches in which the same classes of things are under way.
#pragma once

#include <algorithm>
#include <array>

#include "core/store/ids.h"

namespace xferprof {

// Only each class's furthest end matters for a union, so this needs no heap, however much is in flight.
template <size_t kClasses>
class Sweep {
 public:
  explicit Sweep(Ns start_ns = 0) : now_ns_(start_ns) { until_ns_.fill(start_ns); }

  // Calls visit(interval, mask) for each stretch up to `to_ns`; bit c of the mask is class c.
  template <class Visit>
  void advance(Ns to_ns, Visit&& visit) {
    while (now_ns_ < to_ns) {
      Ns next_ns = to_ns;
      unsigned mask = 0;
      for (size_t c = 0; c < kClasses; ++c) {
        if (until_ns_[c] <= now_ns_) continue;
        mask |= 1U << c;
        next_ns = std::min(next_ns, until_ns_[c]);
      }
      visit(Interval{now_ns_, next_ns}, mask);
      now_ns_ = next_ns;
    }
  }

  // Something of this class is under way from now on. True if it is the last of its class to end.
  bool cover(size_t which, Ns end_ns) {
    if (end_ns <= until_ns_[which]) return false;
    until_ns_[which] = end_ns;
    return true;
  }

 private:
  Ns now_ns_;
  std::array<Ns, kClasses> until_ns_;
};

// The length of a union of intervals that come in order of their starts.
class UnionLength {
 public:
  void add(Ns start_ns, Ns end_ns) {
    length_ns_ += std::max<Ns>(0, end_ns - std::max(start_ns, until_ns_));
    until_ns_ = std::max(until_ns_, end_ns);
  }
  Ns length_ns() const { return length_ns_; }

 private:
  Ns until_ns_ = kUnknown;
  Ns length_ns_ = 0;
};

}  // namespace xferprof
