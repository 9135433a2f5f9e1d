#include "core/analysis/derive/iterations.h"

#include "core/analysis/measure/activity.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// Events that are further apart than this are not of one iteration.
constexpr size_t kReach = 100'000;
// An iteration stays open for its own reach, and then for that of its last event.
constexpr size_t kMostMarksKept = 3 * kReach;
constexpr size_t kMostBuffersKept = 1 << 16;

// Ids are dense unless the trace is a part of another, so the first guess is nearly always right.
template <class List, class IdOf>
auto* find_by_id(List& list, uint32_t id, IdOf id_of) {
  decltype(&list.front()) found = nullptr;
  if (list.empty() || id < id_of(list.front()) || id > id_of(list.back())) return found;
  const size_t from_end = id_of(list.back()) - id;
  if (from_end < list.size()) found = &list[list.size() - 1 - from_end];
  if (found != nullptr && id_of(*found) == id) return found;
  found =
      &*std::partition_point(list.begin(), list.end(), [&](const auto& each) { return id_of(each) < id; });
  return id_of(*found) == id ? found : nullptr;
}

}  // namespace

IterationMarker::IterationMarker(const TraceReader& trace, const LoopPattern& pattern, uint32_t last_id,
                                 IterationRows& rows, MarkedColumn& column)
    : trace_(trace),
      pattern_(pattern),
      rows_(rows),
      column_(column),
      arguments_(trace.rows_between<RunArg>(pattern.ids.first, pattern.ids.last)),
      argument_(arguments_.next()),
      dependencies_(trace.rows_between<Dependency>(pattern.ids.first, pattern.ids.last)),
      dependency_(dependencies_.next()),
      unrecorded_(unrecorded_time(trace)),
      find_buffer_(trace.database(), "select parent, parent_offset_bytes, bytes from _buffers where id = ?"),
      closed_(last_id) {}

IterationMarker::Event& IterationMarker::hold(uint32_t id, ProcessId process, ThreadId thread,
                                              const Contribution& part) {
  if (held_.size() == kReach) settle_oldest();
  Event& event = held_.emplace_back();
  event.id = id;
  event.thread = &threads_[{process, thread}];
  event.part = part;
  return event;
}

IterationMarker::Event& IterationMarker::hold(const Operation& operation, Share share) {
  const Interval time =
      finished(operation) ? Interval{operation.start_ns, operation.end_ns} : Interval{kUnknown, kUnknown};
  const Ns late_ns = operation.end_timing == Timing::bound ? std::max<Ns>(0, operation.end_error_ns) : 0;
  Event& event = hold(number(operation.id), operation.process, operation.thread,
                      {time, share, operation.device, late_ns});
  event.call = number(operation.call);
  if (Event* call = held(event.call)) {
    event.thread = call->thread;
    call->prepares = call->prepares || share == Share::upload;
  }
  return event;
}

IterationMarker::Event* IterationMarker::held(uint32_t id) {
  return find_by_id(held_, id, [](const Event& event) { return event.id; });
}

uint32_t* IterationMarker::mark_of(uint32_t id) {
  auto* mark = find_by_id(marks_, id, [](const auto& each) { return each.first; });
  return mark != nullptr ? &mark->second : nullptr;
}

const Buffer& IterationMarker::buffer_of(BufferId id) {
  if (buffers_.size() == kMostBuffersKept) buffers_.clear();
  const auto [at, added] = buffers_.try_emplace(id);
  if (!added) return at->second;
  for (find_buffer_.bind(0, number(id)); find_buffer_.step();) {
    at->second.parent = static_cast<BufferId>(std::max<int64_t>(0, find_buffer_.integer(0)));
    at->second.parent_offset_bytes = find_buffer_.integer(1);
    at->second.bytes = find_buffer_.integer(2);
  }
  return at->second;
}

Use IterationMarker::use_of(BufferId buffer, int64_t offset_bytes, int64_t bytes) {
  if (buffer == BufferId::none) return {};
  return resolve_use([&](BufferId id) { return &buffer_of(id); }, buffer, offset_bytes, bytes);
}

uint32_t IterationMarker::count_off(Thread& thread, const Anchor& anchor) {
  const auto count = pattern_.counts.find(anchor);
  if (count == pattern_.counts.end()) return 0;
  uint64_t& seen = thread.seen[anchor];
  if (!thread.in_burst || seen == 0) ++seen;
  thread.in_burst = pattern_.in_bursts;
  const uint64_t number = (seen - 1) / (pattern_.in_bursts ? 1 : count->second);
  for (; !thread.iterations.empty() && thread.iterations.front() <= closed_; ++thread.forgotten)
    thread.iterations.pop_front();
  if (number < thread.forgotten) return 0;
  if (number - thread.forgotten == thread.iterations.size()) {
    open_.push_back({anchor.device});
    thread.iterations.push_back(closed_ + static_cast<uint32_t>(open_.size()));
  }
  return thread.iterations[number - thread.forgotten];
}

void IterationMarker::assign(Event& operation, uint32_t iteration) {
  if (iteration <= closed_) return;
  operation.iteration = iteration;
  uint32_t& last_event = open_[iteration - closed_ - 1].last_event;
  last_event = std::max(last_event, operation.id);
  if (Event* call = held(operation.call)) call->iteration = std::max(call->iteration, iteration);
}

void IterationMarker::use_bytes(const Use& use, uint32_t iteration) {
  bytes_.for_each(use, [&](Bytes& bytes) {
    bytes.shared = bytes.shared || (bytes.iteration != 0 && bytes.iteration != iteration);
    bytes.iteration = iteration;
    Event* upload = held(bytes.upload);
    if (upload == nullptr || upload->iteration == iteration) return;
    bytes.upload = upload->iteration == 0 && !upload->serves_several ? bytes.upload : 0;
    if (bytes.upload != 0) return assign(*upload, iteration);
    // Weights that are sent once lie outside the loop. If they are sent within it, its neighbours place it.
    Event* call = held(upload->call);
    if (call != nullptr && call->iteration == upload->iteration) call->iteration = 0;
    upload->iteration = 0;
    upload->serves_several = true;
  });
}

// Results that are fetched once lie outside the loop too.
void IterationMarker::attach_download(Event& download, const Use& use) {
  Bytes last;
  bytes_.for_each(use, [&](Bytes& bytes) {
    const bool differs = last.iteration != 0 && bytes.iteration != 0 && bytes.iteration != last.iteration;
    last = {0, std::max(last.iteration, bytes.iteration), last.shared || bytes.shared || differs};
    bytes = {bytes.upload};
  });
  const bool in_loop = downloaded_.count(use.root) > 0;
  if (last.iteration == 0 && (in_loop || !pattern_.runs_name_buffers) && !download.thread->iterations.empty())
    last.iteration = download.thread->iterations.back();
  if (last.iteration == 0 || (last.shared && !in_loop)) return;
  assign(download, last.iteration);
  downloaded_.insert(use.root);
}

void IterationMarker::add(const Transfer& transfer) {
  const Share share = transfer.direction == Direction::h2d   ? Share::upload
                      : transfer.direction == Direction::d2h ? Share::download
                                                             : Share::copy;
  Event& event = hold(transfer, share);
  event.thread->in_burst = false;
  if (!finished(transfer) || transfer.device == DeviceId::none) return;
  if (!pattern_.by_runs) return assign(event, count_off(*event.thread, anchor_of(transfer)));
  const Use use = use_of(transfer.buffer, transfer.offset_bytes, transfer.bytes);
  if (share == Share::download) attach_download(event, use);
  if (share != Share::upload) return;
  bytes_.assign(use, {event.id});
  if (!pattern_.runs_name_buffers) event.thread->uploads.push_back(event.id);
}

void IterationMarker::add(const Run& run) {
  if (run.kind == RunKind::continuous) return;
  Event& event = hold(run, Share::compute);
  // Its end is only the next start, or the program's last record, and would stretch the iteration to there.
  if (end_unseen(run)) event.part.time.end_ns = event.part.time.start_ns;
  if (!finished(run) || run.device == DeviceId::none) return;
  const uint32_t iteration = count_off(*event.thread, anchor_of(run));
  if (iteration == 0) return;
  assign(event, iteration);
  for (; argument_ != nullptr && argument_->run <= run.id; argument_ = arguments_.next()) {
    if (argument_->run == run.id)
      use_bytes(use_of(argument_->buffer, argument_->offset_bytes, argument_->bytes), iteration);
  }
  for (const uint32_t id : event.thread->uploads) {
    if (Event* upload = held(id)) assign(*upload, iteration);
  }
  event.thread->uploads.clear();
}

void IterationMarker::add(const Call& call) {
  if (call.function == FunctionId::none || !known(call.start_ns)) return;
  const Function& function = trace_.catalog().functions[call.function];
  const CallRole role = function.role;
  const Share share = waits(role) || role == CallRole::transfer                 ? Share::blocked
                      : is_profilers_call(trace_.catalog().text(function.name)) ? Share::profiler
                                                                                : Share::host;
  Event& event = hold(number(call.id), call.process, call.thread,
                      {{call.start_ns, std::max(call.start_ns, call.end_ns)}, share});
  event.is_call = true;
  event.prepares = sets_up(role) || role == CallRole::host_write || role == CallRole::registers;
}

void IterationMarker::place(const Event& event, uint32_t iteration) {
  uint32_t* mark = mark_of(event.id);
  if (iteration <= closed_ || mark == nullptr) return;
  *mark = iteration;
  Open& open = open_[iteration - closed_ - 1];
  open.last_event = std::max(open.last_event, event.id);
  const Interval time = event.part.time;
  if (!known(time.start_ns)) return;
  const bool follows_input = pattern_.paced && open.parts.empty();
  constexpr size_t kUsualParts = 12;
  open.parts.reserve(kUsualParts);
  open.parts.push_back(event.part);
  if (!event.is_call) return;
  Ns& free_ns = event.thread->free_ns;
  const Interval before = {free_ns, time.start_ns};
  if (known(free_ns) && free_ns < time.start_ns && !follows_input &&
      unrecorded_.length_within_ns(before) == 0)
    open.parts.push_back({before, Share::host});
  free_ns = std::max(free_ns, time.end_ns);
}

void IterationMarker::settle_between(Thread& thread, uint32_t next) {
  bool clearing_up = true;
  for (const Event& event : thread.between) {
    clearing_up = clearing_up && !event.prepares;
    place(event, clearing_up ? thread.previous : next);
  }
  thread.between.clear();
  thread.previous = next;
}

void IterationMarker::settle_oldest() {
  Event event = held_.front();
  held_.pop_front();
  if (marks_.size() == kMostMarksKept) write_oldest_mark();
  marks_.emplace_back(event.id, 0);
  uint32_t awaited = 0;
  for (; dependency_ != nullptr && number(dependency_->after) <= event.id;
       dependency_ = dependencies_.next()) {
    if (number(dependency_->after) != event.id || dependency_->kind != DependencyKind::wait) continue;
    const uint32_t* mark = mark_of(number(dependency_->before));
    const Event* later = mark == nullptr ? held(number(dependency_->before)) : nullptr;
    awaited = std::max(awaited, mark != nullptr ? *mark : later != nullptr ? later->iteration : 0);
  }
  if (event.iteration == 0) {
    const uint32_t* asked_in = event.is_call ? &awaited : mark_of(event.call);
    event.iteration = asked_in != nullptr ? *asked_in : 0;
  }
  Thread& thread = *event.thread;
  if (event.iteration == 0) {
    // What comes before a thread's first iteration, or after its last, is in none.
    if (thread.previous != 0 && thread.between.size() < kReach) thread.between.push_back(event);
  } else {
    if (event.is_call) settle_between(thread, event.iteration);
    place(event, event.iteration);
  }
  while (!open_.empty() && uint64_t{open_.front().last_event} + kReach < event.id) close_oldest();
}

void IterationMarker::write_oldest_mark() {
  const auto [id, iteration] = marks_.front();
  marks_.pop_front();
  column_.add(id, iteration);
  // Events that were never held are in no iteration.
  if (marks_.empty() || marks_.front().first != id + 1) column_.add(id + 1, 0);
}

void IterationMarker::close_oldest() {
  rows_.add(++closed_, open_.front().device, open_.front().parts);
  open_.pop_front();
}

uint32_t IterationMarker::finish() {
  while (!held_.empty()) settle_oldest();
  while (!open_.empty()) close_oldest();
  rows_.end_phase(pattern_.phase);
  while (!marks_.empty()) write_oldest_mark();
  return closed_;
}

}  // namespace xferprof
