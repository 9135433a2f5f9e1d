#include "core/analysis/model/graph.h"

#include <set>
#include <tuple>
#include <unordered_map>

#include "core/analysis/measure/activity.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// Of the selected time. Less changes no figure, and an operation that is cut says less about the costs.
constexpr double kMostOverhang = 0.02;

TaskKind kind_of(const Transfer& transfer) {
  if (transfer.kind == TransferKind::cache) return TaskKind::cache;
  if (transfer.kind == TransferKind::stream) return TaskKind::stream;
  if (transfer.direction == Direction::d2d) return TaskKind::copy;
  return transfer.direction == Direction::h2d ? TaskKind::upload : TaskKind::download;
}

class GraphReader {
 public:
  GraphReader(const TraceReader& trace, const Selection& selection, IdRange ids, Graph& graph)
      : trace_(trace),
        catalog_(trace.catalog()),
        selection_(selection),
        ids_(ids),
        graph_(graph),
        program_(graph.program) {}

  void read() {
    read_operations();
    clip_operations();
    read_steps();
    read_tasks();
    read_dependencies();
    arrange_threads();
    each<RunArg>([&](const RunArg& row) {
      if (tasks_.count(row.run) > 0) graph_.run_args.push_back(row);
    });
    for (const RunArg& row : graph_.run_args) read_buffer(row.buffer);
    for (const Transfer& row : graph_.transfers) {
      read_buffer(row.buffer);
      read_buffer(row.src_buffer);
    }
  }

 private:
  template <class Row, class Action>
  void each(Action action) {
    Cursor<Row> cursor = trace_.rows_between<Row>(ids_.first, ids_.last);
    while (const Row* row = cursor.next()) action(*row);
  }

  Index add_step(CallRole role, Index row, Interval time, ProcessId process, ThreadId thread) {
    Step& step = program_.steps.emplace_back();
    step.role = role;
    step.row = row;
    graph_.recorded.steps.push_back(time);
    callers_.emplace_back(process, thread);
    return static_cast<Index>(program_.steps.size() - 1);
  }

  void read_operations() {
    const auto wanted = [&](const Operation& row) {
      const bool selected = finished(row) && row.device != DeviceId::none && selection_.has(row.device) &&
                            selection_.touches(row.start_ns, row.end_ns);
      if (selected && row.call != EventId::none) asking_.insert(row.call);
      return selected;
    };
    each<Transfer>([&](const Transfer& row) {
      if (wanted(row)) graph_.transfers.push_back(row);
    });
    each<Run>([&](const Run& row) {
      if (row.kind != RunKind::continuous && wanted(row)) graph_.runs.push_back(row);
    });
  }

  Ns clipped(Ns time_ns) const {
    return known(time_ns) ? std::clamp(time_ns, kept_.start_ns, kept_.end_ns) : time_ns;
  }

  // If an operation reaches far beyond the selected time, everything counts only with its part in that time.
  void clip_operations() {
    if (selection_.windows.empty()) return;
    const Interval hull = selection_.hull();
    const auto overhangs = [&](const Operation& row) {
      const Ns inside_ns = std::min(row.end_ns, hull.end_ns) - std::max(row.start_ns, hull.start_ns);
      return static_cast<double>(row.end_ns - row.start_ns - inside_ns) >
             kMostOverhang * (static_cast<double>(hull.end_ns) - static_cast<double>(hull.start_ns));
    };
    if (std::none_of(graph_.runs.begin(), graph_.runs.end(), overhangs) &&
        std::none_of(graph_.transfers.begin(), graph_.transfers.end(), overhangs))
      return;
    kept_ = hull;
    const auto clip = [&](Operation& row) {
      for (Ns* time_ns : {&row.queued_ns, &row.submit_ns, &row.start_ns, &row.end_ns})
        *time_ns = clipped(*time_ns);
    };
    for (Run& row : graph_.runs) clip(row);
    for (Transfer& row : graph_.transfers) {
      const Interval whole = {row.start_ns, row.end_ns};
      clip(row);
      row.bytes = bytes_in_piece(row.bytes, {row.start_ns, row.end_ns}, whole);
    }
  }

  void read_steps() {
    // In a deep queue an operation comes long after its call.
    for (auto id = asking_.begin(); id != asking_.end() && number(*id) < ids_.first; ++id) {
      if (const std::optional<Call> row = trace_.find<Call>(*id)) add_call(*row);
    }
    each<Call>([&](const Call& row) {
      if (selection_.touches(row.start_ns, row.end_ns) || asking_.count(row.id) > 0) add_call(row);
    });
  }

  void add_call(Call row) {
    if (row.function == FunctionId::none || !known(row.start_ns) || row.end_ns < row.start_ns) return;
    row.start_ns = clipped(row.start_ns);
    row.end_ns = clipped(row.end_ns);
    if (is_profilers_call(catalog_.text(catalog_.functions[row.function].name)))
      return graph_.profilers_calls.push_back(row);
    steps_[row.id] = add_step(catalog_.functions[row.function].role, static_cast<Index>(graph_.calls.size()),
                              {row.start_ns, row.end_ns}, row.process, row.thread);
    graph_.calls.push_back(row);
  }

  // `traffic` is a Direction, or else this.
  static constexpr int kRuns = -1;

  Index lane_of(DeviceId device, int traffic, CuId cu) {
    const auto [at, added] =
        lanes_.try_emplace({device, traffic, cu}, static_cast<Index>(program_.lanes.size()));
    const Sharing sharing = traffic == kRuns                              ? Sharing::cus
                            : traffic == static_cast<int>(Direction::d2d) ? Sharing::none
                                                                          : Sharing::link;
    if (added)
      program_.lanes.push_back(
          {device, cu, cu == CuId::none ? TextId::none : catalog_.compute_units[cu].kernel, sharing});
    return at->second;
  }

  Index pool_of(const Run& run, Index lane) {
    const auto [at, added] =
        pools_.try_emplace({run.allowed_cus, run.allowed_cus == CuSetId::none ? lane : 0},
                           static_cast<Index>(program_.pools.size()));
    if (!added) return at->second;
    std::vector<Index> pool;
    if (run.allowed_cus != CuSetId::none) {
      for (const CuId cu : catalog_.cus_in(run.allowed_cus)) pool.push_back(lane_of(run.device, kRuns, cu));
    }
    program_.pools.push_back(pool.empty() ? std::vector{lane} : pool);
    return at->second;
  }

  void read_tasks() {
    for (const ComputeUnit& unit : catalog_.compute_units) lane_of(unit.device, kRuns, unit.id);
    std::map<std::pair<DeviceId, CuId>, int64_t> unseen_majority;
    for (const Run& run : graph_.runs) unseen_majority[{run.device, run.cu}] += end_unseen(run) ? 1 : -1;
    for (Index transfer = 0, run = 0; transfer < graph_.transfers.size() || run < graph_.runs.size();) {
      Task task;
      if (run == graph_.runs.size() ||
          (transfer < graph_.transfers.size() && graph_.transfers[transfer].id < graph_.runs[run].id)) {
        const Transfer& row = graph_.transfers[task.row = transfer++];
        task.kind = kind_of(row);
        task.bytes = std::clamp<int64_t>(row.bytes, 0, int64_t{1} << 42);
        // A cache sync is the calling thread's own work, and a stream's time is not all its own.
        if (row.kind == TransferKind::dma)
          task.lane = lane_of(row.device, static_cast<int>(row.direction), CuId::none);
      } else {
        const Run& row = graph_.runs[task.row = run++];
        task.kind = TaskKind::run;
        if (!end_unseen(row) || unseen_majority[{row.device, row.cu}] <= 0)
          task.pool = pool_of(row, task.lane = lane_of(row.device, kRuns, row.cu));
      }
      add_task(std::move(task));
    }
  }

  void add_task(Task task) {
    const Operation& row = graph_.operation(task);
    const auto index = static_cast<Index>(program_.tasks.size());
    if (const auto call = steps_.find(row.call); call != steps_.end()) {
      task.step = call->second;
    } else {
      const Ns asked_ns = known(row.queued_ns) ? std::min(row.queued_ns, row.start_ns) : row.start_ns;
      task.step = add_step(task.kind == TaskKind::run ? CallRole::start : CallRole::enqueue, kNoIndex,
                           {asked_ns, asked_ns}, row.process, row.thread);
      ++graph_.tasks_without_call;
    }
    Step& step = program_.steps[task.step];
    step.issues.push_back(index);
    if (step.role == CallRole::transfer && task.kind != TaskKind::run) step.awaits.push_back(index);
    const bool unseen = task.kind == TaskKind::run && task.lane == kNoIndex;
    graph_.recorded.tasks.push_back(
        {kUnknown, {row.start_ns, unseen ? row.start_ns : row.end_ns}, task.lane});
    tasks_[row.id] = index;
    program_.tasks.push_back(std::move(task));
  }

  void read_dependencies() {
    each<Dependency>([&](const Dependency& row) {
      const auto before = tasks_.find(row.before);
      const auto after = tasks_.find(row.after);
      if (before != tasks_.end() && after != tasks_.end()) {
        Task& task = program_.tasks[after->second];
        if (before->second >= after->second) return;
        (row.kind == DependencyKind::queue ? task.after_in_queue : task.after).push_back(before->second);
      } else if (const auto step = steps_.find(row.after); before != tasks_.end() && step != steps_.end()) {
        std::vector<Index>& awaits = program_.steps[step->second].awaits;
        const bool repeated = program_.tasks[before->second].step == step->second && !awaits.empty();
        if (!repeated) awaits.push_back(before->second);
      } else if (const auto gate = steps_.find(row.before); after != tasks_.end() && gate != steps_.end()) {
        program_.tasks[after->second].gate = gate->second;
      }
    });
  }

  // A poll that saw nothing, or a wait that timed out, is the first part of the wait that follows it.
  bool is_fruitless(Index earlier, Index later) const {
    const Step& first = program_.steps[earlier];
    const Step& second = program_.steps[later];
    if (!waits(first.role) || !waits(second.role) || !first.awaits.empty() || !first.issues.empty())
      return false;
    const Call& a = graph_.calls[first.row];
    const Call& b = graph_.calls[second.row];
    return first.role == CallRole::poll ||
           (a.site != SiteId::none && a.site == b.site && a.function == b.function);
  }

  // A call made inside another, from a callback, goes on a thread of its own.
  void arrange_threads() {
    std::vector<Interval>& times = graph_.recorded.steps;
    std::vector<Index> order(times.size());
    for (Index at = 0; at < order.size(); ++at) order[at] = at;
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return times[a].start_ns < times[b].start_ns; });
    std::map<std::pair<ProcessId, ThreadId>, std::vector<Index>> levels;
    for (const Index at : order) {
      std::vector<Index>& threads = levels[callers_[at]];
      auto free = std::find_if(threads.begin(), threads.end(), [&](Index thread) {
        return times[program_.threads[thread].back()].end_ns <= times[at].start_ns;
      });
      if (free == threads.end()) {
        free = threads.insert(free, static_cast<Index>(program_.threads.size()));
        program_.threads.emplace_back();
      }
      std::vector<Index>& thread = program_.threads[program_.steps[at].thread = *free];
      if (!thread.empty() && is_fruitless(thread.back(), at)) {
        times[at].start_ns = times[thread.back()].start_ns;
        thread.pop_back();
      }
      thread.push_back(at);
    }
  }

  void read_buffer(BufferId id) {
    for (int depth = 0; id != BufferId::none && depth < kDeepestSubBuffer; ++depth) {
      if (graph_.buffers.count(id) == 0) {
        // Ids are dense and mostly used in order, so one query serves many.
        Cursor<Buffer> cursor =
            trace_.rows_between<Buffer>(number(id), number(id) + std::min(63U, UINT32_MAX - number(id)));
        while (const Buffer* row = cursor.next()) graph_.buffers.emplace(row->id, *row);
      }
      const auto found = graph_.buffers.find(id);
      id = found == graph_.buffers.end() ? BufferId::none : found->second.parent;
    }
  }

  const TraceReader& trace_;
  const Catalog& catalog_;
  const Selection& selection_;
  IdRange ids_;
  Interval kept_ = {INT64_MIN, INT64_MAX};
  Graph& graph_;
  Program& program_;
  std::set<EventId> asking_;
  std::unordered_map<EventId, Index> steps_;
  std::unordered_map<EventId, Index> tasks_;
  std::vector<std::pair<ProcessId, ThreadId>> callers_;  // by step
  std::map<std::tuple<DeviceId, int, CuId>, Index> lanes_;
  std::map<std::pair<CuSetId, Index>, Index> pools_;
};

}  // namespace

Graph read_graph(const TraceReader& trace, const Selection& selection, IdRange ids) {
  Graph graph;
  GraphReader(trace, selection, ids, graph).read();
  infer_dependencies(trace.catalog(), graph);
  return graph;
}

}  // namespace xferprof
