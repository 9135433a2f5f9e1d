#include "core/analysis/model/streams.h"

#include <set>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

bool is_stream(const Graph& graph, Index task, Direction direction) {
  const Task& own = graph.program.tasks[task];
  return own.kind == TaskKind::stream && graph.goes(own, direction);
}

// Without the kernels that were running, and the send, the packet could not have come back.
void end_with_receive(Index receive, const std::vector<Index>& feeders, Graph& graph) {
  const Ns end_ns = graph.recorded.tasks[receive].served.end_ns;
  for (const Index feeder : feeders) {
    const Operation& row = graph.operation(graph.program.tasks[feeder]);
    Interval& served = graph.recorded.tasks[feeder].served;
    const bool may_have_ended = row.end_timing == Timing::bound && row.end_ns - row.end_error_ns <= end_ns;
    if (may_have_ended && served.start_ns < end_ns) served.end_ns = std::min(served.end_ns, end_ns);
  }
}

SiteId site_of(const Graph& graph, const Step& step) {
  return step.row == kNoIndex ? SiteId::none : graph.calls[step.row].site;
}

// Follows one thread, to tell when it has given the device nothing to do.
class Packets {
 public:
  Packets(const Graph& graph, const Program& program) : graph_(graph), program_(program) {}

  bool in_flight() const { return !open_.empty(); }

  // Returns whether the step sets data flowing.
  bool follow(const Step& step) {
    for (const Index task : step.awaits) {
      open_.erase(task);
      open_.erase(program_.tasks[task].partner);
    }
    bool begins = false;
    for (const Index task : step.issues) {
      if (program_.tasks[task].kind != TaskKind::stream) continue;
      if (const Index send = program_.tasks[task].partner; send != kNoIndex && send > task) {
        armed_.emplace(send, task);
        continue;
      }
      // A channel takes one transfer at a time, so one that was never waited for is over by now.
      const Direction direction = graph_.transfers[program_.tasks[task].row].direction;
      if (const auto last = last_.find(direction); last != last_.end()) open_.erase(last->second);
      open_.insert(last_[direction] = task);
      for (auto fed = armed_.extract(task); !fed.empty(); fed = armed_.extract(task))
        open_.insert(fed.mapped());
      begins = true;
    }
    return begins;
  }

 private:
  const Graph& graph_;
  const Program& program_;
  std::set<Index> open_;
  std::multimap<Index, Index> armed_;  // a send, and a receive that waits for it
  std::map<Direction, Index> last_;
};

Ns move_work(const Graph& graph, const std::vector<Index>& thread, Program& program) {
  // A driver's own statements between two register accesses take less, also on a small board.
  constexpr Ns kLongestInDriverNs = 500'000;
  Packets packets(graph, program);
  Step* wait = nullptr;  // the first since data last began to flow
  const Step* previous = nullptr;
  std::vector<Step*> after_work;
  bool flowing = false;
  Ns moved_ns = 0;
  for (const Index at : thread) {
    Step& step = program.steps[at];
    if (wait != nullptr && !packets.in_flight() &&
        (site_of(graph, step) != site_of(graph, *previous) || step.think_ns > kLongestInDriverNs))
      after_work.push_back(&step);
    if (waits(step.role) && std::exchange(flowing, false)) wait = &step;
    previous = &step;
    if (!packets.follow(step)) continue;
    for (Step* later : after_work) {
      add_capped(moved_ns, later->think_ns);
      add_capped(wait->think_ns, std::exchange(later->think_ns, 0));
    }
    after_work.clear();
    flowing = true;
  }
  return moved_ns;
}

}  // namespace

void pair_streams(Graph& graph) {
  std::vector<Task>& tasks = graph.program.tasks;
  const auto start_of = [&](Index task) { return graph.recorded.tasks[task].served.start_ns; };
  // By device, in order of their starts.
  std::map<DeviceId, std::vector<Index>> sends;
  std::map<DeviceId, std::vector<Index>> runs;
  for (Index at = 0; at < tasks.size(); ++at) {
    if (is_stream(graph, at, Direction::h2d)) sends[graph.operation(tasks[at]).device].push_back(at);
    if (tasks[at].kind == TaskKind::run) runs[graph.operation(tasks[at]).device].push_back(at);
  }
  const auto last_before = [&](const std::vector<Index>& among, Ns time_ns) {
    const auto after = std::partition_point(among.begin(), among.end(),
                                            [&](Index task) { return start_of(task) < time_ns; });
    return after == among.begin() ? kNoIndex : *std::prev(after);
  };
  for (Index at = 0; at < tasks.size(); ++at) {
    if (!is_stream(graph, at, Direction::d2h) || flows_by_itself(graph, tasks[at])) continue;
    const DeviceId device = graph.operation(tasks[at]).device;
    const Interval served = graph.recorded.tasks[at].served;
    const Index send = last_before(sends[device], served.end_ns);
    if (send == kNoIndex || graph.recorded.tasks[send].served.end_ns <= served.start_ns) continue;
    tasks[at].partner = send;
    if (start_of(send) > served.start_ns) tasks[at].gate = tasks[send].step;
    const Index run = last_before(runs[device], served.end_ns);
    end_with_receive(at, run == kNoIndex ? std::vector{send} : std::vector{send, run}, graph);
  }
}

bool flows_by_itself(const Graph& graph, const Task& task) {
  return task.kind == TaskKind::stream &&
         graph.operation(task).start_ns < graph.recorded.steps[task.step].start_ns;
}

bool is_streaming(const Graph& graph) {
  Ns streams_ns = 0;
  Ns runs_ns = 0;
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::stream) add_capped(streams_ns, task.service_ns);
    if (task.kind == TaskKind::run) add_capped(runs_ns, task.service_ns);
  }
  return streams_ns > runs_ns;
}

bool are_packets(const Graph& graph) {
  std::vector<bool> awaited(graph.program.tasks.size());
  for (const Step& step : graph.program.steps) {
    for (const Index task : step.awaits) {
      awaited[task] = true;
      if (const Index send = graph.program.tasks[task].partner; send != kNoIndex) awaited[send] = true;
    }
  }
  Ns packets_ns = 0;
  Ns others_ns = 0;
  for (Index at = 0; at < awaited.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    if (task.kind != TaskKind::stream) continue;
    const Operation& row = graph.operation(task);
    const bool blocks = graph.program.steps[task.step].role == CallRole::transfer;
    add_capped(awaited[at] && !blocks && !flows_by_itself(graph, task) ? packets_ns : others_ns,
               row.end_ns - row.start_ns);
  }
  return packets_ns > others_ns;
}

Ns work_during_packets(const Graph& graph, Program& program) {
  Ns moved_ns = 0;
  for (const std::vector<Index>& thread : program.threads)
    add_capped(moved_ns, move_work(graph, thread, program));
  return moved_ns;
}

}  // namespace xferprof
