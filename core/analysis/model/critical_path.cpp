#include "core/analysis/model/simulation.h"

namespace xferprof {
namespace {

class PathWalk {
 public:
  PathWalk(const Graph& graph, const Program& program, const Schedule& schedule)
      : graph_(graph), program_(program), schedule_(schedule), previous_(program.steps.size(), kNoIndex) {
    for (const std::vector<Index>& thread : program.threads) {
      for (size_t at = 1; at < thread.size(); ++at) previous_[thread[at]] = thread[at - 1];
    }
  }

  CriticalPath walk() {
    path_.span = schedule_.span;
    now_ns_ = path_.span.end_ns;
    Point point;
    for (Index task = 0; task < schedule_.tasks.size(); ++task) {
      if (end_ns(task) == now_ns_) point = {Point::task_end, task};
    }
    // Times that contradict each other could lead in a circle.
    size_t hops = 2 * program_.steps.size() + program_.tasks.size() + 1;
    while (point.at != kNoIndex && now_ns_ > path_.span.start_ns && hops-- > 0) {
      point = point.kind == Point::task_end   ? before_task(point.at)
              : point.kind == Point::step_end ? within_step(point.at)
                                              : before_step(point.at);
    }
    back_to(path_.span.start_ns, PathKind::host, EventId::none);
    std::reverse(path_.segments.begin(), path_.segments.end());
    return std::move(path_);
  }

 private:
  struct Point {
    enum Kind { task_end, step_end, step_start } kind = task_end;
    Index at = kNoIndex;
  };

  Ns end_ns(Index task) const { return task == kNoIndex ? kUnknown : schedule_.tasks[task].served.end_ns; }
  Index last_of(const std::vector<Index>& tasks, Index last = kNoIndex) const {
    for (const Index task : tasks) last = end_ns(task) > end_ns(last) ? task : last;
    return last;
  }
  EventId call_of(Index step) const {
    const Index row = program_.steps[step].row;
    return row == kNoIndex ? EventId::none : graph_.calls[row].id;
  }

  void back_to(Ns time_ns, PathKind kind, EventId event) {
    time_ns = std::max(time_ns, path_.span.start_ns);
    if (time_ns >= now_ns_) return;
    path_.segments.push_back({kind, event, time_ns, now_ns_});
    path_.total_ns[static_cast<size_t>(kind)] += now_ns_ - time_ns;
    now_ns_ = time_ns;
  }

  PathKind kind_of(const Task& task) const {
    if (task.kind == TaskKind::run) return PathKind::compute;
    if (task.kind == TaskKind::copy || task.kind == TaskKind::cache) return PathKind::copy;
    return graph_.goes(task, Direction::d2h) ? PathKind::download : PathKind::upload;
  }

  Point before_task(Index at) {
    const Task& task = program_.tasks[at];
    const Schedule::TaskTime& time = schedule_.tasks[at];
    const EventId event = graph_.operation(task).id;
    back_to(time.served.start_ns, kind_of(task), event);
    const Index before = last_of(task.after, last_of(task.after_in_queue, time.behind));
    const Ns gate_ns = task.gate == kNoIndex ? kUnknown : schedule_.steps[task.gate].start_ns;
    // On a tie the host's order is the truer reason: it would hold with any number of lanes.
    if (end_ns(before) > std::max(time.issued_ns, gate_ns)) {
      back_to(end_ns(before), PathKind::latency, event);
      return {Point::task_end, before};
    }
    back_to(std::max(time.issued_ns, gate_ns), PathKind::latency, event);
    if (gate_ns > time.issued_ns) return {Point::step_start, task.gate};
    back_to(schedule_.steps[task.step].start_ns,
            task.kind == TaskKind::run ? PathKind::latency : PathKind::call, call_of(task.step));
    return {Point::step_start, task.step};
  }

  Point within_step(Index at) {
    const Index awaited = last_of(program_.steps[at].awaits);
    if (end_ns(awaited) > schedule_.steps[at].start_ns) {
      back_to(end_ns(awaited), PathKind::latency, call_of(at));
      return {Point::task_end, awaited};
    }
    back_to(schedule_.steps[at].start_ns,
            program_.steps[at].role == CallRole::start ? PathKind::latency : PathKind::call, call_of(at));
    return {Point::step_start, at};
  }

  Point before_step(Index at) {
    Index before = previous_[at];
    const Index other = program_.steps[at].handed_by;
    if (other != kNoIndex &&
        (before == kNoIndex || schedule_.steps[other].end_ns > schedule_.steps[before].end_ns))
      before = other;
    const Ns free_ns = before == kNoIndex ? path_.span.start_ns : schedule_.steps[before].end_ns;
    const Ns profilers_ns = &schedule_ == &graph_.recorded ? program_.steps[at].profilers_ns : 0;
    back_to(free_ns + profilers_ns, PathKind::host, call_of(at));
    back_to(free_ns, PathKind::profiler, call_of(at));
    return {Point::step_end, before};
  }

  const Graph& graph_;
  const Program& program_;
  const Schedule& schedule_;
  std::vector<Index> previous_;
  CriticalPath path_;
  Ns now_ns_ = 0;
};

}  // namespace

std::string_view name_of(PathKind kind) {
  return code_name("upload, compute, download, copy, host, call, latency, profiler",
                   static_cast<unsigned>(kind));
}

CriticalPath critical_path_of(const Graph& graph, const Program& program, const Schedule& schedule) {
  return PathWalk(graph, program, schedule).walk();
}

}  // namespace xferprof
