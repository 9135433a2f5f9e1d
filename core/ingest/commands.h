// One process's OpenCL commands: their order, their times, and on XRT the syncs and runs that carried them
// out.
#pragma once

#include "core/ingest/clock_fit.h"
#include "core/ingest/operations.h"
#include "core/ingest/overhead.h"

namespace xferprof::ingest {

struct CommandState;
using CommandPointer = std::shared_ptr<CommandState>;

struct QueueState {
  QueueId id;
  DeviceState* device;
  bool in_order;
  bool over_xrt;
  bool profiling_added;
  CommandPointer barrier;            // what every later command waits for
  std::deque<CommandPointer> loose;  // those that no later one of this queue waits for, and no call has
};

struct CommandState {
  // A buffer that it names.
  struct Part {
    BufferPointer buffer;
    std::optional<Direction> direction;  // none for a kernel's argument
    bool matched = false;
  };

  Operation base;  // who asked, and when
  QueueState* queue = nullptr;
  Ns enqueued_ns = kUnknown;
  std::vector<std::pair<CommandPointer, DependencyKind>> before;
  // Its rows; once it is resolved, one without any stands for those that it waited for.
  std::vector<EventId> ids;
  std::vector<EventId>
      ids_by_queue;  // of those that it stands for, the ones that only its queue put before it
  std::vector<Transfer> transfers;
  std::vector<Run> runs;
  std::vector<Part> parts;  // on XRT
  // On XRT its rows are XRT's syncs and runs. What it asked for gets a row only if XRT never began that.
  struct AskedTransfer {
    BufferPointer buffer;
    BufferPointer source;
    Direction direction;
    int64_t offset_bytes;
    int64_t bytes;
  };
  std::vector<AskedTransfer> asked_transfers;
  std::optional<TextId> asked_kernel;
  Ns end_ns = 0;
  bool is_migration = false;
  bool is_buffered = false;
  bool has_event = false;
  bool ended = false;
  bool resolved = false;
  bool covered = false;
  bool kernel_started = false;
};

class Commands {
 public:
  Commands(Context& context, Operations& operations, Overhead& overhead)
      : context_(context), operations_(operations), overhead_(overhead) {}

  void add_queue(const journal::Queue& record, DeviceState& device);
  // `base` has the call, the thread and the time.
  void begin(const journal::Command& record, const Operation& base);
  // Each returns false unless the record is part of a command.
  bool add_transfer(const journal::Transfer& record, const Buffers& buffers);
  bool add_run(const journal::Run& record, TextId kernel, const Buffers& buffers);
  void set_hash(Op op, uint64_t hash);
  void enqueued(const journal::Enqueued& record);
  void completed(const journal::Completed& record);
  void awaited(const journal::Awaited& record, const Call& call);
  void signalled(const journal::Signalled& record, EventId call);
  void finish();

  // On XRT. The cl_mem that a new buffer of XRT's is for; null if none fits.
  BufferPointer owner_for(int64_t bytes, const BufferState* parent, int64_t parent_offset_bytes) const;
  // Makes a sync or a run of XRT's a row of the command that caused it.
  void adopt(Transfer& transfer, BufferState& buffer);
  void adopt(Run& run, Op command);

 private:
  CommandState* find(Op op) const;
  void order_in_queue(const CommandPointer& command, uint8_t flags);
  void take_over(Operation& operation, CommandState& command);
  std::vector<Transfer> transfers_never_begun(const CommandState& command);
  void add_rows_never_begun(CommandState& command);
  void doubt_migration(const CommandState& command);
  void write_doubted_migrations();
  void set_times(CommandState& command, const journal::Completed& record);
  void write_rows(CommandState& command);
  void resolve(CommandState& command);
  void write_dependencies(CommandState& command);
  void acknowledge(CommandState& command, const Call& call);

  Context& context_;
  Operations& operations_;
  Overhead& overhead_;
  std::deque<QueueState> queues_;
  std::unordered_map<Key, QueueState*> queue_by_key_;
  std::map<Op, CommandPointer> open_;
  std::unordered_map<Key, CommandPointer> by_event_;
  std::unordered_map<const BufferState*, std::deque<CommandPointer>> open_by_allocation_;  // on XRT
  std::map<const DeviceState*, ClockFit> clocks_;
  // On XRT: migrations that ended without a sync, unless a command has been accepted since.
  std::vector<Transfer> doubted_migrations_;
  Ns doubted_ns_ = 0;
};

}  // namespace xferprof::ingest
