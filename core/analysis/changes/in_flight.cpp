#include "core/analysis/changes/in_flight.h"

#include <set>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

struct Halves {
  std::vector<Index> launch;
  std::vector<Index> collect;
};

bool ran_together(const Run& earlier, const Run& later) {
  return earlier.end_ns - std::max<Ns>(0, earlier.end_error_ns) > later.start_ns;
}

// A pass is launched up to the first call that blocks after its last run was started.
Halves split(const std::vector<Index>& pass, Rewrite& rewrite) {
  const Program& program = rewrite.program;
  const auto issues = [&](TaskKind kind) {
    return [&program, kind](Index step) {
      const std::vector<Index>& tasks = program.steps[step].issues;
      return std::any_of(tasks.begin(), tasks.end(),
                         [&](Index task) { return program.tasks[task].kind == kind; });
    };
  };
  auto cut = rewrite.graph().runs.empty()
                 ? std::find_if(pass.begin(), pass.end(), issues(TaskKind::download))
                 : std::find_if(pass.rbegin(), pass.rend(), issues(TaskKind::run)).base();
  cut = std::find_if(cut, pass.end(), [&](Index step) { return !program.steps[step].awaits.empty(); });
  Halves halves = {{pass.begin(), cut}, {cut, pass.end()}};
  const Index wait = halves.collect.empty() ? wait_for_the_rest(pass, rewrite) : kNoIndex;
  if (wait != kNoIndex) halves.collect.push_back(wait);
  return halves;
}

}  // namespace

void isolate(const Graph& graph, Index at, Program& program) {
  Step& step = program.steps[at];
  const auto drop = [](std::vector<Index>& tasks, auto holds) {
    tasks.erase(std::remove_if(tasks.begin(), tasks.end(), holds), tasks.end());
  };
  const auto foreign = [&](Index task) {
    return program.tasks[task].pass != kNoIndex && program.tasks[task].pass != step.pass;
  };
  drop(step.awaits, foreign);
  for (const Index issued : step.issues) {
    Task& task = program.tasks[issued];
    task.after.insert(task.after.end(), task.after_for_data.begin(), task.after_for_data.end());
    drop(task.after, foreign);
    drop(task.after_in_queue, foreign);
    // Runs that the host started side by side, as on the two ends of a stream, stay so.
    drop(task.after, [&](Index other) {
      return task.kind == TaskKind::run && program.tasks[other].kind == TaskKind::run &&
             ran_together(graph.runs[program.tasks[other].row], graph.runs[task.row]);
    });
  }
}

Index wait_for_the_rest(const std::vector<Index>& pass, Rewrite& rewrite) {
  Program& program = rewrite.program;
  std::set<Index> open;
  for (const Index at : pass) {
    open.insert(program.steps[at].issues.begin(), program.steps[at].issues.end());
    for (const Index task : program.steps[at].awaits) open.erase(task);
  }
  if (open.empty()) return kNoIndex;
  Step wait;
  wait.role = CallRole::wait;
  wait.thread = program.steps[pass.front()].thread;
  wait.pass = program.steps[pass.front()].pass;
  wait.wake_ns = capped(rewrite.model.platform.wake_ns.at(rewrite.guess.fixed));
  wait.awaits.assign(open.begin(), open.end());
  program.steps.push_back(std::move(wait));
  return static_cast<Index>(program.steps.size() - 1);
}

void interleave_passes(Rewrite& rewrite) {
  Program& program = rewrite.program;
  const auto in_flight = static_cast<size_t>(rewrite.in_flight);
  for (std::vector<Index>& steps : program.threads) {
    const ThreadParts parts = parts_of(program, steps);
    std::vector<Halves> passes;
    for (const std::vector<Index>& pass : parts.passes) {
      for (const Index step : pass) isolate(rewrite.graph(), step, program);
      passes.push_back(split(pass, rewrite));
    }
    steps = parts.before;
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
  program.choose_cus = true;
  rewrite.overlaps = in_flight > 1;
  if (in_flight > 1 && rewrite.model.measures.has_link())
    rewrite.assumptions.push_back({"assumed.still_blocking"});
}

}  // namespace xferprof
