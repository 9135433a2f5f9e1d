// The part of ProcessIngest that follows a thread: its calls and its regions.
#include "core/ingest/process.h"
#include "core/store/own_calls.h"

namespace xferprof::ingest {
namespace {

// Whatever a damaged journal says, the sum stays a time.
void add_time(Ns& total_ns, Ns start_ns, Ns end_ns) {
  total_ns = std::min(total_ns + std::max<Ns>(end_ns - start_ns, 0), Ns{1} << 56);
}

}  // namespace

OpenCall* ProcessIngest::present_call(ThreadState& thread) {
  return thread.depth != 0 ? &thread.calls[thread.depth - 1] : nullptr;
}

OpenCall& ProcessIngest::open_call(ThreadState& thread, const journal::Head& head, journal::Site site) {
  constexpr size_t kDeepest = 256;
  close_burst(thread);
  if (thread.depth == kDeepest) close_call(thread, Status::unfinished, kUnknown);
  if (thread.depth == thread.calls.size()) thread.calls.emplace_back();
  OpenCall& call = thread.calls[thread.depth++];
  call.row = {{}, id_, thread.id};
  call.row.start_ns = context_.time_of(head.time_ns);
  call.api = Api::opencl;
  call.is_burst = false;
  call.last_transfer = Op::none;
  ++recording_.overhead.calls;
  if ((head.flags & journal::kInternal) != 0) return call;
  const Names::Origin origin = names_.origin(head.id, site);
  call.row.id = context_.writer.new_event_id();
  call.row.function = origin.function;
  call.row.site = origin.site;
  call.api = origin.api;
  ++recording_.calls;
  recording_.overhead.python_calls += origin.from_python;
  if (!std::exchange(thread.is_programs, true)) calling_threads_.insert(thread.id);
  return call;
}

void ProcessIngest::close_call(ThreadState& thread, Status status, Ns end_ns) {
  OpenCall& call = thread.calls[--thread.depth];
  call.row.status = status;
  call.row.end_ns = known(end_ns) ? std::max(end_ns, call.row.start_ns) : kUnknown;
  if (call.row.id != EventId::none) context_.writer.add(call.row);
  for (Transfer& transfer : call.transfers) {
    transfer.status = status;
    if (known(end_ns)) {
      transfer.end_ns = std::max(end_ns, transfer.start_ns);
      transfer.end_timing = Timing::host;
      transfer.end_error_ns = 0;
    }
    recording_.operations.write(transfer);
  }
  call.transfers.clear();
  if (call.backing) buffers_.add(*call.backing, device_of(call.backing->device), call.row.id);
  call.backing.reset();
}

// A burst stays the present call for the records that follow it, until another call begins or ends.
void ProcessIngest::close_burst(ThreadState& thread) {
  if (const OpenCall* call = present_call(thread); call != nullptr && call->is_burst)
    close_call(thread, Status::ok, call->row.end_ns);
}

void ProcessIngest::add_own_call(const ThreadState& thread, std::string_view name, int64_t start_ns,
                                 int64_t end_ns, int64_t result) {
  Call call = {context_.writer.new_event_id(), id_, thread.id,
               context_.catalog.intern_function(name, Api::unknown, CallRole::other)};
  call.result = result;
  call.start_ns = context_.time_of(start_ns);
  call.end_ns = std::max(call.start_ns, context_.time_of(end_ns));
  context_.writer.add(call);
}

void ProcessIngest::on(ThreadState& thread, const journal::Hashing& record) {
  add_own_call(thread, kHashCall, record.head.time_ns, record.end_ns);
  add_time(recording_.overhead.hashing_ns, context_.time_of(record.head.time_ns),
           context_.time_of(record.end_ns));
}

void ProcessIngest::on(ThreadState&, const journal::Collecting& record) {
  add_time(recording_.overhead.collecting_ns, context_.time_of(record.head.time_ns),
           context_.time_of(record.end_ns));
}

void ProcessIngest::on(ThreadState& thread, const journal::CallBegin& record) {
  open_call(thread, record.head, record.site);
}

void ProcessIngest::on(ThreadState& thread, const journal::Burst& record) {
  OpenCall& call = open_call(thread, record.head, record.site);
  call.is_burst = true;
  call.row.count = std::max<uint32_t>(record.count, 1);
  recording_.overhead.calls += call.row.count - 1;
  call.row.end_ns = context_.time_of(record.end_ns);
  last_ns_ = std::max(last_ns_, call.row.end_ns);
}

void ProcessIngest::on(ThreadState& thread, const journal::CallEnd& record) {
  close_burst(thread);
  OpenCall* call = present_call(thread);
  if (call == nullptr) return;
  if ((record.head.flags & journal::CallEnd::kHasResult) != 0)
    call->row.result = static_cast<int32_t>(record.head.id);
  close_call(thread, (record.head.flags & journal::CallEnd::kFailed) != 0 ? Status::error : Status::ok,
             context_.time_of(record.head.time_ns));
}

void ProcessIngest::on(ThreadState& thread, const journal::CallDetail& record) {
  OpenCall* call = present_call(thread);
  if (call == nullptr) return;
  if (const BufferPointer& buffer = buffers_.find(record.buffer)) call->row.buffer = buffer->row.id;
  call->row.bytes = amount_of(record.bytes);
  call->row.detail = names_.text(record.detail);
}

void ProcessIngest::end_thread(ThreadState& thread) {
  settle(thread);
  while (thread.depth != 0) {
    close_burst(thread);
    if (thread.depth != 0) close_call(thread, Status::unfinished, kUnknown);
  }
  for (const Range& range : thread.ranges) context_.writer.add(range);
  thread.ranges.clear();
}

void ProcessIngest::on(ThreadState& thread, const journal::Thread& record) {
  end_thread(thread);
  thread.id = ThreadId{record.head.id};
  thread.is_programs = false;
}

void ProcessIngest::on(ThreadState&, const journal::Exit& record) {
  context_.catalog.processes[id_].exit_status = record.head.id;
}

void ProcessIngest::on(ThreadState& thread, const journal::RangeBegin& record) {
  const RangeId parent = thread.ranges.empty() ? RangeId::none : thread.ranges.back().id;
  const Range range{context_.writer.new_range_id(),
                    parent,
                    id_,
                    thread.id,
                    context_.catalog.intern(journal::text_of(record)),
                    context_.time_of(record.head.time_ns)};
  if (record.key == Key::none) return thread.ranges.push_back(range);
  on(thread, journal::RangeEnd{record.head, record.key});  // starting it again ends it
  keyed_ranges_[record.key] = range;
}

void ProcessIngest::on(ThreadState& thread, const journal::RangeEnd& record) {
  Range range;
  if (record.key == Key::none && !thread.ranges.empty()) {
    range = thread.ranges.back();
    thread.ranges.pop_back();
  } else if (const auto keyed = keyed_ranges_.extract(record.key); !keyed.empty()) {
    range = keyed.mapped();
  } else {
    return;
  }
  range.end_ns = std::max(range.start_ns, context_.time_of(record.head.time_ns));
  context_.writer.add(range);
}

void ProcessIngest::on(ThreadState& thread, const journal::Mark& record) {
  const Ns time_ns = context_.time_of(record.head.time_ns);
  context_.writer.add(Range{context_.writer.new_range_id(),
                            thread.ranges.empty() ? RangeId::none : thread.ranges.back().id, id_, thread.id,
                            context_.catalog.intern(journal::text_of(record)), time_ns, time_ns});
}

void ProcessIngest::on(ThreadState& thread, const journal::Pause& record) {
  const Ns time_ns = context_.time_of(record.head.time_ns);
  if (pause_) {
    pause_->end_ns = std::max(pause_->start_ns, time_ns);
    context_.writer.add(*pause_);
    pause_.reset();
  }
  if (record.head.id == 0) return;
  pause_ = Range{context_.writer.new_range_id(),        {},      id_,     thread.id,
                 context_.catalog.intern(kPauseRegion), time_ns, kUnknown};
  context_.catalog.diagnose(Severity::info, "paused",
                            "the program paused the recording; what it did meanwhile is unknown");
}

void ProcessIngest::on(ThreadState& thread, const journal::Garbage& record) {
  collections_[thread.id].push_back(
      {context_.time_of(record.start_ns), context_.time_of(record.head.time_ns)});
}

std::deque<Interval>* ProcessIngest::collections_of(ThreadId thread) {
  const auto found = collections_.find(thread);
  return found == collections_.end() ? nullptr : &found->second;
}

void ProcessIngest::on(ThreadState&, const journal::Note& record) {
  context_.catalog.diagnose(code_of(static_cast<journal::Severity>(record.head.flags)),
                            context_.catalog.text(names_.text(record.kind)), names_.string(record.message));
}

}  // namespace xferprof::ingest
