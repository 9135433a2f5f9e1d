// --batch N: N iterations become one; or N transfers, if most of them stand in rows of one direction.
#include "core/analysis/changes/options/batch.h"

#include "core/analysis/changes/conditions.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr size_t kShortestTransferRow = 4;
// This much of the host's time before a call goes into making it, as in setting a run's arguments.
constexpr Ns kBetweenCallsNs = 3'000;

class Merger {
 public:
  explicit Merger(Program& program)
      : program_(program),
        step_into_(program.steps.size(), kNoIndex),
        task_into_(program.tasks.size(), kNoIndex) {}

  // Only what grows with the size is added: the host's own work, bytes and compute.
  void merge(Index into, Index from) {
    Step& target = program_.steps[into];
    const Step& source = program_.steps[from];
    step_into_[from] = into;
    add_capped(target.think_ns, source.think_ns - kBetweenCallsNs);
    // A batch is complete when its last input has come.
    if (source.handed_by != kNoIndex) target.handed_by = source.handed_by;
    if (copies_bytes(source.role)) add_capped(target.own_ns, source.own_ns);
    for (size_t at = 0; at < source.issues.size(); ++at) {
      const Task& task = program_.tasks[source.issues[at]];
      Task& merged = program_.tasks[task_into_[source.issues[at]] = target.issues[at]];
      add_capped(merged.service_ns, task.service_ns - task.fixed_ns);
      add_capped(merged.bytes, task.bytes);
    }
  }

  void finish() {
    const auto follow = [&](std::vector<Index>& tasks, Index limit) {
      for (Index& task : tasks) task = task_into_[task] == kNoIndex ? task : task_into_[task];
      tasks.erase(std::remove_if(tasks.begin(), tasks.end(), [&](Index task) { return task >= limit; }),
                  tasks.end());
    };
    for (Index at = 0; at < program_.tasks.size(); ++at) {
      Task& task = program_.tasks[at];
      for (auto* list : {&task.after, &task.after_in_queue, &task.after_for_data}) follow(*list, at);
    }
    for (Step& step : program_.steps) {
      follow(step.awaits, kNoIndex);
      if (step.handed_by != kNoIndex && step_into_[step.handed_by] != kNoIndex)
        step.handed_by = step_into_[step.handed_by];
    }
    for (std::vector<Index>& thread : program_.threads) {
      thread.erase(std::remove_if(thread.begin(), thread.end(),
                                  [&](Index step) { return step_into_[step] != kNoIndex; }),
                   thread.end());
    }
    program_.choose_cus = true;
  }

 private:
  Program& program_;
  std::vector<Index> step_into_;
  std::vector<Index> task_into_;
};

bool alike(const Program& program, Index a, Index b) {
  const Step& first = program.steps[a];
  const Step& second = program.steps[b];
  return first.role == second.role &&
         std::equal(first.issues.begin(), first.issues.end(), second.issues.begin(), second.issues.end(),
                    [&](Index x, Index y) {
                      const Task& s = program.tasks[x];
                      const Task& t = program.tasks[y];
                      return s.kind == t.kind && (s.kind == TaskKind::run || s.lane == t.lane);
                    });
}

// Calls visit(steps) for each row of transfers in one direction with no run, and no wait for one, between
// them.
template <class Visit>
void for_each_transfer_row(const Graph& graph, const Program& program, Visit visit) {
  const auto is_run = [&](Index task) { return program.tasks[task].kind == TaskKind::run; };
  for (const std::vector<Index>& thread : program.threads) {
    std::vector<Index> row;
    const auto close = [&] {
      if (row.size() >= kShortestTransferRow) visit(row);
      row.clear();
    };
    const auto direction = [&](Index step) {
      return graph.transfers[program.tasks[program.steps[step].issues[0]].row].direction;
    };
    for (const Index at : thread) {
      const Step& step = program.steps[at];
      if (std::any_of(step.issues.begin(), step.issues.end(), is_run) ||
          std::any_of(step.awaits.begin(), step.awaits.end(), is_run)) {
        close();
      } else if (!step.issues.empty()) {
        if (!row.empty() && !(alike(program, row[0], at) && direction(row[0]) == direction(at))) close();
        row.push_back(at);
      }
    }
    close();
  }
}

void batch_transfers(const Graph& graph, int size, Program& program) {
  Merger merger(program);
  for_each_transfer_row(graph, program, [&](const std::vector<Index>& row) {
    for (size_t at = 0; at < row.size(); ++at) {
      if (at % size != 0) merger.merge(row[at - at % size], row[at]);
    }
  });
  merger.finish();
}

// False if no two iterations in a row make the same calls.
bool batch_passes(int size, Program& program) {
  Merger merger(program);
  bool merged = false;
  const auto working = [&](const std::vector<Index>& pass) {
    std::vector<Index> steps;
    std::copy_if(pass.begin(), pass.end(), std::back_inserter(steps), [&](Index step) {
      return !program.steps[step].issues.empty() || !program.steps[step].awaits.empty();
    });
    return steps;
  };
  for (const std::vector<Index>& thread : program.threads) {
    std::vector<Index> target;
    int members = 0;
    for (const std::vector<Index>& pass : parts_of(program, thread).passes) {
      const std::vector<Index> steps = working(pass);
      const auto same = [&](Index a, Index b) { return alike(program, a, b); };
      if (members == size || target.empty() ||
          !std::equal(target.begin(), target.end(), steps.begin(), steps.end(), same)) {
        target = steps;
        members = 1;
        continue;
      }
      for (size_t at = 0; at < steps.size(); ++at) merger.merge(target[at], steps[at]);
      // Copies into and out of the buffers are still made for each member, as part of the batch's pass.
      for (const Index at : pass) {
        Step& step = program.steps[at];
        step.pass = program.steps[target.front()].pass;
        if (step.issues.empty() && step.awaits.empty() && !copies_bytes(step.role) &&
            step.role != CallRole::mpi)
          merger.merge(target.front(), at);
      }
      ++members;
      merged = true;
    }
  }
  merger.finish();
  return merged;
}

Obstacle batch(int size, Rewrite& rewrite) {
  const bool in_rows = has_transfer_rows(rewrite.graph());
  if (in_rows) {
    batch_transfers(rewrite.graph(), size, rewrite.program);
  } else {
    if (Obstacle obstacle = needs_movable_passes(rewrite)) return obstacle;
    if (!rewrite.piece.loop) return Remark{"declined.nothing_to_batch"};
    if (Obstacle obstacle = needs_independence(rewrite)) return obstacle;
    if (size > 1 && !batch_passes(size, rewrite.program)) return Remark{"declined.unlike_iterations"};
    // A host that pipelines goes on doing so, with batches.
    const int depth = rewrite.piece.loop->depth / rewrite.piece.loop->threads;
    if (size > 1 && depth > 1 && !needs_buffers(rewrite)) rewrite.in_flight = depth;
    assume_dispatch(rewrite);
  }
  rewrite.assumptions.push_back(
      {in_rows ? "assumed.batched_transfers" : "assumed.batched_iterations", {{"size", size}}});
  assume_latency(rewrite);
  return {};
}

Change parse_batch(const std::string& value) {
  const int size = parse_count("batch", value);
  return {{}, Stage::regrouping, [=](Rewrite& rewrite) { return batch(size, rewrite); }};
}

}  // namespace

bool has_transfer_rows(const Graph& graph) {
  size_t in_rows = 0;
  for_each_transfer_row(graph, graph.program, [&](const std::vector<Index>& row) { in_rows += row.size(); });
  return 2 * in_rows > graph.transfers.size();
}

ChangeOption batch_option() { return {"batch", "N", 10, false, parse_batch}; }

}  // namespace xferprof
