// --async-transfers: no iteration holds up another, except by the host's own work, which takes turns.
//
// Threads, queues and events all come to the same, so each pass in flight gets a thread, and those share a
// core.
#include <utility>

#include "core/analysis/changes/conditions.h"
#include "core/analysis/changes/in_flight.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// What comes after an upload now waits for its bytes, and is woken as the host was.
void unblock_uploads(const std::vector<Index>& pass, Rewrite& rewrite) {
  Program& program = rewrite.program;
  bool unblocked = false;
  for (const Index at : pass) {
    Step& step = program.steps[at];
    if (step.issues.empty()) continue;
    Task& task = program.tasks[step.issues.front()];
    if (step.role == CallRole::transfer && task.kind == TaskKind::upload) {
      step.role = CallRole::enqueue;
      step.own_ns = usual::kCallNs;
      step.awaits.clear();
      unblocked = true;
    } else if (std::exchange(unblocked, false)) {
      task.lag_ns = std::max(task.lag_ns, capped(rewrite.model.platform.wake_ns.at(rewrite.guess.fixed)));
    }
  }
}

void give_passes_threads(Index thread, size_t in_flight, Rewrite& rewrite) {
  Program& program = rewrite.program;
  ThreadParts parts = parts_of(program, program.threads[thread]);
  std::vector<Index> threads = {thread};
  program.threads[thread] = parts.before;
  for (size_t at = 0; at < parts.passes.size(); ++at) {
    std::vector<Index>& pass = parts.passes[at];
    for (const Index step : pass) isolate(rewrite.graph(), step, program);
    unblock_uploads(pass, rewrite);
    if (const Index wait = wait_for_the_rest(pass, rewrite); wait != kNoIndex) {
      program.steps[wait].wake_ns = 0;
      pass.push_back(wait);
    }
    if (at > 0 && at < in_flight) {
      threads.push_back(static_cast<Index>(program.threads.size()));
      program.threads.emplace_back();
      Index& handed_by = program.steps[pass.front()].handed_by;
      if (handed_by == kNoIndex) handed_by = parts.passes[at - 1].front();
    }
    for (const Index step : pass) {
      program.steps[step].core = thread;
      program.threads[program.steps[step].thread = threads[at % in_flight]].push_back(step);
    }
  }
  for (size_t at = 1; at < threads.size(); ++at) {
    Step join;
    join.thread = thread;
    join.handed_by = program.threads[threads[at]].back();
    program.threads[thread].push_back(static_cast<Index>(program.steps.size()));
    program.steps.push_back(join);
  }
  program.threads[thread].insert(program.threads[thread].end(), parts.after.begin(), parts.after.end());
}

Obstacle make_asynchronous(Rewrite& rewrite) {
  if (Obstacle obstacle = needs_link(rewrite)) return obstacle;
  if (Obstacle obstacle = needs_buffers(rewrite)) return obstacle;
  const std::optional<Loop>& loop = rewrite.piece.loop;
  const int recorded = loop ? std::max(1, loop->depth / loop->threads) : 1;
  const int in_flight = rewrite.in_flight > 0 ? std::exchange(rewrite.in_flight, 0) : recorded;
  for (Index thread = 0, count = rewrite.program.threads.size(); thread < count; ++thread)
    give_passes_threads(thread, in_flight, rewrite);
  rewrite.program.choose_cus = true;
  rewrite.overlaps = true;
  rewrite.assumptions.push_back({"assumed.asynchronous"});
  return {};
}

}  // namespace

ChangeOption async_transfers_option() {
  return {"async_transfers", nullptr, 40, false, [](const std::string&) {
            return Change{{}, Stage::order, make_asynchronous};
          }};
}

}  // namespace xferprof
