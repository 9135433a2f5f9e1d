// The part of ProcessIngest that follows transfers and runs from their asking to their end.
#include "core/ingest/process.h"

namespace xferprof::ingest {

Operation ProcessIngest::asked_by(ThreadState& thread, Ns time_ns) {
  Operation operation{{}, id_, thread.id};
  operation.queued_ns = time_ns;
  if (const OpenCall* call = present_call(thread)) {
    operation.call = call->row.id;
    operation.api = call->api;
    operation.queued_ns = std::min(call->row.start_ns, time_ns);
  }
  return operation;
}

Transfer ProcessIngest::new_transfer(ThreadState& thread, const journal::Transfer& record) {
  const Ns time_ns = context_.time_of(record.head.time_ns);
  Transfer transfer{asked_by(thread, time_ns)};
  transfer.id = context_.writer.new_event_id();
  transfer.submit_ns = transfer.start_ns = time_ns;
  transfer.start_timing = Timing::host;
  transfer.direction = code_of(record.direction);
  if ((record.head.flags & journal::Transfer::kStream) != 0) transfer.kind = TransferKind::stream;
  DeviceState* device = device_of(record.device);
  BufferState* buffer = buffers_.find(record.buffer).get();
  uint64_t offset_bytes = record.offset_bytes;
  if (record.buffer == Key::none && offset_bytes != journal::kNoAddress &&
      (buffer = buffers_.holding(device, offset_bytes).get()) != nullptr)
    offset_bytes -= buffer->address;
  transfer.device = some_device(buffer != nullptr && buffer->device != nullptr ? buffer->device : device).id;
  recording_.operations.describe(transfer, buffer, amount_of(offset_bytes), amount_of(record.bytes),
                                 buffers_.find(record.src_buffer).get());
  if ((record.head.flags & journal::Transfer::kCopy) != 0) transfer.kind = TransferKind::dma;
  if (transfer.call == EventId::none && buffer != nullptr) commands_.adopt(transfer, *buffer);
  return transfer;
}

void ProcessIngest::on(ThreadState& thread, const journal::Sync& record) {
  OpenCall& call = open_call(thread, record.head, record.site);
  const journal::Head head{record.head.type, 0, 0, 0, record.head.time_ns};
  call.transfers.push_back(new_transfer(
      thread, {head, Key::none, record.buffer, Key::none, record.bytes,
               record.buffer != Key::none ? record.offset_bytes : journal::kNoAddress, record.direction}));
}

void ProcessIngest::on(ThreadState& thread, const journal::Transfer& record) {
  const Op op{record.head.id};
  OpenCall* call = present_call(thread);
  if (call != nullptr) call->last_transfer = op;
  if (op == Op::none) {
    if (call != nullptr) call->transfers.push_back(new_transfer(thread, record));
  } else if (!commands_.add_transfer(record, buffers_) && transfers_.count(op) == 0) {
    Transfer& transfer = transfers_[op] = new_transfer(thread, record);
    transfer.status = Status::unfinished;
    unacknowledged_[op] = {transfer.id};
  }
}

void ProcessIngest::on(ThreadState& thread, const journal::Hash& record) {
  OpenCall* call = present_call(thread);
  if (call != nullptr && !call->transfers.empty())
    call->transfers.back().hash = static_cast<int64_t>(record.value >> 1);
  if (call != nullptr) commands_.set_hash(call->last_transfer, record.value);
}

void ProcessIngest::on(ThreadState&, const journal::Moved& record) {
  if (const auto found = transfers_.find(Op{record.head.id}); found != transfers_.end())
    found->second.bytes = amount_of(record.bytes);
}

const CuChoice& ProcessIngest::cus_for(DeviceState& device, const journal::Run& record, TextId kernel) {
  Devices& devices = recording_.devices;
  if ((record.head.flags & journal::Run::kInContext) != 0 && record.cu_mask[0] != 0)
    return devices.choose_context(device, id_, __builtin_ctzll(record.cu_mask[0]), kernel);
  if (device.design->metadata != nullptr && device.design->metadata->for_npu)
    return devices.choose_context(device, id_, std::nullopt, kernel);
  return devices.choose(device, {record.cu_mask[0], record.cu_mask[1]}, record.cu_address, kernel,
                        (record.head.flags & journal::Run::kByRegister) != 0);
}

void ProcessIngest::on(ThreadState& thread, const journal::Run& record) {
  const Op op{record.head.id};
  if (commands_.add_run(record, names_.text(record.kernel), buffers_) || runs_.count(op) != 0) return;
  Operation asked = asked_by(thread, context_.time_of(record.head.time_ns));
  asked.id = context_.writer.new_event_id();
  if ((record.head.flags & journal::Run::kSuspected) == 0) return open_run(record, asked);
  const auto* words = reinterpret_cast<const uint64_t*>(&record);
  suspected_runs_[op] = {asked, {words, words + record.head.words}};
}

void ProcessIngest::open_run(const journal::Run& record, const Operation& asked) {
  const Op op{record.head.id};
  const TextId kernel = names_.text(record.kernel);
  const Ns time_ns = context_.time_of(record.head.time_ns);
  ++recording_.overhead.runs_and_commands;
  DeviceState& device = some_device(device_of(record.device));
  OpenRun& run = runs_.emplace_hint(runs_.end(), op, OpenRun{})->second;
  run.by_register = (record.head.flags & journal::Run::kByRegister) != 0;
  run.allowed = &cus_for(device, record, kernel);
  Run& row = run.row = Run{asked};
  row.device = device.id;
  row.submit_ns = time_ns;
  if ((record.head.flags & journal::Run::kContinuous) != 0) row.kind = RunKind::continuous;
  if (record.iterations != 0) row.iterations = record.iterations;
  submit_run(run);
  row.kernel = run.allowed->kernel;
  if (run.cu == nullptr) {
    context_.catalog.diagnose(
        Severity::warning, "unknown_cu",
        "runs have no CU, and their times include queueing: their xclbin was not seen being loaded");
  }
  if (row.call == EventId::none) {
    commands_.adopt(row, record.command);
  } else {
    unacknowledged_[op] = {row.id};
  }
  recording_.operations.pass_arguments(row, record, run.allowed->buffers, &device, buffers_);
}

void ProcessIngest::on(ThreadState&, const journal::After& record) {
  const auto run = runs_.find(Op{record.head.id});
  const auto before = runs_.find(record.before);
  if (run == runs_.end() || before == runs_.end() || before->second.row.id >= run->second.row.id) return;
  held_back_.emplace(record.before, run->first);
  context_.writer.add(Dependency{before->second.row.id, run->second.row.id, DependencyKind::event});
}

void ProcessIngest::on(ThreadState&, const journal::Busy& record) {
  if (const auto run = runs_.find(Op{record.head.id}); run != runs_.end()) run->second.seen_busy = true;
}

void ProcessIngest::on(ThreadState&, const journal::DriverTimes& record) {
  const auto found = runs_.find(Op{record.head.id});
  if (found == runs_.end()) return;
  OpenRun& run = found->second;
  const Ns running_ns = context_.time_of(record.running_ns);
  const Ns completed_ns = context_.time_of(record.completed_ns);
  if (record.completed_ns == 0 || completed_ns < run.row.submit_ns ||
      record.completed_ns - 1'000'000 > record.head.time_ns) {
    return context_.catalog.diagnose(Severity::info, "no_driver_timestamps",
                                     "the driver gave no timestamps for these runs");
  }
  run.completed_ns = completed_ns;
  if (running_ns <= completed_ns) run.not_before_ns = std::max(run.not_before_ns, running_ns);
}

void ProcessIngest::on(ThreadState& thread, const journal::Done& record) {
  constexpr size_t kStreamsKept = 64;  // until the host has asked how much arrived
  const Op op{record.head.id};
  if (const auto run = suspected_runs_.extract(op); !run.empty())
    open_run(*reinterpret_cast<const journal::Run*>(run.mapped().record.data()), run.mapped().asked);
  SeenEnd seen{context_.time_of(record.last_busy_ns), context_.time_of(record.head.time_ns),
               (record.head.flags & journal::Done::kFailed) != 0,
               (record.head.flags & journal::Done::kUnobserved) != 0};
  const Interval between{std::min(seen.last_busy_ns, seen.seen_ns), seen.seen_ns};
  if ((record.head.flags & journal::Done::kWoken) != 0) {
    recording_.wake_ups.add(between, seen.seen_ns);
    seen.wake_ns = recording_.wake_ups.likely_ns();
  } else if (const auto found = unacknowledged_.find(op); found != unacknowledged_.end()) {
    found->second.ended = between;
  }
  const auto transfer = transfers_.find(op);
  if (transfer == transfers_.end()) {
    thread.ended.emplace_back(op, seen);
    return;
  }
  if (transfer->second.status != Status::unfinished) return;
  set_end(transfer->second, seen);
  ended_streams_.push_back(op);
  if (ended_streams_.size() <= kStreamsKept) return;
  recording_.operations.write(transfers_.extract(ended_streams_.front()).mapped());
  ended_streams_.pop_front();
}

void ProcessIngest::settle(ThreadState& thread) {
  if (thread.ended.empty()) return;
  std::vector<decltype(runs_)::node_type> ended;
  ending_.clear();
  for (auto [op, seen] : thread.ended) {
    auto node = runs_.extract(op);
    if (node.empty()) continue;
    if (const Ns completed_ns = node.mapped().completed_ns; known(completed_ns))
      seen = {completed_ns, completed_ns, seen.failed, false};
    ending_.emplace_back(&ended.emplace_back(std::move(node)).mapped(), seen);
  }
  thread.ended.clear();
  end_runs(ending_);
  for (const auto& node : ended) {
    const Run& row = node.mapped().row;
    for (auto waiting = held_back_.extract(node.key()); !waiting.empty();
         waiting = held_back_.extract(node.key()))
      if (const auto run = runs_.find(waiting.mapped()); run != runs_.end())
        run->second.not_before_ns = std::max(run->second.not_before_ns, row.end_ns);
    recording_.operations.write(row);
  }
}

void ProcessIngest::on(ThreadState& thread, const journal::Waited& record) {
  const auto waited = unacknowledged_.extract(Op{record.head.id});
  const OpenCall* call = present_call(thread);
  if (waited.empty() || call == nullptr || call->row.id == EventId::none) return;
  const auto& [id, ended] = waited.mapped();
  context_.writer.add(Dependency{id, call->row.id, DependencyKind::wait});
  // The watcher found it ended while this call was still asleep.
  const Ns woken_ns = context_.time_of(record.head.time_ns);
  if (!call->is_burst && known(ended.end_ns) && call->row.start_ns <= ended.start_ns &&
      ended.end_ns < woken_ns)
    recording_.wake_ups.add(ended, woken_ns);
}

void ProcessIngest::on(ThreadState& thread, const journal::Command& record) {
  ++recording_.overhead.runs_and_commands;
  commands_.begin(record, asked_by(thread, context_.time_of(record.head.time_ns)));
}

void ProcessIngest::on(ThreadState&, const journal::Enqueued& record) { commands_.enqueued(record); }
void ProcessIngest::on(ThreadState&, const journal::Completed& record) { commands_.completed(record); }

void ProcessIngest::on(ThreadState& thread, const journal::Awaited& record) {
  if (const OpenCall* call = present_call(thread); call != nullptr && call->row.id != EventId::none)
    commands_.awaited(record, call->row);
}

void ProcessIngest::on(ThreadState& thread, const journal::Signalled& record) {
  if (const OpenCall* call = present_call(thread); call != nullptr && call->row.id != EventId::none)
    commands_.signalled(record, call->row.id);
}

void ProcessIngest::finish_work() {
  for (auto& [op, run] : runs_) {
    // Hosts often start a core and never ask after it. That is no hang.
    if (run.by_register && !run.seen_busy && run.row.kind != RunKind::continuous) {
      end_runs({{&run, {run.row.submit_ns, last_ns_, false, true}}});
    } else {
      abandon_run(run);
    }
    recording_.operations.write(run.row);
  }
  for (const auto& [op, transfer] : transfers_) recording_.operations.write(transfer);
}

}  // namespace xferprof::ingest
