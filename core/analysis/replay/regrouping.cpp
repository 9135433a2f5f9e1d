// Makes the pieces of work larger, by batching them, or smaller, by cutting passes into chunks.
#include <unordered_map>
#include <utility>

#include "core/analysis/replay/rewrites.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr size_t kShortestTransferRow = 4;
// This much of the host's time before a call goes into making it, as in setting a run's arguments.
constexpr Ns kBetweenCallsNs = 3'000;

// A longer delay round a call is a first use or the scheduler's doing, and would not come back with each
// chunk.
constexpr Ns kLongestRepeatedDelayNs = 100'000;

bool copies_bytes(CallRole role) { return role == CallRole::host_write || role == CallRole::host_read; }

class Merger {
 public:
  Merger(const FixedCosts& costs, Program& program)
      : costs_(costs),
        program_(program),
        step_into_(program.steps.size(), kNoIndex),
        task_into_(program.tasks.size(), kNoIndex) {}

  // Only what grows with the size is added: the host's own work, bytes and compute.
  void merge(Index into, Index from) {
    Step& target = program_.steps[into];
    const Step& source = program_.steps[from];
    step_into_[from] = into;
    add_capped(target.think_ns, source.think_ns - kBetweenCallsNs);
    if (copies_bytes(source.role)) add_capped(target.own_ns, source.own_ns);
    for (size_t at = 0; at < source.issues.size(); ++at) {
      const Task& task = program_.tasks[source.issues[at]];
      Task& merged = program_.tasks[task_into_[source.issues[at]] = target.issues[at]];
      add_capped(merged.service_ns, task.service_ns - costs_.of(task));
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
  const FixedCosts& costs_;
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

// The steps that are not about the pass's data, as opening a kernel, are made once however it is cut.
bool is_repeated_for_chunks(const Step& step) {
  return !step.issues.empty() || !step.awaits.empty() || copies_bytes(step.role) ||
         step.role == CallRole::registers;
}

class Chunker {
 public:
  Chunker(const FixedCosts& costs, int chunks, Program& program)
      : costs_(costs), chunks_(chunks), program_(program) {}

  void cut(std::vector<Index>& thread) {
    const ThreadParts parts = parts_of(program_, thread);
    thread = parts.before;
    for (const std::vector<Index>& pass : parts.passes) {
      // What the host did before its first pass lies outside the span, and stays there.
      const Ns lead_ns = &pass == &parts.passes.front() ? program_.steps[pass.front()].think_ns : 0;
      program_.steps[pass.front()].think_ns -= lead_ns;
      Ns held_up_ns = 0;
      for (const Index step : pass) shrink(step, held_up_ns);
      thread.insert(thread.end(), pass.begin(), pass.end());
      for (int chunk = 1; chunk < chunks_; ++chunk) copy(pass, chunk, thread);
      program_.steps[pass.front()].think_ns += lead_ns + held_up_ns;
    }
    thread.insert(thread.end(), parts.after.begin(), parts.after.end());
  }

 private:
  // Adds to `held_up_ns` the delay that is not for each chunk to repeat.
  void shrink(Index at, Ns& held_up_ns) {
    Step& step = program_.steps[at];
    step.pass *= chunks_;
    if (!is_repeated_for_chunks(step)) return;
    step.think_ns /= chunks_;
    if (copies_bytes(step.role)) step.own_ns /= chunks_;
    for (const Index issued : step.issues) {
      Task& task = program_.tasks[issued];
      const Ns fixed_ns = costs_.of(task);
      task.service_ns = fixed_ns + (task.service_ns - fixed_ns) / chunks_;
      if (task.kind == TaskKind::upload && task.lag_ns > kLongestRepeatedDelayNs) {
        // It holds up the chunks behind it too, which must not overtake this one.
        held_up_ns = std::max(held_up_ns,
                              std::exchange(task.lag_ns, kLongestRepeatedDelayNs) - kLongestRepeatedDelayNs);
      }
      spare_bytes_[issued] = task.bytes % chunks_;
      task.bytes /= chunks_;
      task.pass = step.pass;
    }
  }

  void copy(const std::vector<Index>& pass, int chunk, std::vector<Index>& thread) {
    std::unordered_map<Index, Index> copies;
    const auto follow = [&](std::vector<Index>& tasks) {
      for (Index& task : tasks) task = copies.count(task) > 0 ? copies[task] : task;
    };
    for (const Index at : pass) {
      Step step = program_.steps[at];
      if (!is_repeated_for_chunks(step)) continue;
      step.pass += chunk;
      step.handed_by = kNoIndex;
      step.wake_ns = std::min(step.wake_ns, kLongestRepeatedDelayNs);
      if (!step.issues.empty() || !step.awaits.empty())
        step.own_ns = std::min(step.own_ns, kLongestRepeatedDelayNs);
      for (Index& issued : step.issues) {
        Task task = program_.tasks[issued];
        task.step = static_cast<Index>(program_.steps.size());
        task.pass = step.pass;
        for (Ns* delay_ns : {&task.issue_ns, &task.lag_ns, &task.turnaround_ns})
          *delay_ns = std::min(*delay_ns, kLongestRepeatedDelayNs);
        task.shift_bytes = chunk * task.bytes;
        if (chunk == chunks_ - 1) task.bytes += spare_bytes_[issued];
        for (auto* list : {&task.after, &task.after_in_queue, &task.after_for_data}) follow(*list);
        const Index original = issued;
        issued = copies[original] = static_cast<Index>(program_.tasks.size());
        program_.tasks.push_back(std::move(task));
      }
      follow(step.awaits);
      thread.push_back(static_cast<Index>(program_.steps.size()));
      program_.steps.push_back(std::move(step));
    }
  }

  const FixedCosts& costs_;
  int chunks_;
  Program& program_;
  std::unordered_map<Index, int64_t> spare_bytes_;
};

}  // namespace

ThreadParts parts_of(const Program& program, const std::vector<Index>& thread) {
  ThreadParts parts;
  std::map<Index, std::vector<Index>> passes;
  for (const Index step : thread) {
    const Index pass = program.steps[step].pass;
    (pass != kNoIndex ? passes[pass] : passes.empty() ? parts.before : parts.after).push_back(step);
  }
  for (auto& [pass, steps] : passes) parts.passes.push_back(std::move(steps));
  return parts;
}

bool has_transfer_rows(const Graph& graph) {
  size_t in_rows = 0;
  for_each_transfer_row(graph, graph.program, [&](const std::vector<Index>& row) { in_rows += row.size(); });
  return 2 * in_rows > graph.transfers.size();
}

void batch_transfers(const Graph& graph, const FixedCosts& costs, int size, Program& program) {
  Merger merger(costs, program);
  for_each_transfer_row(graph, program, [&](const std::vector<Index>& row) {
    for (size_t at = 0; at < row.size(); ++at) {
      if (at % size != 0) merger.merge(row[at - at % size], row[at]);
    }
  });
  merger.finish();
}

bool batch_passes(const FixedCosts& costs, int size, Program& program) {
  Merger merger(costs, program);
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

void cut_into_chunks(const FixedCosts& costs, int chunks, Program& program) {
  Chunker chunker(costs, chunks, program);
  for (std::vector<Index>& thread : program.threads) chunker.cut(thread);
  program.choose_cus = true;
}

}  // namespace xferprof
