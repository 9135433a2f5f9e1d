// Reorders each thread's steps so that several passes are in flight, each on buffers of its own.
#include "core/analysis/replay/rewrites.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// What asking for a transfer costs a host that does not wait for it, and hearing of its end.
constexpr Ns kEnqueueNs = 5'000;
constexpr Ns kAsyncWakeNs = 20'000;

class Pipeliner {
 public:
  Pipeliner(const Graph& graph, bool async_transfers, Program& program)
      : graph_(graph), async_(async_transfers), program_(program) {}

  void reorder(Index thread, int depth) {
    const ThreadParts parts = parts_of(program_, program_.threads[thread]);
    if (parts.passes.empty()) return;
    const size_t in_flight = depth > 0 ? depth : recorded_depth(parts);
    std::vector<Halves> passes;
    for (const std::vector<Index>& pass : parts.passes) {
      for (const Index step : pass) isolate(step);
      passes.push_back(async_ ? split_without_blocking(pass) : split(pass));
    }
    std::vector<Index>& steps = program_.threads[thread] = parts.before;
    const auto append = [&](const std::vector<Index>& more) {
      steps.insert(steps.end(), more.begin(), more.end());
    };
    for (size_t at = 0; at < passes.size(); ++at) {
      if (at >= in_flight) append(passes[at - in_flight].collect);
      append(passes[at].launch);
    }
    for (size_t at = passes.size() - std::min(in_flight, passes.size()); at < passes.size(); ++at)
      append(passes[at].collect);
    append(parts.after);
  }

 private:
  struct Halves {
    std::vector<Index> launch;
    std::vector<Index> collect;
  };

  // How many passes the host had asked for and not yet finished with.
  size_t recorded_depth(const ThreadParts& parts) const {
    std::vector<size_t> depths;
    const std::vector<Interval>& times = graph_.recorded.steps;
    for (size_t at = 0, oldest = 0; at < parts.passes.size(); ++at) {
      while (oldest < at &&
             times[parts.passes[oldest].back()].start_ns <= times[parts.passes[at].front()].start_ns)
        ++oldest;
      depths.push_back(at + 1 - oldest);
    }
    return quantile(depths, 0.75);
  }

  // With its own buffers and queue, a pass waits only for itself and for what came before the loop.
  void isolate(Index at) {
    Step& step = program_.steps[at];
    const auto drop_other_passes = [&](std::vector<Index>& tasks) {
      const auto foreign = [&](Index task) {
        return program_.tasks[task].pass != kNoIndex && program_.tasks[task].pass != step.pass;
      };
      tasks.erase(std::remove_if(tasks.begin(), tasks.end(), foreign), tasks.end());
    };
    drop_other_passes(step.awaits);
    for (const Index issued : step.issues) {
      Task& task = program_.tasks[issued];
      task.after.insert(task.after.end(), task.after_for_data.begin(), task.after_for_data.end());
      drop_other_passes(task.after);
      drop_other_passes(task.after_in_queue);
      // Runs that the host started side by side, as on the two ends of a stream, stay so.
      const auto beside = [&](Index other) {
        return task.kind == TaskKind::run && program_.tasks[other].kind == TaskKind::run &&
               ran_together(task, program_.tasks[other]);
      };
      task.after.erase(std::remove_if(task.after.begin(), task.after.end(), beside), task.after.end());
    }
  }

  bool ran_together(const Task& later, const Task& earlier) const {
    const Run& a = graph_.runs[earlier.row];
    const Run& b = graph_.runs[later.row];
    return a.end_ns - std::max<Ns>(0, a.end_error_ns) > b.start_ns;
  }

  bool issues(Index step, TaskKind kind) const {
    const std::vector<Index>& tasks = program_.steps[step].issues;
    return std::any_of(tasks.begin(), tasks.end(),
                       [&](Index task) { return program_.tasks[task].kind == kind; });
  }

  Index add_wait(const std::vector<Index>& pass, std::vector<Index> tasks, Ns wake_ns) {
    Step wait;
    wait.role = CallRole::wait;
    wait.thread = program_.steps[pass.front()].thread;
    wait.pass = program_.steps[pass.front()].pass;
    wait.wake_ns = wake_ns;
    wait.awaits = std::move(tasks);
    program_.steps.push_back(std::move(wait));
    return static_cast<Index>(program_.steps.size() - 1);
  }

  // A pass is launched up to the first call that blocks after its last run was started.
  Halves split(const std::vector<Index>& pass) {
    auto cut = std::find_if(pass.rbegin(), pass.rend(), [&](Index step) {
                 return issues(step, TaskKind::run);
               }).base();
    if (graph_.runs.empty())
      cut = std::find_if(pass.begin(), pass.end(),
                         [&](Index step) { return issues(step, TaskKind::download); });
    cut = std::find_if(cut, pass.end(), [&](Index step) { return !program_.steps[step].awaits.empty(); });
    Halves halves = {{pass.begin(), cut}, {cut, pass.end()}};
    if (halves.collect.empty()) {
      std::vector<Index> tasks;
      for (const Index step : pass)
        tasks.insert(tasks.end(), program_.steps[step].issues.begin(), program_.steps[step].issues.end());
      halves.collect.push_back(add_wait(pass, std::move(tasks), kAsyncWakeNs));
    }
    return halves;
  }

  // All of a pass is asked for at once, in the order that its data gives, and the host waits only for
  // results.
  Halves split_without_blocking(const std::vector<Index>& pass) {
    Halves halves;
    std::vector<Index> outstanding;
    std::vector<Index> awaited_runs;
    bool downloading = false;
    const auto last = std::find_if(pass.rbegin(), pass.rend(), [&](Index step) {
                        return !program_.steps[step].issues.empty();
                      }).base();
    for (auto at = pass.begin(); at != last; ++at) {
      if (program_.steps[*at].role == CallRole::host_read) {
        halves.collect.push_back(*at);
        continue;
      }
      // An upload after a download may carry what the host made of it.
      if (downloading && issues(*at, TaskKind::upload)) {
        halves.launch.push_back(add_wait(pass, outstanding, kAsyncWakeNs));
        outstanding.clear();
        downloading = false;
      }
      downloading = downloading || (issues(*at, TaskKind::download) && !graph_.runs.empty());
      Step& step = program_.steps[*at];
      outstanding.insert(outstanding.end(), step.issues.begin(), step.issues.end());
      for (const Index issued : step.issues) {
        Task& task = program_.tasks[issued];
        if (task.kind != TaskKind::upload)
          task.after.insert(task.after.end(), awaited_runs.begin(), awaited_runs.end());
        // Another thread or a callback now passes the work on, and takes as long to wake as the host did.
        if (step.role == CallRole::transfer || !awaited_runs.empty())
          task.lag_ns = std::max(task.lag_ns, kAsyncWakeNs);
      }
      std::vector<Index> runs;
      std::copy_if(step.awaits.begin(), step.awaits.end(), std::back_inserter(runs),
                   [&](Index task) { return program_.tasks[task].kind == TaskKind::run; });
      if (!runs.empty()) awaited_runs = runs;
      if (step.role == CallRole::transfer) {
        step.role = CallRole::enqueue;
        step.own_ns = kEnqueueNs;
      }
      step.awaits.clear();
      halves.launch.push_back(*at);
    }
    halves.collect.insert(halves.collect.begin(), add_wait(pass, std::move(outstanding), kAsyncWakeNs));
    halves.collect.insert(halves.collect.end(), last, pass.end());
    return halves;
  }

  const Graph& graph_;
  bool async_;
  Program& program_;
};

}  // namespace

void pipeline_passes(const Graph& graph, int depth, bool async_transfers, Program& program) {
  Pipeliner pipeliner(graph, async_transfers, program);
  for (Index thread = 0; thread < program.threads.size(); ++thread) pipeliner.reorder(thread, depth);
  program.choose_cus = true;
}

}  // namespace xferprof
