// The part of Commands that pairs OpenCL's commands with what XRT did for them.
#include <tuple>

#include "core/ingest/commands.h"

namespace xferprof::ingest {
namespace {

// Commands take effect in about the order of their enqueueing, so the one wanted is among the oldest.
constexpr size_t kMostCandidates = 64;

bool is_ready(const CommandState& command, int depth = 0) {
  constexpr int kDeepest = 8;
  return std::all_of(command.before.begin(), command.before.end(), [&](const auto& entry) {
    const CommandState& earlier = *entry.first;
    return earlier.ended || earlier.resolved ||
           (!earlier.has_event && known(earlier.enqueued_ns) && depth < kDeepest &&
            is_ready(earlier, depth + 1));
  });
}

bool overlaps(const BufferState& a, const BufferState& b) {
  const auto end_of = [](const BufferState& buffer) {
    return buffer.root_offset_bytes + std::max<int64_t>(buffer.row.bytes, 1);
  };
  return a.root_offset_bytes < end_of(b) && b.root_offset_bytes < end_of(a);
}

// Why XRT might make a sync for one of a command's buffers, from the weakest reason to the strongest.
enum class Reason {
  none,
  asked_again,   // the command asks for it, but has had such a sync
  through_host,  // a copy or a fill, which XRT may carry out in the host's memory
  argument,      // a kernel is about to start, and needs the buffer on the device
  asked,
};

Reason reason_for(const CommandState& command, const CommandState::Part& part, Direction direction) {
  if (!part.direction) {
    const bool needed = direction == Direction::h2d && !command.kernel_started && !part.matched;
    return needed ? Reason::argument : Reason::none;
  }
  if (part.direction != direction) return Reason::through_host;
  return part.matched ? Reason::asked_again : Reason::asked;
}

// How well a command explains a sync. One that can begin beats any that cannot; then the reason decides, and
// last whether it names this very buffer and not a relative.
using Likelihood = std::tuple<bool, Reason, bool>;

}  // namespace

BufferPointer Commands::owner_for(int64_t bytes, const BufferState* parent,
                                  int64_t parent_offset_bytes) const {
  const auto fits = [&](const BufferPointer& buffer) {
    return buffer != nullptr && !buffer->backed && buffer->row.bytes == bytes &&
           buffer->parent.get() == parent &&
           (parent == nullptr || buffer->root_offset_bytes == parent_offset_bytes);
  };
  // XRT places a buffer as its command is enqueued or, failing that, as the command becomes ready.
  for (const bool only_ready : {true, false}) {
    size_t tried = 0;
    for (auto entry = open_.rbegin(); entry != open_.rend() && tried < kMostCandidates; ++entry, ++tried) {
      const CommandState& command = *entry->second;
      if (only_ready && known(command.enqueued_ns) && !is_ready(command)) continue;
      for (const CommandState::Part& part : command.parts) {
        if (fits(part.buffer->parent)) return part.buffer->parent;
        if (fits(part.buffer)) return part.buffer;
      }
    }
  }
  return nullptr;
}

void Commands::take_over(Operation& operation, CommandState& command) {
  operation.api = command.base.api;
  operation.call = command.base.call;
  operation.thread = command.base.thread;
  operation.queue = command.base.queue;
  operation.queued_ns = std::min(command.base.queued_ns, operation.submit_ns);
  command.ids.push_back(operation.id);
}

void Commands::adopt(Transfer& transfer, BufferState& buffer) {
  transfer.api = Api::opencl;
  transfer.implicit = true;
  const auto candidates = open_by_allocation_.find(&buffer.root());
  if (candidates == open_by_allocation_.end()) return;
  CommandState* best = nullptr;
  CommandState::Part* best_part = nullptr;
  Likelihood best_likelihood{false, Reason::none, false};
  std::deque<CommandPointer>& commands = candidates->second;
  for (size_t i = 0; i < std::min(commands.size(), kMostCandidates);) {
    // It was refused, or has ended behind one that has not. Left here, such commands would crowd out the
    // rest.
    if (commands[i]->parts.empty()) {
      commands.erase(commands.begin() + static_cast<ptrdiff_t>(i));
      continue;
    }
    CommandState& command = *commands[i++];
    for (CommandState::Part& part : command.parts) {
      if (&part.buffer->root() != &buffer.root() || !overlaps(*part.buffer, buffer)) continue;
      const Reason reason = reason_for(command, part, transfer.direction);
      if (reason == Reason::none) continue;
      const Likelihood likelihood{is_ready(command), reason, part.buffer.get() == &buffer};
      if (likelihood <= best_likelihood) continue;
      best_likelihood = likelihood;
      best = &command;
      best_part = &part;
    }
  }
  if (best == nullptr) return;
  best_part->matched = true;
  transfer.implicit = best_part->direction != transfer.direction;
  take_over(transfer, *best);
}

void Commands::adopt(Run& run, Op op) {
  run.api = Api::opencl;
  CommandState* command = find(op);
  if (command == nullptr) return;
  // So far its rows are the syncs that XRT made for it.
  if (!std::exchange(command->kernel_started, true))
    for (const EventId sync : command->ids)
      context_.writer.add(Dependency{sync, run.id, DependencyKind::event});
  take_over(run, *command);
}

std::vector<Transfer> Commands::transfers_never_begun(const CommandState& command) {
  std::vector<Transfer> transfers;
  for (const CommandState::AskedTransfer& asked : command.asked_transfers) {
    const bool begun = std::any_of(command.parts.begin(), command.parts.end(), [&](const auto& part) {
      return part.matched && (part.buffer == asked.buffer || part.buffer == asked.source);
    });
    if (begun) continue;
    Transfer& transfer = transfers.emplace_back(Transfer{command.base});
    transfer.direction = asked.direction;
    operations_.describe(transfer, asked.buffer.get(), asked.offset_bytes, asked.bytes, asked.source.get());
  }
  return transfers;
}

void Commands::add_rows_never_begun(CommandState& command) {
  if (command.resolved) return;  // something saw it end, so XRT found nothing to do for it
  for (Transfer& transfer : transfers_never_begun(command)) {
    transfer.id = command.ids.emplace_back(context_.writer.new_event_id());
    command.transfers.push_back(transfer);
  }
  if (!command.asked_kernel || command.kernel_started) return;
  Run& run = command.runs.emplace_back(Run{command.base});
  run.id = command.ids.emplace_back(context_.writer.new_event_id());
  run.kernel = *command.asked_kernel;
}

// When a migration throws, as for a buffer that is not on the device, XRT calls it complete and then aborts,
// or refuses every later command. If it accepts one, the sync was made and we have only failed to pair it.
void Commands::doubt_migration(const CommandState& command) {
  if (!command.is_migration) return;
  for (const Transfer& transfer : transfers_never_begun(command)) {
    doubted_migrations_.push_back(transfer);
    doubted_ns_ = command.end_ns;
  }
}

void Commands::write_doubted_migrations() {
  for (Transfer& transfer : doubted_migrations_) {
    transfer.id = context_.writer.new_event_id();
    transfer.status = Status::unfinished;
    operations_.write(transfer);
  }
}

}  // namespace xferprof::ingest
