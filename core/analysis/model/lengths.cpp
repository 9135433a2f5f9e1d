// Turns recorded instants into the lengths that a replay adds up again.
//
// An instant is the later of two things, as a wait's end is of its own cost and of waking. The recording
// shows only the one that was later. The other gets the typical length of its like, as far as that fits
// before the recorded instant: so the unchanged program replays as it ran, and a changed one has both.
#include "core/analysis/model/platform.h"
#include "core/analysis/model/streams.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

class Typical {
 public:
  explicit Typical(Ns fallback_ns) : fallback_ns_(fallback_ns) {}
  Ns seen(uint32_t like, Ns length_ns) {
    samples_[like].add(length_ns);
    return length_ns;
  }
  // `length_ns` holds the most that it may be, and gets its value in settle().
  void unseen(uint32_t like, Ns& length_ns, Ns most_ns) {
    length_ns = std::max<Ns>(0, most_ns);
    open_.emplace_back(like, &length_ns);
  }
  void settle() {
    std::map<uint32_t, Ns> medians;
    for (const auto& [like, samples] : samples_) medians[like] = median(samples.values());
    for (const auto& [like, length_ns] : open_) {
      *length_ns = std::min(*length_ns, medians.try_emplace(like, fallback_ns_).first->second);
    }
  }

 private:
  Ns fallback_ns_;
  std::map<uint32_t, Reservoir<Ns>> samples_;
  std::vector<std::pair<uint32_t, Ns*>> open_;
};

// A lane serves one task at a time, so of two that were seen together the later one was queueing.
void order_lanes(Graph& graph) {
  std::vector<Schedule::TaskTime>& times = graph.recorded.tasks;
  std::vector<Index> order(times.size());
  for (Index at = 0; at < order.size(); ++at) order[at] = at;
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return times[a].served.end_ns < times[b].served.end_ns; });
  std::vector<Index> last(graph.program.lanes.size(), kNoIndex);
  Interval& span = graph.recorded.span;
  if (!times.empty()) span = times.front().served;
  for (const Index at : order) {
    Schedule::TaskTime& time = times[at];
    span = {std::min(span.start_ns, time.served.start_ns), std::max(span.end_ns, time.served.end_ns)};
    if (time.lane == kNoIndex) continue;
    time.behind = last[time.lane];
    last[time.lane] = at;
    if (time.behind != kNoIndex)
      time.served.start_ns = std::max(time.served.start_ns, times[time.behind].served.end_ns);
  }
}

void find_task_lengths(Graph& graph) {
  Typical lags(0);
  Typical turnarounds(0);
  Schedule& recorded = graph.recorded;
  for (size_t at = 0; at < recorded.tasks.size(); ++at) {
    Task& task = graph.program.tasks[at];
    Schedule::TaskTime& time = recorded.tasks[at];
    const Interval call = recorded.steps[task.step];
    const Ns start_ns = graph.operation(task).start_ns;
    const bool blocking = graph.program.steps[task.step].role == CallRole::transfer;
    task.issue_ns = blocking ? 0 : std::clamp<Ns>(start_ns - call.start_ns, 0, call.length_ns());
    Ns ready_ns = time.issued_ns = call.start_ns + task.issue_ns;
    for (const auto* list : {&task.after, &task.after_in_queue}) {
      for (const Index before : *list) ready_ns = std::max(ready_ns, recorded.tasks[before].served.end_ns);
    }
    if (task.gate != kNoIndex) ready_ns = std::max(ready_ns, recorded.steps[task.gate].start_ns);
    // Uncertain ends can put a start before the end of what it waited for.
    if (!flows_by_itself(graph, task))
      time.served.start_ns = std::min(std::max(time.served.start_ns, ready_ns), time.served.end_ns);
    task.service_ns = time.served.length_ns();
    const Ns free_ns = time.behind == kNoIndex ? kUnknown : recorded.tasks[time.behind].served.end_ns;
    const auto like = static_cast<uint32_t>(task.kind);
    // It may also have waited in a runtime's queue, and then in the driver, after its recorded start.
    task.queued = free_ns > ready_ns;
    if (task.queued) {
      task.turnaround_ns = turnarounds.seen(like, std::max<Ns>(0, start_ns - free_ns));
      lags.unseen(like, task.lag_ns, start_ns - ready_ns);
    } else {
      task.lag_ns = lags.seen(like, std::max<Ns>(0, start_ns - ready_ns));
      turnarounds.unseen(like, task.turnaround_ns, known(free_ns) ? start_ns - free_ns : 0);
    }
  }
  lags.settle();
  turnarounds.settle();
}

void find_step_lengths(Graph& graph) {
  Typical owns(usual::kWaitCallNs);
  Typical wakes(capped(usual::kWakeNs.likely));
  for (size_t at = 0; at < graph.program.steps.size(); ++at) {
    Step& step = graph.program.steps[at];
    const Interval time = graph.recorded.steps[at];
    Ns done_ns = kUnknown;
    for (const Index task : step.awaits)
      done_ns = std::max(done_ns, graph.recorded.tasks[task].served.end_ns);
    const uint32_t like = step.row == kNoIndex ? 0 : number(graph.calls[step.row].function);
    step.blocked = done_ns > time.start_ns;
    if (step.awaits.empty()) {
      step.own_ns = time.length_ns();
    } else if (step.blocked) {
      step.wake_ns = wakes.seen(like, std::max<Ns>(0, time.end_ns - done_ns));
      if (step.role != CallRole::transfer) owns.unseen(like, step.own_ns, time.length_ns());
    } else {
      step.own_ns = owns.seen(like, time.length_ns());
      wakes.unseen(like, step.wake_ns, time.end_ns - done_ns);
    }
  }
  owns.settle();
  wakes.settle();
}

void find_run_lengths(Graph& graph) {
  std::map<TextId, std::vector<Ns>> lengths_ns;
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::run) lengths_ns[graph.runs[task.row].kernel].push_back(task.service_ns);
  }
  for (const auto& [kernel, all] : lengths_ns)
    graph.run_lengths[kernel] = {quantile(all, 0.1), median(all), quantile(all, 0.9)};
}

// The holes in which nothing was under way: a task takes its time whether or not anybody looks.
IntervalSet idle_holes(const IntervalSet& holes, const Graph& graph) {
  if (holes.empty()) return holes;
  std::vector<Interval> busy;
  busy.reserve(graph.recorded.tasks.size());
  for (const Schedule::TaskTime& time : graph.recorded.tasks) busy.push_back(time.served);
  return holes - IntervalSet(std::move(busy));
}

}  // namespace

void find_lengths(const IntervalSet& holes, Graph& graph) {
  order_lanes(graph);
  const IntervalSet left_out = idle_holes(holes, graph);
  graph.holes_ns = left_out.length_within_ns(graph.recorded.span);
  find_task_lengths(graph);
  find_step_lengths(graph);
  find_run_lengths(graph);
  find_thinking(left_out, graph);
}

}  // namespace xferprof
