#include "core/ingest/process.h"

namespace xferprof::ingest {

ProcessIngest::ProcessIngest(Recording& recording, const std::string& names_path)
    : recording_(recording),
      context_(recording.context),
      names_(context_.catalog, recording.lines, recording.aliases, names_path),
      buffers_(context_, recording.devices, recording.parameters),
      commands_(context_, recording.operations, recording.overhead) {
  Process row{{}, context_.host, context_.catalog.intern(names_.command())};
  if (const auto& process = names_.process()) {
    row.pid = process->head.id;
    if (process->rank >= 0) row.rank = process->rank;
  }
  id_ = context_.catalog.processes.add(row);
}

template <class Record>
void ProcessIngest::dispatch(ThreadState& thread, const journal::Head& head) {
  if (const auto* record = journal::record_as<Record>(head)) on(thread, *record);
}

void ProcessIngest::handle(ThreadState& thread, const journal::Head& head) {
  last_ns_ = std::max(last_ns_, context_.time_of(head.time_ns));
  ++recording_.overhead.records;
#define XFERPROF_CASE(Record)  \
  case journal::Record::kType: \
    return dispatch<journal::Record>(thread, head)
  switch (head.type) {
    XFERPROF_CASE(Thread);
    XFERPROF_CASE(Exit);
    XFERPROF_CASE(CallBegin);
    XFERPROF_CASE(CallEnd);
    XFERPROF_CASE(CallDetail);
    XFERPROF_CASE(Burst);
    XFERPROF_CASE(RangeBegin);
    XFERPROF_CASE(RangeEnd);
    XFERPROF_CASE(Mark);
    XFERPROF_CASE(Pause);
    XFERPROF_CASE(Note);
    XFERPROF_CASE(Garbage);
    XFERPROF_CASE(Device);
    XFERPROF_CASE(Xclbin);
    XFERPROF_CASE(KernelCus);
    XFERPROF_CASE(HardwareContext);
    XFERPROF_CASE(KernelArgument);
    XFERPROF_CASE(Buffer);
    XFERPROF_CASE(BufferName);
    XFERPROF_CASE(Free);
    XFERPROF_CASE(SimulatedTime);
    XFERPROF_CASE(Queue);
    XFERPROF_CASE(Sync);
    XFERPROF_CASE(Transfer);
    XFERPROF_CASE(Hash);
    XFERPROF_CASE(Hashing);
    XFERPROF_CASE(Collecting);
    XFERPROF_CASE(Moved);
    XFERPROF_CASE(Run);
    XFERPROF_CASE(After);
    XFERPROF_CASE(Busy);
    XFERPROF_CASE(DriverTimes);
    XFERPROF_CASE(Done);
    XFERPROF_CASE(Waited);
    XFERPROF_CASE(Command);
    XFERPROF_CASE(Enqueued);
    XFERPROF_CASE(Completed);
    XFERPROF_CASE(Awaited);
    XFERPROF_CASE(Signalled);
    default:
      return;
  }
#undef XFERPROF_CASE
}

void ProcessIngest::finish() {
  finish_work();
  commands_.finish();
  buffers_.finish();
  for (const auto& [key, range] : keyed_ranges_) context_.writer.add(range);
  if (pause_) context_.writer.add(*pause_);
  // A process notes its exit, and frees its buffers, also after the recording's end.
  context_.writer.extend_to(std::min(last_ns_, context_.time_of(context_.session.end_ns)));
}

}  // namespace xferprof::ingest
