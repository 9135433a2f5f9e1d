// --chunks N: each pass is cut into N, of which two are in flight unless --pipeline says otherwise.
#include <unordered_map>
#include <utility>

#include "core/analysis/changes/conditions.h"

namespace xferprof {
namespace {

// A longer delay round a call is a first use or the scheduler's doing, and would not come back with each
// chunk.
constexpr Ns kLongestRepeatedDelayNs = 100'000;

// The steps that are not about the pass's data, as opening a kernel, are made once however it is cut.
bool is_repeated_for_chunks(const Step& step) {
  return !step.issues.empty() || !step.awaits.empty() || copies_bytes(step.role) ||
         step.role == CallRole::registers;
}

class Chunker {
 public:
  Chunker(int chunks, Program& program) : chunks_(chunks), program_(program) {}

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
      task.service_ns = task.fixed_ns + (task.service_ns - task.fixed_ns) / chunks_;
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
        task.gate = kNoIndex;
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

  int chunks_;
  Program& program_;
  std::unordered_map<Index, int64_t> spare_bytes_;
};

Obstacle cut_into_chunks(int chunks, Rewrite& rewrite) {
  if (Obstacle obstacle = needs_buffers(rewrite)) return obstacle;
  if (rewrite.graph().runs.empty()) return Remark{"declined.no_run_to_overlap"};
  if (Obstacle obstacle = needs_independence(rewrite)) return obstacle;
  if (chunks * static_cast<int64_t>(rewrite.program.steps.size()) > 2 * kEventsForWhatif)
    return Remark{"declined.too_many_chunks"};
  if (chunks == 1) return {};
  Chunker chunker(chunks, rewrite.program);
  for (std::vector<Index>& thread : rewrite.program.threads) chunker.cut(thread);
  rewrite.in_flight = 2;
  rewrite.chunked = true;
  rewrite.conditions.push_back({"requires.divisible_work"});
  rewrite.assumptions.push_back({"assumed.chunks", {{"chunks", chunks}}});
  assume_latency(rewrite);
  assume_dispatch(rewrite);
  return {};
}

Change parse_chunks(const std::string& value) {
  const int chunks = parse_count("chunks", value);
  return {
      {},    Stage::regrouping, [=](Rewrite& rewrite) { return cut_into_chunks(chunks, rewrite); }, value, {},
      chunks};
}

}  // namespace

ChangeOption chunks_option() { return {"chunks", "N", 20, false, parse_chunks}; }

}  // namespace xferprof
