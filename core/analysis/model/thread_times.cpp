#include "core/analysis/model/thread_times.h"

#include <fmt/ranges.h>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Less is a call's own doing, as is a smaller share of the span in such pauses.
constexpr Ns kShortestPauseBetweenCallsNs = 100'000;
constexpr double kLeastPausedShare = 0.03;
// A thread that others wait for has no time to rest, but for its own turns at their queue.
constexpr double kBusyShare = 0.85;

struct Pausing {
  Graph* graph;
  Interval time;
};

std::optional<Pausing> if_pausing(Graph& graph) {
  const std::vector<Interval>& times = graph.recorded.steps;
  Interval hull = {INT64_MAX, kUnknown};
  for (const Schedule::TaskTime& task : graph.recorded.tasks)
    hull = {std::min(hull.start_ns, task.served.start_ns), std::max(hull.end_ns, task.served.end_ns)};
  Ns paused_ns = 0;
  for (const std::vector<Index>& thread : graph.program.threads) {
    for (size_t at = 1; at < thread.size(); ++at) {
      const Ns pause_ns = times[thread[at]].start_ns - times[thread[at - 1]].end_ns;
      if (pause_ns >= kShortestPauseBetweenCallsNs) add_capped(paused_ns, pause_ns);
    }
  }
  if (ratio(paused_ns, hull.length_ns()) < kLeastPausedShare) return std::nullopt;
  return Pausing{&graph, hull};
}

}  // namespace

void read_thread_times(const TraceReader& trace, const std::vector<Graph*>& graphs) {
  std::vector<Pausing> wanted;
  std::vector<std::string> conditions;
  for (Graph* graph : graphs) {
    const std::optional<Pausing> pausing = if_pausing(*graph);
    if (!pausing) continue;
    wanted.push_back(*pausing);
    conditions.push_back(
        fmt::format("at_ns < {} and at_ns + end_dt > {}", pausing->time.end_ns, pausing->time.start_ns));
    for (const Call& call : graph->calls) graph->thread_times[{call.process, call.thread}].makes_calls = true;
  }
  if (wanted.empty()) return;
  Cursor<StateSpan> cursor =
      trace.rows<StateSpan>({}, Order::by_start, {{}, fmt::format("{}", fmt::join(conditions, " or "))});
  while (const StateSpan* span = cursor.next()) {
    for (const auto& [graph, time] : wanted) {
      const Interval part = {std::max(span->start_ns, time.start_ns), std::min(span->end_ns, time.end_ns)};
      if (part.length_ns() <= 0) continue;
      ThreadTimes& times = graph->thread_times[{span->process, span->thread}];
      if (span->state != HostState::blocked) {
        times.awake_share += ratio(part.length_ns(), time.length_ns());
      } else if (times.makes_calls) {
        times.asleep.append(part);
      }
    }
  }
}

const IntervalSet& sleeps_of(const Graph& graph, const Step& step) {
  static const IntervalSet none;
  if (step.row == kNoIndex) return none;
  const Call& call = graph.calls[step.row];
  const auto found = graph.thread_times.find({call.process, call.thread});
  return found == graph.thread_times.end() ? none : found->second.asleep;
}

std::optional<ThreadKey> busy_bystander(const Graph& graph, ProcessId process) {
  for (const auto& [thread, times] : graph.thread_times) {
    if (thread.first == process && !times.makes_calls && times.awake_share >= kBusyShare) return thread;
  }
  return std::nullopt;
}

Ns slept_between_polls_ns(const IntervalSet& host_waits, const Graph& graph, Index step) {
  const Step& own = graph.program.steps[step];
  return own.role == CallRole::poll && own.blocked ? host_waits.length_within_ns(graph.recorded.steps[step])
                                                   : 0;
}

}  // namespace xferprof
