#include "core/analysis/derive/regions.h"

#include <algorithm>
#include <tuple>

namespace xferprof {
namespace {

template <class Key>
RangeId region_from(const std::vector<std::pair<Key, RangeId>>& changes, Key key) {
  const auto next = std::partition_point(changes.begin(), changes.end(),
                                         [&](const auto& change) { return change.first <= key; });
  return next == changes.begin() ? RangeId::none : std::prev(next)->second;
}

// Where regions overlap without nesting, the one that began last counts.
std::vector<std::pair<Ns, RangeId>> innermost_over_time(std::vector<Range>& ranges) {
  std::sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) {
    return std::tie(a.start_ns, b.end_ns, a.id) < std::tie(b.start_ns, a.end_ns, b.id);
  });
  std::vector<std::pair<Ns, RangeId>> changes;
  std::vector<const Range*> open;
  const auto close_until = [&](Ns at_ns) {
    while (!open.empty() && open.back()->end_ns <= at_ns) {
      const Ns end_ns = open.back()->end_ns;
      while (!open.empty() && open.back()->end_ns <= end_ns) open.pop_back();
      changes.emplace_back(end_ns, open.empty() ? RangeId::none : open.back()->id);
    }
  };
  for (const Range& range : ranges) {
    close_until(range.start_ns);
    open.push_back(&range);
    changes.emplace_back(range.start_ns, range.id);
  }
  close_until(INT64_MAX);
  return changes;
}

}  // namespace

RegionMarker::RegionMarker(const TraceReader& trace, const std::string& table)
    : column_(trace.database(), table) {
  std::map<std::pair<ProcessId, ThreadId>, std::vector<Range>> ranges;
  trace.for_each<Range>({}, Order::stored, [&](Range range) {
    if (!known(range.end_ns)) range.end_ns = INT64_MAX;
    if (range.end_ns > range.start_ns) ranges[{range.process, range.thread}].push_back(range);
  });
  for (auto& [thread, own] : ranges) threads_[thread] = innermost_over_time(own);
}

RangeId RegionMarker::region_at(ProcessId process, ThreadId thread, Ns at_ns) const {
  const auto changes = threads_.find({process, thread});
  return changes == threads_.end() ? RangeId::none : region_from(changes->second, at_ns);
}

void RegionMarker::add(const Call& call) {
  if (threads_.empty()) return;
  const RangeId region = region_at(call.process, call.thread, call.start_ns);
  if (calls_.empty() || calls_.back().second != region) calls_.emplace_back(call.id, region);
  column_.add(number(call.id), number(region));
}

void RegionMarker::add(const Operation& operation) {
  if (threads_.empty()) return;
  const Ns asked_ns = known(operation.queued_ns) ? operation.queued_ns : operation.start_ns;
  const bool has_call = operation.call != EventId::none && operation.call < operation.id;
  column_.add(number(operation.id),
              number(has_call ? region_from(calls_, operation.call)
                              : region_at(operation.process, operation.thread, asked_ns)));
}

}  // namespace xferprof
