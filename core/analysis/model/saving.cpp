#include "core/analysis/model/saving.h"

#include <fmt/core.h>

#include "core/analysis/statistics.h"

namespace xferprof {

class ScheduleWriter::PieceWriter {
 public:
  PieceWriter(const Graph& graph, const Program& program, const Schedule& schedule, ScheduleWriter& all)
      : all_(all),
        graph_(graph),
        program_(program),
        schedule_(schedule),
        writer_(all.writer_),
        catalog_(writer_.catalog()),
        step_ids_(program.steps.size()),
        task_ids_(program.tasks.size()),
        lane_cus_(program.lanes.size()) {
    for (const std::vector<Index>& thread : program.threads)
      order_.insert(order_.end(), thread.begin(), thread.end());
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) {
      return schedule.steps[a].start_ns < schedule.steps[b].start_ns;
    });
  }

  void write() {
    add_cus();
    give_ids(all_.keep_ids_);
    for (const Index step : order_) write_step(step);
    all_.buffers_.insert(graph_.buffers.begin(), graph_.buffers.end());
    for (const Call& call : graph_.calls) {
      if (call.buffer == BufferId::none || all_.buffers_.count(call.buffer) > 0) continue;
      if (const auto buffer = all_.source_.find<Buffer>(call.buffer)) all_.buffers_[buffer->id] = *buffer;
    }
  }

 private:
  static constexpr uint32_t kFirstAddedThread = 10'000'000;

  void add_cus() {
    std::map<std::pair<DeviceId, TextId>, int> counts;
    for (size_t at = 0; at < program_.lanes.size(); ++at) {
      const Lane& lane = program_.lanes[at];
      lane_cus_[at] = lane.cu;
      if (at < graph_.program.lanes.size()) continue;
      const int count = ++counts[{lane.device, lane.kernel}];
      CuId& cu = all_.added_cus_[{lane.device, lane.kernel, count}];
      const TextId name = catalog_.intern(fmt::format("{}_added_{}", catalog_.text(lane.kernel), count));
      if (cu == CuId::none) cu = catalog_.compute_units.add({{}, lane.device, {}, lane.kernel, name});
      lane_cus_[at] = cu;
    }
  }

  void give_ids(bool keep_ids) {
    for (const Index at : order_) {
      const Step& step = program_.steps[at];
      if (step.row != kNoIndex) {
        const Call& call = graph_.calls[step.row];
        step_ids_[at] = keep_ids ? call.id : writer_.new_event_id();
        all_.call_ids_.try_emplace(call.id, step_ids_[at]);
        all_.instants_.try_emplace(call.start_ns, schedule_.steps[at].start_ns);
        all_.instants_.try_emplace(call.end_ns, schedule_.steps[at].end_ns);
      } else if (!keep_ids && step.role == CallRole::wait) {
        step_ids_[at] = writer_.new_event_id();
      }
      for (const Index task : step.issues)
        task_ids_[task] = keep_ids ? graph_.operation(program_.tasks[task]).id : writer_.new_event_id();
    }
  }

  void write_step(Index at) {
    const Step& step = program_.steps[at];
    if (step_ids_[at] != EventId::none) {
      Call call;
      if (step.row != kNoIndex) {
        call = graph_.calls[step.row];
        const Function function = catalog_.functions[call.function];
        if (function.role != step.role)
          call.function =
              catalog_.intern_function(std::string(catalog_.text(function.name)), function.api, step.role);
      } else {
        call.process = callers_[step.thread].process;
        call.thread = callers_[step.thread].thread;
        call.function = catalog_.intern_function("wait", Api::unknown, CallRole::wait);
      }
      // The threads that a change adds get numbers that no system gives.
      if (step.core != kNoIndex) call.thread = static_cast<ThreadId>(kFirstAddedThread + step.thread);
      callers_[step.thread] = call;
      call.id = step_ids_[at];
      call.start_ns = schedule_.steps[at].start_ns;
      call.end_ns = schedule_.steps[at].end_ns;
      writer_.add(call);
      depend(step.awaits, call.id, DependencyKind::wait);
    }
    for (const Index task : step.issues) write_task(task);
  }

  void depend(const std::vector<Index>& tasks, EventId after, DependencyKind kind) {
    for (const Index task : tasks) {
      if (task_ids_[task] != EventId::none) writer_.add(Dependency{task_ids_[task], after, kind});
    }
  }

  template <class Row>
  Row retimed(Row row, Index at) const {
    const Schedule::TaskTime& time = schedule_.tasks[at];
    const Index step = program_.tasks[at].step;
    row.id = task_ids_[at];
    row.call = step_ids_[step];
    if (program_.steps[step].core != kNoIndex)
      row.thread = static_cast<ThreadId>(kFirstAddedThread + program_.steps[step].thread);
    row.queued_ns = schedule_.steps[step].start_ns;
    row.submit_ns = time.issued_ns;
    row.start_ns = time.served.start_ns;
    row.end_ns = time.served.end_ns;
    row.end_error_ns = 0;
    row.start_timing = row.end_timing = Timing::inferred;
    return row;
  }

  void write_task(Index at) {
    const Task& task = program_.tasks[at];
    depend(task.after, task_ids_[at], DependencyKind::event);
    depend(task.after_in_queue, task_ids_[at], DependencyKind::queue);
    if (task.kind != TaskKind::run) {
      Transfer row = retimed(graph_.transfers[task.row], at);
      if (row.bytes != task.bytes) row.hash = kUnknown;
      if (known(row.bytes)) row.bytes = task.bytes;
      if (known(row.offset_bytes)) add_capped(row.offset_bytes, task.shift_bytes);
      return writer_.add(row);
    }
    const EventId recorded_id = graph_.runs[task.row].id;
    Run row = retimed(graph_.runs[task.row], at);
    row.cycles = kUnknown;  // only what was counted has any
    if (task.pool == kNoIndex) {
      row.end_timing = Timing::bound;
    } else if (program_.choose_cus) {
      row.cu = lane_cus_[schedule_.tasks[at].lane];
      row.cu_source = row.cu == CuId::none ? CuSource::unknown : CuSource::inferred;
      row.allowed_cus = cu_set_of(task.pool);
    }
    writer_.add(row);
    auto arg = std::partition_point(graph_.run_args.begin(), graph_.run_args.end(),
                                    [&](const RunArg& each) { return each.run < recorded_id; });
    for (; arg != graph_.run_args.end() && arg->run == recorded_id; ++arg) {
      writer_.add(RunArg{row.id, arg->parameter, arg->buffer, arg->offset_bytes, arg->bytes});
    }
  }

  CuSetId cu_set_of(Index pool) {
    const auto [at, added] = cu_sets_.try_emplace(pool);
    std::vector<CuId> cus;
    for (size_t member = 0; added && member < program_.pools[pool].size(); ++member) {
      if (const CuId cu = lane_cus_[program_.pools[pool][member]]; cu != CuId::none) cus.push_back(cu);
    }
    if (!cus.empty()) at->second = catalog_.intern_cu_set(cus);
    return at->second;
  }

  ScheduleWriter& all_;
  const Graph& graph_;
  const Program& program_;
  const Schedule& schedule_;
  TraceWriter& writer_;
  Catalog& catalog_;
  std::vector<Index> order_;
  std::vector<EventId> step_ids_;
  std::vector<EventId> task_ids_;
  std::vector<CuId> lane_cus_;
  std::map<Index, Call> callers_;  // by thread
  std::map<Index, CuSetId> cu_sets_;
};

ScheduleWriter::ScheduleWriter(const TraceReader& source, bool keep_ids, TraceWriter& writer)
    : source_(source), keep_ids_(keep_ids), writer_(writer) {
  Catalog& catalog = writer.catalog();
  const std::map<std::string, std::string> own_info = catalog.info;
  catalog = source.catalog();
  for (const char* key : {"overhead_ns", "call_overhead_ns", "operation_overhead_ns",
                          "collection_overhead_ns", "first_use_overhead_ns", "recording_id", "clock_zero_ns"})
    catalog.info.erase(key);
  for (const auto& [key, value] : own_info) catalog.info[key] = value;
}

void ScheduleWriter::add(const Graph& graph, const Program& program, Schedule schedule, Ns shift_ns) {
  const auto shift = [&](auto&... times_ns) { ((times_ns += known(times_ns) ? shift_ns : 0), ...); };
  for (Interval& time : schedule.steps) shift(time.start_ns, time.end_ns);
  for (Schedule::TaskTime& time : schedule.tasks)
    shift(time.issued_ns, time.served.start_ns, time.served.end_ns);
  PieceWriter(graph, program, schedule, *this).write();
}

void ScheduleWriter::finish() {
  for (auto& [id, buffer] : buffers_) {
    buffer.call = call_ids_[buffer.call];
    buffer.alloc_ns = moved(buffer.alloc_ns);
    buffer.free_ns = moved(buffer.free_ns);
    writer_.add(buffer);
  }
  for (XclbinLoad& load : writer_.catalog().xclbin_loads)
    load = {load.device, load.xclbin_uuid, load.path, moved(load.start_ns), moved(load.end_ns)};
  // A rewrite tears the user's regions apart; the unchanged order keeps them.
  if (!keep_ids_ || instants_.empty()) return;
  const Selection replayed = {{{instants_.begin()->first, instants_.rbegin()->first + 1}}};
  source_.for_each<Range>(replayed, Order::stored, [&](Range range) {
    range.start_ns = moved(range.start_ns);
    if (known(range.end_ns)) range.end_ns = std::max(range.start_ns, moved(range.end_ns));
    writer_.add(range);
  });
}

Ns ScheduleWriter::moved(Ns time_ns) const {
  if (!known(time_ns) || instants_.empty()) return kUnknown;
  const auto next = instants_.lower_bound(time_ns);
  if (next == instants_.begin()) return std::max<Ns>(0, next->second - (next->first - time_ns));
  const auto [before_ns, to_ns] = *std::prev(next);
  if (next == instants_.end()) return to_ns;
  return to_ns + capped(ratio(time_ns - before_ns, next->first - before_ns) *
                        static_cast<double>(std::max<Ns>(0, next->second - to_ns)));
}

}  // namespace xferprof
