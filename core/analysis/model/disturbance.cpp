#include "core/analysis/model/disturbance.h"

#include <fmt/ranges.h>

#include <utility>

#include "core/analysis/statistics.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// A cost is known only as a mean. What one place is too short to give, the next of its like does.
class Debt {
 public:
  explicit Debt(Ns each_ns) : each_ns_(each_ns) {}

  void incur(int64_t count) { add_capped(owed_ns_, scaled(each_ns_, static_cast<double>(count))); }
  Ns take_from(Ns& length_ns) {
    const Ns taken_ns = std::clamp<Ns>(length_ns, 0, owed_ns_);
    length_ns -= taken_ns;
    owed_ns_ -= taken_ns;
    return taken_ns;
  }

 private:
  Ns each_ns_;
  Ns owed_ns_ = 0;
};

// The first call from a line has its stack unwound, and may start a thread of ours. Only the total of that is
// known, so it comes out of what the code before such a call took beyond its usual time.
Ns remove_first_uses(Ns total_ns, Graph& graph) {
  constexpr size_t kFewestForAUsualTime = 3;
  std::map<SiteId, std::vector<Ns>> thinks_ns;
  std::vector<Index> firsts;
  for (Index at = 0; at < graph.program.steps.size(); ++at) {
    const Step& step = graph.program.steps[at];
    if (step.row == kNoIndex) continue;
    std::vector<Ns>& of_site = thinks_ns[graph.calls[step.row].site];
    if (of_site.empty() && graph.recorded.steps[at].start_ns > graph.recorded.span.start_ns)
      firsts.push_back(at);
    of_site.push_back(step.think_ns);
  }
  Ns removed_ns = 0;
  for (const Index at : firsts) {
    Step& step = graph.program.steps[at];
    const std::vector<Ns>& of_site = thinks_ns[graph.calls[step.row].site];
    if (of_site.size() < kFewestForAUsualTime) continue;
    const Ns taken_ns = std::clamp<Ns>(step.think_ns - median(of_site), 0, total_ns - removed_ns);
    step.think_ns -= taken_ns;
    step.profilers_ns += taken_ns;
    removed_ns += taken_ns;
  }
  return removed_ns;
}

// XRT's OpenCL moves bytes on threads of its own, so that is where they are hashed. It delays whatever waits
// for that command: the next operation, or the host.
Ns remove_from_runtime(const IntervalSet& hashing, const Graph& graph, Program& program) {
  const auto cut = [&](Ns& length_ns, Ns end_ns) {
    const Ns within_ns = hashing.length_within_ns({end_ns - length_ns, end_ns});
    length_ns -= within_ns;
    return within_ns;
  };
  Ns removed_ns = 0;
  for (size_t at = 0; at < program.tasks.size(); ++at) {
    Task& task = program.tasks[at];
    const Ns start_ns = graph.operation(task).start_ns;
    removed_ns += std::max(cut(task.lag_ns, start_ns), cut(task.turnaround_ns, start_ns));
  }
  for (size_t at = 0; at < program.steps.size(); ++at)
    removed_ns += cut(program.steps[at].wake_ns, graph.recorded.steps[at].end_ns);
  return removed_ns;
}

}  // namespace

std::string_view name_of(Disturbance::Basis basis) {
  return code_name("unknown, measured, estimated, partial", static_cast<unsigned>(basis));
}

Ns remove_profilers_calls(const Graph& graph, Program& program) {
  std::map<std::pair<ProcessId, ThreadId>, std::vector<Interval>> times;
  for (const Call& call : graph.profilers_calls)
    times[{call.process, call.thread}].push_back({call.start_ns, call.end_ns});
  std::map<std::pair<ProcessId, ThreadId>, IntervalSet> by_thread;
  for (auto& [thread, list] : times) by_thread[thread] = IntervalSet(std::move(list));
  Ns removed_ns = 0;
  for (size_t at = 0; at < program.steps.size(); ++at) {
    Step& step = program.steps[at];
    if (step.row == kNoIndex) continue;
    const auto own = by_thread.find({graph.calls[step.row].process, graph.calls[step.row].thread});
    if (own == by_thread.end()) continue;
    times.erase(own->first);
    const Ns start_ns = graph.recorded.steps[at].start_ns;
    for (Ns* before_ns : {&step.think_ns, &step.handover_ns}) {
      const Ns within_ns = own->second.length_within_ns({start_ns - *before_ns, start_ns});
      *before_ns -= within_ns;
      step.profilers_ns += within_ns;
      removed_ns += within_ns;
    }
  }
  IntervalSet elsewhere;
  for (const auto& [thread, list] : times) elsewhere = elsewhere | by_thread[thread];
  return removed_ns + (elsewhere.empty() ? 0 : remove_from_runtime(elsewhere, graph, program));
}

// A hook works on both sides of its call, and the kernel notes a thread as it wakes. A driver makes an event
// inside the call that asks for an operation, and is asked for the event's times just after the next wait.
Removed remove_disturbance(const Catalog& catalog, Graph& graph) {
  const auto cost_ns = [&](const char* key) { return std::max<Ns>(0, catalog.info_number(key)); };
  const Ns collection_ns = cost_ns("collection_overhead_ns");
  Program& program = graph.program;
  Removed removed = {remove_profilers_calls(graph, program)};
  if (!graph.sampled) removed.estimated_ns = remove_first_uses(cost_ns("first_use_overhead_ns"), graph);
  for (const std::vector<Index>& thread : program.threads) {
    // In emulation that cost is mostly of the many sleeps inside the calls, and none of the host's code.
    Debt hooks(is_hardware_emulation(catalog) ? 0 : cost_ns("call_overhead_ns"));
    Debt events(std::max<Ns>(0, cost_ns("operation_overhead_ns") - collection_ns));
    Debt collection(collection_ns);
    bool after_wait = false;
    for (const Index at : thread) {
      Step& step = program.steps[at];
      if (step.row == kNoIndex) continue;
      hooks.incur(1);
      const bool collects = std::exchange(after_wait, !step.awaits.empty());
      const Ns collecting_ns = collects ? collection.take_from(step.think_ns) : 0;
      const Ns hooks_ns = hooks.take_from(step.think_ns);
      step.profilers_ns += collecting_ns + hooks_ns;
      removed.measured_ns += collecting_ns;
      removed.estimated_ns += hooks_ns;
      if (step.blocked) removed.estimated_ns += hooks.take_from(step.wake_ns);
      const auto operations = static_cast<int64_t>(step.issues.size());
      collection.incur(operations);
      events.incur(operations);
      if (operations == 0) continue;
      removed.estimated_ns += events.take_from(step.awaits.empty() ? step.own_ns : step.wake_ns);
      for (const Index task : step.issues)
        program.tasks[task].issue_ns = std::min(program.tasks[task].issue_ns, step.own_ns);
    }
  }
  return removed;
}

IntervalSet profilers_calls_in(const TraceReader& trace, const Selection& selection) {
  std::vector<uint32_t> own;
  for (const Function& function : trace.catalog().functions) {
    if (is_profilers_call(trace.catalog().text(function.name))) own.push_back(number(function.id));
  }
  if (own.empty()) return {};
  std::vector<Interval> times;
  Cursor<Call> cursor =
      trace.rows<Call>(selection, Order::stored, {{}, fmt::format("function in ({})", fmt::join(own, ","))});
  while (const Call* call = cursor.next()) {
    if (!known(call->end_ns)) continue;
    for (const Interval piece : selection.clip({call->start_ns, call->end_ns})) times.push_back(piece);
  }
  return IntervalSet(std::move(times));
}

bool is_timed_by_driver(const Catalog& catalog, const Operation& row) {
  return row.api == Api::opencl && row.end_timing == Timing::device && catalog.info.count("overhead_ns") > 0;
}

int64_t operations_of_unknown_cost(const Catalog& catalog, const Graph& graph) {
  if (known(catalog.info_number("operation_overhead_ns"))) return 0;
  const std::vector<Task>& tasks = graph.program.tasks;
  return std::count_if(tasks.begin(), tasks.end(),
                       [&](const Task& task) { return is_timed_by_driver(catalog, graph.operation(task)); });
}

}  // namespace xferprof
