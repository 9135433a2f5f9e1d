// Adds the dependencies that a trace does not record, but that its times give away.
#include "core/analysis/model/graph.h"
#include "core/analysis/model/streams.h"

namespace xferprof {
namespace {

// Longer than any call that only hands work to the driver, or any delay before work that is ready.
constexpr Ns kLongestHandingOnNs = 100'000;

// The tasks of each process by their ends.
class Ends {
 public:
  explicit Ends(const Graph& graph) {
    for (Index task = 0; task < graph.program.tasks.size(); ++task)
      ends_[{graph.operation(graph.program.tasks[task]).process, graph.recorded.tasks[task].served.end_ns}] =
          task;
  }

  // None if no task ends in the interval.
  Index last_within(ProcessId process, Interval time) const {
    auto last = ends_.upper_bound({process, time.end_ns});
    return last == ends_.begin() || (--last)->first < std::pair(process, time.start_ns) ? kNoIndex
                                                                                        : last->second;
  }

 private:
  std::map<std::pair<ProcessId, Ns>, Index> ends_;
};

// Imported traces do not say what a wait was for. And a driver that runs on the host's own processor may do
// the work inside the call that asks for it. Either call waited for the last operation that ended during it.
void infer_waits(const Ends& ends, Graph& graph) {
  Program& program = graph.program;
  std::vector<bool> awaited(program.tasks.size());
  for (const Step& step : program.steps) {
    for (const Index task : step.awaits) awaited[task] = true;
  }
  for (Index at = 0; at < program.steps.size(); ++at) {
    Step& step = program.steps[at];
    const Interval time = graph.recorded.steps[at];
    const bool slow = asks(step.role) && time.length_ns() > kLongestHandingOnNs;
    if (!step.awaits.empty() || step.row == kNoIndex || !(slow || step.role == CallRole::wait)) continue;
    // One that copies from pageable memory returns just before its last bytes have arrived.
    const Ns last_bytes_ns = slow ? time.length_ns() / 20 : 0;
    const Index task =
        ends.last_within(graph.calls[step.row].process, {time.start_ns, time.end_ns + last_bytes_ns});
    if (task == kNoIndex) continue;
    const Index asker = program.tasks[task].step;
    const Interval served = graph.recorded.tasks[task].served;
    const bool asked = asker == at || graph.recorded.steps[asker].end_ns <= time.start_ns;
    const bool fills_it =
        4 * (served.end_ns - std::max(served.start_ns, time.start_ns)) > 3 * time.length_ns();
    const bool own = program.steps[asker].thread == step.thread && fills_it;
    if (asked && (slow ? own : !awaited[task])) step.awaits.push_back(task);
  }
}

// Imported traces lack most wait lists. What began long after it was asked for, and just after something else
// had ended, was waiting for that.
void infer_wait_lists(const Ends& ends, Graph& graph) {
  for (Index at = 0; at < graph.program.tasks.size(); ++at) {
    Task& task = graph.program.tasks[at];
    const Operation& row = graph.operation(task);
    const Ns asked_ns = graph.recorded.steps[task.step].end_ns;
    const Index before = ends.last_within(row.process, {asked_ns, row.start_ns});
    if (row.start_ns - asked_ns > kLongestHandingOnNs && before != kNoIndex && before != at &&
        graph.program.tasks[before].step <= task.step &&
        graph.recorded.tasks[before].served.start_ns < row.start_ns)
      task.after.push_back(before);
  }
}

// Kernels that streams join work only while all of them run: the one that was started first stood waiting.
void infer_stalls(const Catalog& catalog, Graph& graph) {
  const std::map<CuId, CuId> leaders = stream_leaders(catalog);
  std::map<CuId, std::vector<Index>> running;  // by leader
  for (Index at = 0; at < graph.program.tasks.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    if (task.pool == kNoIndex || leaders.count(graph.runs[task.row].cu) == 0) continue;
    std::vector<Index>& others = running[leaders.at(graph.runs[task.row].cu)];
    const Interval served = graph.recorded.tasks[at].served;
    // A run that has a partner on this CU already waits for no second one.
    const auto is_done = [&](Index other) {
      return graph.recorded.tasks[other].served.end_ns <= served.start_ns;
    };
    const auto is_twin = [&](Index other) { return graph.program.tasks[other].lane == task.lane; };
    if (std::any_of(others.begin(), others.end(), is_twin)) others.clear();
    others.erase(std::remove_if(others.begin(), others.end(), is_done), others.end());
    for (const Index other : others) {
      if (graph.recorded.tasks[other].served.start_ns >= graph.recorded.steps[task.step].start_ns) continue;
      graph.program.tasks[other].gate = task.step;
      graph.program.tasks[other].partner = at;
    }
    others.push_back(at);
  }
}

}  // namespace

std::map<CuId, CuId> stream_leaders(const Catalog& catalog) {
  std::map<CuId, CuId> leaders;
  for (const Stream& stream : catalog.streams) {
    const CuId from = leaders.try_emplace(stream.from, stream.from).first->second;
    const CuId to = leaders.try_emplace(stream.to, stream.to).first->second;
    for (auto& [cu, leader] : leaders) leader = leader == from ? to : leader;
  }
  return leaders;
}

void infer_dependencies(const Catalog& catalog, Graph& graph) {
  const Ends ends(graph);
  infer_waits(ends, graph);
  if (catalog.info.count("imported_from") > 0) infer_wait_lists(ends, graph);
  if (!catalog.streams.empty()) infer_stalls(catalog, graph);
  pair_streams(graph);
}

}  // namespace xferprof
