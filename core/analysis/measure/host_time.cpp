#include "core/analysis/measure/host_time.h"

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Those with the least time are left out beyond this; it is more than a flame graph can draw.
constexpr size_t kMostStacksKept = 20'000;
constexpr size_t kMostRegionsKept = 1'000;

// The idle time in which the host is not waiting. It is no set of its own, as that would hold an interval for
// every operation once more.
struct HostAtWork {
  Ns length_within_ns(Interval time) const {
    return idle.length_within_ns(time) - waits.length_within_ns(time);
  }
  Ns common_ns(const IntervalSet& set) const {
    return common_length_ns(idle, set) - common_length_ns(waits, set);
  }

  const IntervalSet& idle;
  const IntervalSet& waits;  // a part of `idle`
};

template <class Set>
bool holds(const Set& set, Ns time_ns) {
  return set.length_within_ns({time_ns, time_ns + 1}) > 0;
}

// For each state, the time in which some thread is in it.
std::array<IntervalSet, code_count<HostState>()> read_states(const TraceReader& trace,
                                                             const Selection& selection,
                                                             const IntervalSet& idle) {
  std::array<std::vector<Interval>, code_count<HostState>()> spans;
  trace.for_each<StateSpan>(selection, Order::stored, [&](const StateSpan& span) {
    if (known(span.start_ns) && known(span.end_ns) && idle.length_within_ns({span.start_ns, span.end_ns}) > 0)
      spans[static_cast<size_t>(span.state)].push_back({span.start_ns, span.end_ns});
  });
  std::array<IntervalSet, code_count<HostState>()> states;
  for (size_t at = 0; at < states.size(); ++at) states[at] = IntervalSet(std::move(spans[at]));
  return states;
}

// By HostScope.
std::array<IntervalSet, kHostScopes> scopes_of(const Measures& measures, Ns duration_ns) {
  const IntervalSet span({span_of_all(measures)});
  const auto first = std::find_if(measures.phases.begin(), measures.phases.end(),
                                  [](const Phase& phase) { return phase.kind != PhaseKind::setup; });
  IntervalSet preparation;
  if (first != measures.phases.end() && first->kind == PhaseKind::host) preparation.append(first->time);
  return {span, span | preparation, span | IntervalSet({{0, duration_ns}})};
}

template <class Row>
void keep_largest(std::vector<Row>& rows, size_t most) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const Row& a, const Row& b) { return a.exposed_ns > b.exposed_ns; });
  rows.resize(std::min(rows.size(), most));
}

void add_stacks(const TraceReader& trace, const Selection& selection, const HostAtWork& work,
                const std::array<IntervalSet, kHostScopes>& scopes, Measures& measures) {
  const IntervalSet unrecorded = unrecorded_time(trace);
  std::array<std::map<SiteId, StackTime>, kHostScopes> stacks;
  trace.for_each<StackSample>(selection, Order::stored, [&](const StackSample& sample) {
    if (sample.weight_ns <= 0 || !known(sample.time_ns) || holds(unrecorded, sample.time_ns)) return;
    const bool exposed = holds(work, sample.time_ns);
    for (size_t scope = 0; scope < kHostScopes; ++scope) {
      if (!holds(scopes[scope], sample.time_ns)) continue;
      StackTime& time = stacks[scope].try_emplace(sample.stack, StackTime{sample.stack}).first->second;
      add_capped(time.total_ns, sample.weight_ns);
      if (!exposed) continue;
      add_capped(time.exposed_ns, sample.weight_ns);
      ++measures.host[scope].exposed_samples;
    }
  });
  for (size_t scope = 0; scope < kHostScopes; ++scope) {
    for (const auto& [stack, time] : stacks[scope]) measures.host[scope].stacks.push_back(time);
    keep_largest(measures.host[scope].stacks, kMostStacksKept);
  }
}

void add_regions(const TraceReader& trace, const Selection& selection, const HostAtWork& work,
                 const std::array<IntervalSet, kHostScopes>& scopes, Measures& measures) {
  std::map<TextId, std::vector<Interval>> regions;
  trace.for_each<Range>(selection, Order::stored, [&](const Range& range) {
    const Interval time = {range.start_ns, known(range.end_ns) ? range.end_ns : trace.duration_ns()};
    if (known(time.start_ns) && time.length_ns() > 0) regions[range.name].push_back(time);
  });
  for (auto& [name, times] : regions) {
    const IntervalSet region(std::move(times));
    for (size_t scope = 0; scope < kHostScopes; ++scope) {
      RegionTime time = {name};
      const IntervalSet within = region & scopes[scope];
      for (const Interval& each : within.intervals()) {
        time.exposed_ns += work.length_within_ns(each);
        time.waiting_ns += measures.host_waits.length_within_ns(each);
      }
      if (time.exposed_ns + time.waiting_ns > 0) measures.host[scope].regions.push_back(time);
    }
  }
  for (HostTime& host : measures.host) keep_largest(host.regions, kMostRegionsKept);
}

}  // namespace

bool tells_of_host(const TraceReader& trace) {
  return trace.database().scalar(
             "select exists (select 1 from _thread_states) or exists (select 1 from _samples) "
             "or exists (select 1 from _ranges)") == 1;
}

void measure_host(const TraceReader& trace, const Selection& selection, const IntervalSet& idle,
                  Measures& measures) {
  const auto [running, blocked, preempted, collecting] = read_states(trace, selection, idle);
  // While one thread works, the others may be waiting for it.
  measures.host_waits = idle & (blocked - (running | preempted | collecting));
  const auto move_waiting = [&](Interval time, TimeSplit& split) {
    split.waiting_ns = measures.host_waits.length_within_ns(time);
    split.host_ns -= split.waiting_ns;
  };
  move_waiting(Selection().hull(), measures.recording);
  move_waiting(span_of_all(measures), measures.span);
  for (size_t at = 0; at < measures.phases.size(); ++at)
    move_waiting(measures.phases[at].time, measures.phase_splits[at]);

  const HostAtWork work = {idle, measures.host_waits};
  const IntervalSet only_preempted = preempted - running - collecting;
  const std::array<IntervalSet, kHostScopes> scopes = scopes_of(measures, trace.duration_ns());
  for (size_t scope = 0; scope < kHostScopes; ++scope) {
    HostTime& host = measures.host[scope];
    host.work_ns = work.common_ns(scopes[scope]);
    if (running.empty() && blocked.empty()) continue;
    host.preempted_ns = work.common_ns(only_preempted & scopes[scope]);
    host.gc_ns = work.common_ns(collecting & scopes[scope]);
  }
  add_stacks(trace, selection, work, scopes, measures);
  add_regions(trace, selection, work, scopes, measures);
}

}  // namespace xferprof
