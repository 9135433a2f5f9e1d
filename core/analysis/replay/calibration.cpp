// Turns recorded instants into the lengths that a replay adds up again.
//
// An instant is the later of two things, as a wait's end is of its own cost and of waking. The recording
// shows only the one that was later. The other gets the typical length of its like, as far as that fits
// before the recorded instant: so the unchanged program replays as it ran, and a changed one has both.
#include "core/analysis/replay/graph.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// For a call that the recording never shows both blocked and not.
constexpr Ns kDefaultOwnNs = 2'000;
constexpr Ns kDefaultWakeNs = 20'000;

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

void calibrate_tasks(Graph& graph) {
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
    time.served.start_ns = std::min(std::max(time.served.start_ns, ready_ns), time.served.end_ns);
    task.service_ns = time.served.length_ns();
    const Ns free_ns = time.behind == kNoIndex ? kUnknown : recorded.tasks[time.behind].served.end_ns;
    const auto like = static_cast<uint32_t>(task.kind);
    // It may also have waited in a runtime's queue, and then in the driver, after its recorded start.
    if (free_ns > ready_ns) {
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

void calibrate_steps(Graph& graph) {
  Typical owns(kDefaultOwnNs);
  Typical wakes(kDefaultWakeNs);
  for (size_t at = 0; at < graph.program.steps.size(); ++at) {
    Step& step = graph.program.steps[at];
    const Interval time = graph.recorded.steps[at];
    Ns done_ns = kUnknown;
    for (const Index task : step.awaits)
      done_ns = std::max(done_ns, graph.recorded.tasks[task].served.end_ns);
    const uint32_t like = step.row == kNoIndex ? 0 : number(graph.calls[step.row].function);
    if (step.awaits.empty()) {
      step.own_ns = time.length_ns();
    } else if (done_ns > time.start_ns) {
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

// Locks and queues between threads are not recorded. But a thread that takes up another's buffer or run, or
// goes on once another has ended, was most likely waiting for it and not working.
class Handovers {
 public:
  explicit Handovers(Graph& graph) : graph_(graph), program_(graph.program), times_(graph.recorded.steps) {
    seen_by_.assign(program_.tasks.size(), kNoIndex);
    for (const std::vector<Index>& thread : program_.threads) {
      for (const Index at : thread) {
        for (const Index task : program_.steps[at].awaits) {
          if (seen_by_[task] == kNoIndex || times_[at].end_ns < times_[seen_by_[task]].end_ns)
            seen_by_[task] = at;
        }
      }
      const Index last = thread.back();
      if (process(last) == ProcessId::none) continue;
      if (main_threads_.try_emplace(process(last), &thread).first->second != &thread)
        last_steps_[{process(last), times_[last].end_ns}] = last;
    }
  }

  // The latest step of another thread that `at` seems to follow; none if there is none.
  Index of(Index at, bool first_of_thread) const {
    const Step& step = program_.steps[at];
    Index latest = kNoIndex;
    const auto consider = [&](Index other) {
      if (other == kNoIndex || program_.steps[other].thread == step.thread) return;
      if (times_[other].end_ns > times_[at].start_ns || times_[other].start_ns >= times_[at].start_ns) return;
      if (latest == kNoIndex || times_[other].end_ns > times_[latest].end_ns) latest = other;
    };
    for (const Index task : step.awaits) consider(program_.tasks[task].step);
    for (const Index task : step.issues) {
      for (const Index before : program_.tasks[task].after_for_data) consider(seen_by_[before]);
    }
    const auto main = main_threads_.find(process(at));
    if (main == main_threads_.end()) return latest;
    if (main->second == &program_.threads[step.thread]) {
      const Index joined = last_of_latest_ended_thread(at);
      if (joined != kNoIndex && times_[joined].end_ns > previous_end_ns(*main->second, at)) consider(joined);
    } else if (first_of_thread) {
      const auto next = after_last_ended(*main->second, at);
      if (next != main->second->begin()) consider(*std::prev(next));
      // The main thread need make no call between joining one thread and starting the next.
      consider(last_of_latest_ended_thread(at));
    }
    return latest;
  }

 private:
  ProcessId process(Index step) const {
    const Index row = program_.steps[step].row;
    return row == kNoIndex ? ProcessId::none : graph_.calls[row].process;
  }
  Index last_of_latest_ended_thread(Index at) const {
    auto ended = last_steps_.upper_bound({process(at), times_[at].start_ns});
    return ended != last_steps_.begin() && (--ended)->first.first == process(at) ? ended->second : kNoIndex;
  }
  std::vector<Index>::const_iterator after_last_ended(const std::vector<Index>& thread, Index at) const {
    return std::partition_point(thread.begin(), thread.end(),
                                [&](Index other) { return times_[other].end_ns <= times_[at].start_ns; });
  }
  Ns previous_end_ns(const std::vector<Index>& thread, Index at) const {
    auto next = after_last_ended(thread, at);
    if (next != thread.begin() && *std::prev(next) == at) --next;
    return next == thread.begin() ? kUnknown : times_[*std::prev(next)].end_ns;
  }

  const Graph& graph_;
  const Program& program_;
  const std::vector<Interval>& times_;
  std::vector<Index> seen_by_;                                   // by task: the step that first saw it end
  std::map<ProcessId, const std::vector<Index>*> main_threads_;  // the first to make a call
  std::map<std::pair<ProcessId, Ns>, Index> last_steps_;         // of the others
};

void calibrate_threads(Graph& graph) {
  const Handovers handovers(graph);
  const std::vector<Interval>& times = graph.recorded.steps;
  for (const std::vector<Index>& thread : graph.program.threads) {
    Ns free_ns = 0;
    for (const Index at : thread) {
      Step& step = graph.program.steps[at];
      if (graph.program.threads.size() > 1) step.handed_by = handovers.of(at, at == thread.front());
      if (step.handed_by != kNoIndex && times[step.handed_by].end_ns > free_ns) {
        step.handover_ns = times[at].start_ns - times[step.handed_by].end_ns;
      } else {
        step.think_ns = times[at].start_ns - free_ns;
      }
      free_ns = times[at].end_ns;
    }
  }
}

}  // namespace

void calibrate(Graph& graph) {
  order_lanes(graph);
  calibrate_tasks(graph);
  calibrate_steps(graph);
  calibrate_threads(graph);
}

}  // namespace xferprof
