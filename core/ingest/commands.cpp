#include "core/ingest/commands.h"

namespace xferprof::ingest {
namespace {

// A command buffer has one event, and some drivers time only its end. So its steps get equal shares of all
// the time since it was ready, and each may have ended anywhere in that.
void share_out_buffer(CommandState& command, const Operation& times, Ns ready_ns) {
  std::map<EventId, Operation*> steps;
  for (Transfer& transfer : command.transfers) steps[transfer.id] = &transfer;
  for (Run& run : command.runs) steps[run.id] = &run;
  const Ns first_ns = std::min(ready_ns, times.start_ns);
  Ns start_ns = first_ns;
  auto left = static_cast<Ns>(steps.size());
  for (const auto& [id, step] : steps) {
    *step = times;
    step->id = id;
    step->submit_ns = std::min(times.submit_ns, first_ns);
    step->start_ns = start_ns;
    step->start_timing = Timing::inferred;
    if (left == 1) break;
    step->end_ns = start_ns += (times.end_ns - start_ns) / left--;
    step->end_timing = Timing::inferred;
    step->end_error_ns = std::max(step->end_ns - first_ns, times.end_ns - step->end_ns);
  }
}

}  // namespace

CommandState* Commands::find(Op op) const {
  const auto found = open_.find(op);
  return found == open_.end() ? nullptr : found->second.get();
}

void Commands::add_queue(const journal::Queue& record, DeviceState& device) {
  const bool in_order = (record.head.flags & journal::Queue::kInOrder) != 0;
  const QueueId id = context_.catalog.queues.add({{}, device.id, in_order});
  queue_by_key_[record.key] = &queues_.emplace_back(
      QueueState{id, &device, in_order, (record.head.flags & journal::Queue::kOverXrt) != 0,
                 (record.head.flags & journal::Queue::kProfilingAdded) != 0});
}

void Commands::begin(const journal::Command& record, const Operation& base) {
  const auto queue = queue_by_key_.find(record.queue);
  const Op op{record.head.id};
  if (queue == queue_by_key_.end() || find(op) != nullptr) return;
  const auto command = std::make_shared<CommandState>();
  command->base = base;
  command->queue = queue->second;
  command->is_buffered = (record.head.flags & journal::Command::kBuffered) != 0;
  command->is_migration = (record.head.flags & journal::Command::kMigration) != 0;
  command->base.queue = queue->second->id;
  command->base.device = queue->second->device->id;
  const auto* events = reinterpret_cast<const Key*>(&record + 1);
  for (size_t i = 0; i < journal::tail_of(record).size() / sizeof(Key); ++i)
    if (const auto waited = by_event_.find(events[i]); waited != by_event_.end())
      command->before.emplace_back(waited->second, DependencyKind::event);
  order_in_queue(command, record.head.flags);
  open_.emplace_hint(open_.end(), op, command);
}

void Commands::order_in_queue(const CommandPointer& command, uint8_t flags) {
  QueueState& queue = *command->queue;
  if (queue.barrier != nullptr) command->before.emplace_back(queue.barrier, DependencyKind::queue);
  if ((flags & journal::Command::kAfterAll) != 0)
    for (const CommandPointer& earlier : queue.loose)
      if (!earlier->covered && earlier != queue.barrier)
        command->before.emplace_back(earlier, DependencyKind::queue);
  for (const auto& [earlier, kind] : command->before)
    earlier->covered = earlier->covered || earlier->queue == &queue;
  if (queue.in_order || (flags & journal::Command::kBarrier) != 0) queue.barrier = command;
  while (!queue.loose.empty() && queue.loose.front()->covered) queue.loose.pop_front();
  while (!queue.loose.empty() && queue.loose.back()->covered) queue.loose.pop_back();
  queue.loose.push_back(command);
}

bool Commands::add_transfer(const journal::Transfer& record, const Buffers& buffers) {
  const auto entry = open_.find(Op{record.head.id});
  if (entry == open_.end()) return false;
  CommandState& command = *entry->second;
  const BufferPointer& buffer = buffers.find(record.buffer);
  const BufferPointer& source = buffers.find(record.src_buffer);
  const auto direction = code_of(record.direction);
  for (const BufferPointer& named : {buffer, source}) {
    if (named == nullptr) continue;
    if (named->device == nullptr) named->device = command.queue->device;
    if (!command.queue->over_xrt) continue;
    command.parts.push_back({named, direction});
    open_by_allocation_[&named->root()].push_back(entry->second);
  }
  if (record.bytes == 0) return true;
  if (command.queue->over_xrt) {
    command.asked_transfers.push_back(
        {buffer, source, direction, amount_of(record.offset_bytes), amount_of(record.bytes)});
    return true;
  }
  Transfer& transfer = command.transfers.emplace_back(Transfer{command.base});
  transfer.id = command.ids.emplace_back(context_.writer.new_event_id());
  transfer.direction = direction;
  operations_.describe(transfer, buffer.get(), amount_of(record.offset_bytes), amount_of(record.bytes),
                       source.get());
  return true;
}

bool Commands::add_run(const journal::Run& record, TextId kernel, const Buffers& buffers) {
  const auto entry = open_.find(Op{record.head.id});
  if (entry == open_.end()) return false;
  CommandState& command = *entry->second;
  const auto* arguments = reinterpret_cast<const journal::RunArgument*>(&record + 1);
  for (size_t i = 0;
       i < std::min<size_t>(record.arguments, journal::tail_of(record).size() / sizeof *arguments); ++i) {
    const BufferPointer& buffer = buffers.find(arguments[i].buffer);
    if (buffer != nullptr && buffer->device == nullptr) buffer->device = command.queue->device;
    if (buffer == nullptr || !command.queue->over_xrt) continue;
    command.parts.push_back({buffer, std::nullopt});
    open_by_allocation_[&buffer->root()].push_back(entry->second);
  }
  if (command.queue->over_xrt) command.asked_kernel = kernel;
  if (command.queue->over_xrt) return true;
  Run& run = command.runs.emplace_back(Run{command.base});
  run.id = command.ids.emplace_back(context_.writer.new_event_id());
  run.kernel = kernel;
  operations_.pass_arguments(run, record, nullptr, command.queue->device, buffers);
  return true;
}

void Commands::set_hash(Op op, uint64_t hash) {
  if (CommandState* command = find(op); command != nullptr && !command->transfers.empty())
    command->transfers.back().hash = static_cast<int64_t>(hash >> 1);
}

void Commands::enqueued(const journal::Enqueued& record) {
  const Op op{record.head.id};
  if (op == Op::none) {
    (by_event_[record.event] = std::make_shared<CommandState>())->has_event = true;
    return;
  }
  const auto entry = open_.find(op);
  if (entry == open_.end()) return;
  CommandState& command = *entry->second;
  command.enqueued_ns = std::max(command.base.queued_ns, context_.time_of(record.head.time_ns));
  command.has_event = record.event != Key::none;
  if (command.has_event) {
    by_event_[record.event] = entry->second;
    if (command.base.queued_ns > doubted_ns_) doubted_migrations_.clear();
    if (command.queue->over_xrt) return;
    Overhead::Commands& counts = overhead_.timed_by_driver[command.base.device];
    ++counts.all;
    counts.with_profiling_added += command.queue->profiling_added;
    counts.with_event_added += (record.head.flags & journal::Enqueued::kOwnEvent) != 0;
    return;
  }
  // Without an event it ends with what it waits for. One that was refused did nothing, and has its call's
  // result.
  command.parts.clear();
  for (Transfer& transfer : command.transfers) transfer.status = Status::error;
  for (Run& run : command.runs) run.status = Status::error;
  write_rows(command);
  command.ids.clear();
  open_.erase(entry);
}

void Commands::set_times(CommandState& command, const journal::Completed& record) {
  Operation times = command.base;
  const Ns seen_ns = std::max(context_.time_of(record.head.time_ns), times.queued_ns);
  const DeviceTimes device_times{record.queued_ns, record.submit_ns, record.start_ns, record.end_ns};
  times.status = (record.head.flags & journal::Completed::kFailed) != 0 ? Status::error : Status::ok;
  Ns ready_ns = times.queued_ns;
  for (const auto& [earlier, kind] : command.before) ready_ns = std::max(ready_ns, earlier->end_ns);
  ready_ns = std::min(ready_ns, seen_ns);
  if (device_times.are_usable()) {
    const Interval call{times.queued_ns, known(command.enqueued_ns) ? command.enqueued_ns : seen_ns};
    const ClockFit::Fitted fitted = clocks_[command.queue->device].fit(device_times, call, seen_ns);
    // The offset may have been corrected since the command that it waited for.
    const Ns shift_ns = std::clamp(ready_ns - fitted.start_ns, Ns{0}, seen_ns - fitted.end_ns);
    times.submit_ns = fitted.submit_ns;
    times.start_ns = fitted.start_ns + shift_ns;
    times.end_ns = fitted.end_ns + shift_ns;
    times.start_timing = times.end_timing = Timing::device;
    times.end_error_ns = 0;
  } else {
    constexpr Ns kNoticeNs = 60'000;
    const bool prompt = (record.head.flags & journal::Completed::kPrompt) != 0;
    times.submit_ns = times.queued_ns;
    times.start_ns = ready_ns;
    times.start_timing = Timing::inferred;
    times.end_error_ns = prompt ? std::min(kNoticeNs, seen_ns - ready_ns) / 2 : seen_ns - ready_ns;
    times.end_ns = prompt ? seen_ns - times.end_error_ns : seen_ns;
    times.end_timing = prompt ? Timing::host : Timing::bound;
    if (times.status == Status::ok && !command.ids.empty() && !command.queue->over_xrt)
      context_.catalog.diagnose(
          Severity::warning, "no_device_times",
          (record.head.flags & journal::Completed::kProfiled) != 0
              ? "OpenCL gave no usable times for these commands, so they have the host's"
              : "these commands' queue was made without profiling before the recording began, so they have "
                "the host's times");
  }
  command.end_ns = times.end_ns;
  if (command.is_buffered) return share_out_buffer(command, times, ready_ns);

  const auto apply = [&](Operation& operation) {
    const EventId id = operation.id;
    operation = times;
    operation.id = id;
  };
  for (Run& run : command.runs) apply(run);
  // The buffers of one migration share its time by their sizes.
  double all_bytes = 0;
  double bytes_so_far = 0;
  for (const Transfer& transfer : command.transfers)
    all_bytes += static_cast<double>(std::max<int64_t>(transfer.bytes, 1));
  const auto boundary_ns = [&] {
    return times.start_ns +
           static_cast<Ns>(static_cast<double>(times.end_ns - times.start_ns) * (bytes_so_far / all_bytes));
  };
  for (Transfer& transfer : command.transfers) {
    apply(transfer);
    if (&transfer != &command.transfers.front()) {
      transfer.start_ns = std::min(boundary_ns(), times.end_ns);
      transfer.start_timing = Timing::inferred;
    }
    bytes_so_far += static_cast<double>(std::max<int64_t>(transfer.bytes, 1));
    if (&transfer != &command.transfers.back()) {
      transfer.end_ns = std::min(boundary_ns(), times.end_ns);
      transfer.end_timing = Timing::inferred;
    }
  }
}

void Commands::write_rows(CommandState& command) {
  for (const Transfer& transfer : command.transfers) operations_.write(transfer);
  for (const Run& run : command.runs) operations_.write(run);
  command.transfers = std::vector<Transfer>();
  command.runs = std::vector<Run>();
  command.parts = std::vector<CommandState::Part>();
  command.asked_transfers = std::vector<CommandState::AskedTransfer>();
}

void Commands::completed(const journal::Completed& record) {
  const auto entry = open_.extract(Op{record.head.id});
  if (entry.empty()) return;
  CommandState& command = *entry.mapped();
  set_times(command, record);
  command.ended = true;
  doubt_migration(command);
  for (const CommandState::Part& part : command.parts) {
    const auto others = open_by_allocation_.find(&part.buffer->root());
    if (others == open_by_allocation_.end()) continue;
    std::deque<CommandPointer>& commands = others->second;
    while (!commands.empty() && (commands.front()->ended || commands.front()->parts.empty()))
      commands.pop_front();
    if (commands.empty()) open_by_allocation_.erase(others);
  }
  write_rows(command);
  resolve(command);
}

void Commands::write_dependencies(CommandState& command) {
  // A barrier behind thousands of commands must not multiply into millions of rows.
  constexpr size_t kMostInherited = 64;
  const bool has_rows = !command.ids.empty();
  std::array<std::vector<EventId>, 2> inherited;  // by events, and by the queue
  // Events come first: of two rows for one pair, the first is kept.
  for (const DependencyKind wanted : {DependencyKind::event, DependencyKind::queue}) {
    for (const auto& [earlier, kind] : command.before) {
      const std::vector<EventId>& by_queue = earlier->ids_by_queue;
      for (const EventId before : earlier->ids) {
        if ((std::binary_search(by_queue.begin(), by_queue.end(), before) ? DependencyKind::queue : kind) !=
            wanted)
          continue;
        for (const EventId own : command.ids) context_.writer.add(Dependency{before, own, wanted});
        if (!has_rows) inherited[wanted == DependencyKind::queue ? 1 : 0].push_back(before);
      }
      if (!command.has_event) command.end_ns = std::max(command.end_ns, earlier->end_ns);
    }
  }
  if (!has_rows) {
    for (std::vector<EventId>& ids : inherited) {
      std::sort(ids.begin(), ids.end());
      ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
      if (ids.size() > kMostInherited) ids.erase(ids.begin(), ids.end() - kMostInherited);
    }
    const auto& [by_event, by_queue] = inherited;
    std::set_union(by_event.begin(), by_event.end(), by_queue.begin(), by_queue.end(),
                   std::back_inserter(command.ids));
    std::set_difference(by_queue.begin(), by_queue.end(), by_event.begin(), by_event.end(),
                        std::back_inserter(command.ids_by_queue));
  }
  command.before = {};
  command.resolved = true;
}

// For a command that has ended, as then have all that it waited for.
void Commands::resolve(CommandState& command) {
  if (command.resolved) return;
  std::vector<std::pair<CommandState*, size_t>> path{{&command, 0}};
  while (!path.empty()) {
    auto& [current, next] = path.back();
    if (next == current->before.size()) {
      write_dependencies(*current);
      path.pop_back();
    } else if (CommandState* earlier = current->before[next++].first.get(); !earlier->resolved) {
      path.emplace_back(earlier, 0);
    }
  }
}

void Commands::acknowledge(CommandState& command, const Call& call) {
  resolve(command);
  command.covered = true;
  for (const EventId id : command.ids)
    if (id != call.id) context_.writer.add(Dependency{id, call.id, DependencyKind::wait});
}

void Commands::awaited(const journal::Awaited& record, const Call& call) {
  if ((record.head.flags & journal::Awaited::kQueue) == 0) {
    if (const auto event = by_event_.find(record.key); event != by_event_.end())
      acknowledge(*event->second, call);
  } else if (const auto queue = queue_by_key_.find(record.key); queue != queue_by_key_.end()) {
    for (auto& loose = queue->second->loose; !loose.empty() && loose.front()->base.queued_ns <= call.start_ns;
         loose.pop_front())
      if (!loose.front()->covered) acknowledge(*loose.front(), call);
  }
}

void Commands::signalled(const journal::Signalled& record, EventId call) {
  const auto event = by_event_.find(record.event);
  if (event == by_event_.end() || event->second->queue != nullptr) return;
  event->second->ended = event->second->resolved = true;
  event->second->end_ns = context_.time_of(record.head.time_ns);
  event->second->ids = {call};
}

void Commands::finish() {
  write_doubted_migrations();
  for (const auto& [op, command] : open_) {
    add_rows_never_begun(*command);
    for (Transfer& transfer : command->transfers) transfer.status = Status::unfinished;
    for (Run& run : command->runs) run.status = Status::unfinished;
    write_rows(*command);
    resolve(*command);
  }
  for (const QueueState& queue : queues_)
    for (const CommandPointer& command : queue.loose) resolve(*command);
}

}  // namespace xferprof::ingest
