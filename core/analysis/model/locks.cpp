// Finds threads that take turns at a lock, which no trace records.
//
// Such a thread sleeps before one line, and wakes just after another thread has made the last call that the
// lock covers, time after time. A sleep of its own ends at any moment of the others' iterations.
#include <tuple>
#include <utility>

#include "core/analysis/model/passes.h"
#include "core/analysis/model/thread_times.h"

namespace xferprof {
namespace {

// Of the time since the same line last returned. By chance, this share of sleeps would end so soon after it.
constexpr double kSoon = 0.2;
constexpr size_t kFewestTurns = 4;
constexpr double kLeastShareOfTurns = 0.6;

using CallLine = std::tuple<TextId, int64_t, FunctionId>;

struct Turn {
  Index waiter;
  Index holder;  // its last step under the lock
  Ns asleep_from_ns;
};

class TurnFinder {
 public:
  TurnFinder(const Catalog& catalog, const Graph& graph)
      : catalog_(catalog), graph_(graph), steps_(graph.program.steps), times_(graph.recorded.steps) {
    for (const std::vector<Index>& thread : graph.program.threads) {
      std::copy_if(thread.begin(), thread.end(), std::back_inserter(by_end_),
                   [&](Index at) { return steps_[at].row != kNoIndex; });
    }
    std::sort(by_end_.begin(), by_end_.end(),
              [&](Index a, Index b) { return times_[a].end_ns < times_[b].end_ns; });
    since_like_ns_.resize(steps_.size());
    std::map<CallLine, Ns> last_ends_ns;
    for (const Index at : by_end_) {
      Ns& last_ns = last_ends_ns.try_emplace(call_line(at), graph.recorded.span.start_ns).first->second;
      since_like_ns_[at] = times_[at].end_ns - std::exchange(last_ns, times_[at].end_ns);
    }
  }

  std::vector<Turn> find() const {
    std::map<CallLine, size_t> sleeps;                                 // by the waiter's line
    std::map<std::pair<CallLine, CallLine>, std::vector<Turn>> turns;  // and the holder's
    for (const Index at : by_end_) {
      const std::optional<Interval> sleep = sleep_before(at);
      if (!sleep) continue;
      ++sleeps[call_line(at)];
      const Index holder = waker_of(at, *sleep);
      if (holder != kNoIndex)
        turns[{call_line(at), call_line(holder)}].push_back({at, holder, sleep->start_ns});
    }
    std::vector<Turn> found;
    for (const auto& [lines, own] : turns) {
      if (own.size() >= kFewestTurns &&
          static_cast<double>(own.size()) >= kLeastShareOfTurns * static_cast<double>(sleeps[lines.first]))
        found.insert(found.end(), own.begin(), own.end());
    }
    return found;
  }

 private:
  // Threads reach one line through different callers, and so have different sites.
  CallLine call_line(Index at) const {
    const Call& call = graph_.calls[steps_[at].row];
    if (call.site == SiteId::none) return {TextId::none, kUnknown, call.function};
    const Site& site = catalog_.sites[call.site];
    return {site.file, site.line, call.function};
  }

  // From the first sleep in the step's own time to the end of the last: a waiter may wake in vain.
  std::optional<Interval> sleep_before(Index at) const {
    const Interval gap = {times_[at].start_ns - steps_[at].think_ns, times_[at].start_ns};
    const std::vector<Interval>& all = sleeps_of(graph_, steps_[at]).intervals();
    const auto first = std::partition_point(
        all.begin(), all.end(), [&](const Interval& each) { return each.end_ns <= gap.start_ns; });
    const auto end = std::partition_point(first, all.end(),
                                          [&](const Interval& each) { return each.start_ns < gap.end_ns; });
    if (first == end || gap.length_ns() <= 0) return std::nullopt;
    return Interval{std::max(first->start_ns, gap.start_ns), std::min(std::prev(end)->end_ns, gap.end_ns)};
  }

  Index waker_of(Index at, Interval sleep) const {
    const auto next = std::partition_point(by_end_.begin(), by_end_.end(),
                                           [&](Index other) { return times_[other].end_ns <= sleep.end_ns; });
    if (next == by_end_.begin()) return kNoIndex;
    const Index other = *std::prev(next);
    const bool soon = static_cast<double>(sleep.end_ns - times_[other].end_ns) <=
                      kSoon * static_cast<double>(since_like_ns_[other]);
    const bool beside = steps_[other].thread != steps_[at].thread &&
                        graph_.calls[steps_[other].row].process == graph_.calls[steps_[at].row].process;
    return soon && beside && times_[other].end_ns > sleep.start_ns ? other : kNoIndex;
  }

  const Catalog& catalog_;
  const Graph& graph_;
  const std::vector<Step>& steps_;
  const std::vector<Interval>& times_;
  std::vector<Index> by_end_;
  std::vector<Ns> since_like_ns_;  // by step
};

}  // namespace

bool find_locks(const Catalog& catalog, Graph& graph) {
  if (graph.thread_times.empty() || graph.program.threads.size() < 2 || graph.holes_ns > 0) return false;
  const std::vector<Turn> turns = TurnFinder(catalog, graph).find();
  for (const Turn& turn : turns) {
    Step& step = graph.program.steps[turn.waiter];
    const Ns start_ns = graph.recorded.steps[turn.waiter].start_ns;
    step.think_ns -= start_ns - turn.asleep_from_ns;
    step.handed_by = turn.holder;
    step.handover_ns = start_ns - graph.recorded.steps[turn.holder].end_ns;
    step.takes_lock = true;
  }
  return !turns.empty();
}

}  // namespace xferprof
