// Tells the time between a thread's calls into its own work, and its waiting for other threads.
#include "core/analysis/model/graph.h"

namespace xferprof {
namespace {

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
    fetched_by_.assign(program_.tasks.size(), kNoIndex);
    for (Index at = 0; at < program_.tasks.size(); ++at) {
      if (!graph.goes(program_.tasks[at], Direction::d2h)) continue;
      for (const Index before : program_.tasks[at].after_for_data) fetched_by_[before] = seen_by_[at];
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
      for (const Index before : program_.tasks[task].after_for_data) {
        consider(seen_by_[before]);
        // A set of buffers is given back whole, once its results are fetched.
        consider(fetched_by_[before]);
      }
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
  std::vector<Index> seen_by_;     // by task: the step that first saw it end
  std::vector<Index> fetched_by_;  // by run: the one that saw its last download end
  std::map<ProcessId, const std::vector<Index>*> main_threads_;  // the first to make a call
  std::map<std::pair<ProcessId, Ns>, Index> last_steps_;         // of the others
};

}  // namespace

void find_thinking(const IntervalSet& holes, Graph& graph) {
  const Handovers handovers(graph);
  Program& program = graph.program;
  const std::vector<Interval>& times = graph.recorded.steps;
  const auto length_ns = [&](Interval time) { return time.length_ns() - holes.length_within_ns(time); };
  program.origin_ns = INT64_MAX;
  for (const std::vector<Index>& thread : program.threads)
    program.origin_ns = std::min(program.origin_ns, times[thread.front()].start_ns);
  for (const std::vector<Index>& thread : program.threads) {
    const bool works = std::any_of(thread.begin(), thread.end(), [&](Index at) {
      return !program.steps[at].issues.empty() || !program.steps[at].awaits.empty();
    });
    Ns free_ns = program.origin_ns;
    for (const Index at : thread) {
      Step& step = program.steps[at];
      step.in_span = works && times[at].start_ns <= graph.recorded.span.end_ns;
      if (program.threads.size() > 1) step.handed_by = handovers.of(at, at == thread.front());
      if (step.handed_by != kNoIndex && times[step.handed_by].end_ns >= free_ns) {
        step.handover_ns = length_ns({times[step.handed_by].end_ns, times[at].start_ns});
      } else {
        step.think_ns = length_ns({free_ns, times[at].start_ns});
      }
      free_ns = times[at].end_ns;
    }
  }
}

}  // namespace xferprof
