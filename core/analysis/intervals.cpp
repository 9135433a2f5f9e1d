#include "core/analysis/intervals.h"

#include <algorithm>

namespace xferprof {
namespace {

bool starts_before(const Interval& a, const Interval& b) { return a.start_ns < b.start_ns; }

template <class Action>
void for_each_common(const IntervalSet& a, const IntervalSet& b, Action action) {
  auto x = a.intervals().begin();
  auto y = b.intervals().begin();
  while (x != a.intervals().end() && y != b.intervals().end()) {
    const Interval common = {std::max(x->start_ns, y->start_ns), std::min(x->end_ns, y->end_ns)};
    if (common.length_ns() > 0) action(common);
    ++(x->end_ns < y->end_ns ? x : y);
  }
}

}  // namespace

IntervalSet::IntervalSet(std::vector<Interval> intervals) : intervals_(std::move(intervals)) {
  if (!std::is_sorted(intervals_.begin(), intervals_.end(), starts_before)) {
    std::sort(intervals_.begin(), intervals_.end(), starts_before);
  }
  size_t kept = 0;
  for (const Interval interval : intervals_) {
    if (interval.length_ns() <= 0) continue;
    if (kept > 0 && interval.start_ns <= intervals_[kept - 1].end_ns) {
      intervals_[kept - 1].end_ns = std::max(intervals_[kept - 1].end_ns, interval.end_ns);
    } else {
      intervals_[kept++] = interval;
    }
  }
  intervals_.resize(kept);
}

void IntervalSet::append(Interval interval) {
  if (interval.length_ns() <= 0) return;
  if (!intervals_.empty() && interval.start_ns <= intervals_.back().end_ns) {
    intervals_.back().end_ns = std::max(intervals_.back().end_ns, interval.end_ns);
  } else {
    intervals_.push_back(interval);
  }
}

Ns IntervalSet::length_ns() const {
  Ns total_ns = 0;
  for (const Interval& interval : intervals_) total_ns += interval.length_ns();
  return total_ns;
}

Ns IntervalSet::length_within_ns(Interval window) const {
  if (window.length_ns() <= 0) return 0;
  auto at = std::partition_point(intervals_.begin(), intervals_.end(), [&](const Interval& interval) {
    return interval.end_ns <= window.start_ns;
  });
  Ns total_ns = 0;
  for (; at != intervals_.end() && at->start_ns < window.end_ns; ++at) {
    total_ns += std::min(at->end_ns, window.end_ns) - std::max(at->start_ns, window.start_ns);
  }
  return total_ns;
}

IntervalSet operator|(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet result;
  auto x = a.intervals_.begin();
  auto y = b.intervals_.begin();
  while (x != a.intervals_.end() || y != b.intervals_.end()) {
    const bool from_a = y == b.intervals_.end() || (x != a.intervals_.end() && starts_before(*x, *y));
    result.append(from_a ? *x++ : *y++);
  }
  return result;
}

IntervalSet operator&(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet result;
  for_each_common(a, b, [&](Interval common) { result.append(common); });
  return result;
}

IntervalSet operator-(const IntervalSet& a, const IntervalSet& b) {
  IntervalSet result;
  auto cut = b.intervals_.begin();
  for (Interval rest : a.intervals_) {
    for (; cut != b.intervals_.end() && cut->start_ns < rest.end_ns; ++cut) {
      result.append({rest.start_ns, cut->start_ns});
      rest.start_ns = std::max(rest.start_ns, cut->end_ns);
      if (cut->end_ns > rest.end_ns) break;  // it may cut the next one too
    }
    result.append(rest);
  }
  return result;
}

Ns common_length_ns(const IntervalSet& a, const IntervalSet& b) {
  Ns total_ns = 0;
  for_each_common(a, b, [&](Interval common) { total_ns += common.length_ns(); });
  return total_ns;
}

}  // namespace xferprof
