// Sets of time: unions, intersections and differences of half-open intervals.
#pragma once

#include <vector>

#include "core/store/ids.h"

namespace xferprof {

class IntervalSet {
 public:
  IntervalSet() = default;
  // In any order; they may overlap or be empty.
  explicit IntervalSet(std::vector<Interval> intervals);

  // For intervals that come in order of their starts.
  void append(Interval interval);

  // Sorted, not empty, and apart from each other.
  const std::vector<Interval>& intervals() const { return intervals_; }
  bool empty() const { return intervals_.empty(); }
  Ns length_ns() const;
  // Takes logarithmic time, plus a step for each interval inside the window.
  Ns length_within_ns(Interval window) const;

  friend IntervalSet operator|(const IntervalSet& a, const IntervalSet& b);
  friend IntervalSet operator&(const IntervalSet& a, const IntervalSet& b);
  friend IntervalSet operator-(const IntervalSet& a, const IntervalSet& b);

 private:
  std::vector<Interval> intervals_;
};

// The length of a & b, without making the set.
Ns common_length_ns(const IntervalSet& a, const IntervalSet& b);

}  // namespace xferprof
