#include "core/analysis/replay/graph.h"

#include <fmt/core.h>

#include <tuple>
#include <unordered_map>

#include "core/analysis/measure/activity.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

struct IdRange {
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
};

uint32_t as_id(int64_t value) { return static_cast<uint32_t>(std::clamp<int64_t>(value, 0, UINT32_MAX)); }

// The private tables, because a stranger's trace may have redefined the views.
IdRange selected_ids(const TraceReader& trace, const Selection& selection) {
  IdRange ids;
  if (selection.whole()) {
    for (const char* table : {"_transfers", "_runs", "_calls"}) {
      ids = {1, std::max(ids.last,
                         as_id(trace.database().scalar(fmt::format("select max(id) from {}", table))))};
    }
    return ids;
  }
  // In SQL, since decoding every selected row would cost as much as measuring them did.
  const Interval hull = selection.hull();
  for (const char* table : {"_transfers", "_runs"}) {
    Statement extremes(trace.database(),
                       fmt::format("select min(min(id, coalesce(call, id))), max(id) from {} where at_ns < "
                                   "{} and at_ns + end_dt > {} and {} in (0, device)",
                                   table, hull.end_ns, hull.start_ns, number(selection.device)));
    if (!extremes.step() || extremes.is_null(0)) continue;
    ids = {std::min(ids.first, as_id(extremes.integer(0))), std::max(ids.last, as_id(extremes.integer(1)))};
  }
  return ids;
}

TaskKind kind_of(const Transfer& transfer) {
  if (transfer.kind == TransferKind::cache) return TaskKind::cache;
  if (transfer.kind == TransferKind::stream) return TaskKind::stream;
  if (transfer.direction == Direction::d2d) return TaskKind::copy;
  return transfer.direction == Direction::h2d ? TaskKind::upload : TaskKind::download;
}

bool is_waiting(CallRole role) { return role == CallRole::wait || role == CallRole::poll; }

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
    read_steps();
    read_tasks();
    read_dependencies();
    infer_waits();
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

  void read_steps() {
    each<Call>([&](const Call& row) {
      if (row.function == FunctionId::none || !known(row.start_ns) || row.end_ns < row.start_ns) return;
      if (catalog_.text(catalog_.functions[row.function].name) == kSimulatorClockCall)
        return graph_.profilers_calls.push_back(row);
      steps_[row.id] =
          add_step(catalog_.functions[row.function].role, static_cast<Index>(graph_.calls.size()),
                   {row.start_ns, row.end_ns}, row.process, row.thread);
      graph_.calls.push_back(row);
    });
  }

  Index lane_of(DeviceId device, int traffic, CuId cu) {
    const auto [at, added] =
        lanes_.try_emplace({device, traffic, cu}, static_cast<Index>(program_.lanes.size()));
    if (added)
      program_.lanes.push_back(
          {device, cu, cu == CuId::none ? TextId::none : catalog_.compute_units[cu].kernel});
    return at->second;
  }

  Index pool_of(const Run& run, Index lane) {
    const auto [at, added] =
        pools_.try_emplace({run.allowed_cus, run.allowed_cus == CuSetId::none ? lane : 0},
                           static_cast<Index>(program_.pools.size()));
    if (!added) return at->second;
    std::vector<Index> pool;
    if (run.allowed_cus != CuSetId::none) {
      for (const CuId cu : catalog_.cus_in(run.allowed_cus)) pool.push_back(lane_of(run.device, -1, cu));
    }
    program_.pools.push_back(pool.empty() ? std::vector{lane} : pool);
    return at->second;
  }

  void read_tasks() {
    const auto wanted = [&](const Operation& row) {
      return finished(row) && row.device != DeviceId::none && selection_.has(row.device);
    };
    each<Transfer>([&](const Transfer& row) {
      if (wanted(row)) graph_.transfers.push_back(row);
    });
    each<Run>([&](const Run& row) {
      if (wanted(row) && row.kind != RunKind::continuous) graph_.runs.push_back(row);
    });
    for (const ComputeUnit& unit : catalog_.compute_units) lane_of(unit.device, -1, unit.id);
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
          task.pool = pool_of(row, task.lane = lane_of(row.device, -1, row.cu));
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

  // Imported traces do not say what a wait was for: take the last operation that ended during it.
  void infer_waits() {
    std::vector<bool> awaited(program_.tasks.size());
    for (const Step& step : program_.steps) {
      for (const Index task : step.awaits) awaited[task] = true;
    }
    std::map<std::pair<ProcessId, Ns>, Index> ends;
    for (Index task = 0; task < awaited.size(); ++task) {
      if (!awaited[task])
        ends[{graph_.operation(program_.tasks[task]).process, graph_.recorded.tasks[task].served.end_ns}] =
            task;
    }
    for (Index at = 0; at < program_.steps.size(); ++at) {
      Step& step = program_.steps[at];
      if (step.role != CallRole::wait || !step.awaits.empty()) continue;
      const Interval time = graph_.recorded.steps[at];
      auto last = ends.upper_bound({callers_[at].first, time.end_ns});
      if (last == ends.begin() || (--last)->first < std::pair(callers_[at].first, time.start_ns)) continue;
      if (graph_.recorded.steps[program_.tasks[last->second].step].end_ns <= time.start_ns)
        step.awaits.push_back(last->second);
    }
  }

  // A poll that saw nothing, or a wait that timed out, is the first part of the wait that follows it.
  bool is_fruitless(Index earlier, Index later) const {
    const Step& first = program_.steps[earlier];
    const Step& second = program_.steps[later];
    if (!is_waiting(first.role) || !is_waiting(second.role) || !first.awaits.empty() || !first.issues.empty())
      return false;
    const Call& a = graph_.calls[first.row];
    const Call& b = graph_.calls[second.row];
    return first.role == CallRole::poll || (a.site == b.site && a.function == b.function);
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
  Graph& graph_;
  Program& program_;
  std::unordered_map<EventId, Index> steps_;
  std::unordered_map<EventId, Index> tasks_;
  std::vector<std::pair<ProcessId, ThreadId>> callers_;  // by step
  std::map<std::tuple<DeviceId, int, CuId>, Index> lanes_;
  std::map<std::pair<CuSetId, Index>, Index> pools_;
};

}  // namespace

Graph read_graph(const TraceReader& trace, const Selection& selection, uint32_t most_events) {
  Graph graph;
  IdRange ids = selected_ids(trace, selection);
  if (ids.first > ids.last) return graph;
  if (ids.last - ids.first >= most_events) {
    graph.sampled = true;
    ids.first += (ids.last - ids.first - most_events) / 2;
    ids.last = ids.first + most_events;
  }
  GraphReader(trace, selection, ids, graph).read();
  trace_data_flow(trace.catalog(), graph);
  calibrate(graph);
  return graph;
}

}  // namespace xferprof
