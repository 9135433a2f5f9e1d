#include "core/analysis/intervals.h"

#include <gtest/gtest.h>

#include "tests/unit/analysis/property.h"

namespace xferprof {
namespace {

std::vector<Interval> some_intervals() {
  std::vector<Interval> intervals(pick(0, 12));
  for (Interval& interval : intervals) {
    interval.start_ns = pick(0, kInstants - 20);
    interval.end_ns = interval.start_ns + pick(0, 20);
  }
  return intervals;
}

Instants instants_in(const std::vector<Interval>& intervals) {
  Instants all;
  for (const Interval& interval : intervals) all |= instants(interval.start_ns, interval.end_ns);
  return all;
}

bool holds_exactly(const IntervalSet& set, const Instants& expected) {
  Ns last_end_ns = -1;
  for (const Interval& interval : set.intervals()) {
    if (interval.start_ns <= last_end_ns || interval.length_ns() <= 0) return false;
    last_end_ns = interval.end_ns;
  }
  return instants_in(set.intervals()) == expected && set.length_ns() == length_of(expected);
}

TEST(Intervals, AgreeWithSetsOfInstants) {
  check_property(500, [] {
    const std::vector<Interval> a = some_intervals();
    const std::vector<Interval> b = some_intervals();
    const Instants x = instants_in(a);
    const Instants y = instants_in(b);
    RC_ASSERT(holds_exactly(IntervalSet(a), x));
    RC_ASSERT(holds_exactly(IntervalSet(a) | IntervalSet(b), x | y));
    RC_ASSERT(holds_exactly(IntervalSet(a) & IntervalSet(b), x & y));
    RC_ASSERT(holds_exactly(IntervalSet(a) - IntervalSet(b), x & ~y));
    RC_ASSERT(common_length_ns(IntervalSet(a), IntervalSet(b)) == length_of(x & y));
    const Interval window = {pick(0, kInstants), pick(0, kInstants)};
    RC_ASSERT(IntervalSet(a).length_within_ns(window) == length_of(x & instants_in({window})));
  });
}

}  // namespace
}  // namespace xferprof
