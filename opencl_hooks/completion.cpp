#include "opencl_hooks/completion.h"

#include "core/capture/lifecycle.h"

namespace xferprof::opencl_hooks {
namespace {

// A command whose callback has not come yet. The callback frees it.
struct Pending {
  Op op;
  uint32_t began_in;
  cl_event event;
  cl_command_queue queue;
  bool wants_times;
  bool collected = false;
  Pending* earlier = nullptr;
  Pending* later = nullptr;
};

// Those not collected yet, oldest first, under objects_lock.
Pending* first_pending = nullptr;
Pending* last_pending = nullptr;

void unlink_pending(Pending& pending) {
  pending.collected = true;
  (pending.earlier != nullptr ? pending.earlier->later : first_pending) = pending.later;
  (pending.later != nullptr ? pending.later->earlier : last_pending) = pending.earlier;
}

void write_completed(Writer& writer, Op op, cl_event event, cl_int status, bool wants_times, bool prompt) {
  const uint8_t flags = (status < 0 ? Completed::kFailed : 0) | (wants_times ? Completed::kProfiled : 0) |
                        (prompt ? Completed::kPrompt : 0);
  Completed record{at(now_ns(), op, flags)};
  if (wants_times && status == CL_COMPLETE) {
    const auto query = driver_of(event).clGetEventProfilingInfo;
    const auto read = [&](cl_profiling_info name) {
      cl_ulong time_ns = 0;
      return query(event, name, sizeof time_ns, &time_ns, nullptr) == CL_SUCCESS ? time_ns : 0;
    };
    record.queued_ns = read(CL_PROFILING_COMMAND_QUEUED);
    record.submit_ns = read(CL_PROFILING_COMMAND_SUBMIT);
    record.start_ns = read(CL_PROFILING_COMMAND_START);
    record.end_ns = read(CL_PROFILING_COMMAND_END);
  }
  writer.write(record);
}

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  driver_of(event).clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status;
}

void on_complete(cl_event event, cl_int status, void* data) {
  const std::unique_ptr<Pending> pending(static_cast<Pending*>(data));
  // Recorded before it is marked as collected: a wait that finds it so may return, and the host be killed. If
  // both record it, ingest takes the first.
  if (Writer* writer = pending->began_in == generation() ? thread_writer() : nullptr)
    write_completed(*writer, pending->op, event, status, pending->wants_times, true);
  {
    const Locked locked(objects_lock);
    if (!pending->collected) unlink_pending(*pending);
  }
  driver_of(event).clReleaseEvent(event);
}

// Looks at the commands that `wanted` picks, until `most_busy` were found unfinished.
template <class Wanted>
void collect_ended(Wanted wanted, int most_busy) {
  constexpr size_t kBatch = 32;
  // A wait must not cost more for a long backlog. What lies beyond this is left to its callback.
  constexpr int kMostPassedOver = 256;
  struct Candidate {
    Op op;
    cl_event event;
    bool wants_times;
    bool ended;
  };
  for (Op after = Op::none; most_busy > 0;) {
    Candidate batch[kBatch];
    size_t count = 0;
    {
      const Locked locked(objects_lock);
      int passed_over = 0;
      for (Pending* pending = first_pending; pending != nullptr && count < kBatch; pending = pending->later) {
        if (pending->op <= after || pending->began_in != generation()) continue;
        if (!wanted(*pending)) {
          if (++passed_over == kMostPassedOver) break;
          continue;
        }
        driver_of(pending->event).clRetainEvent(pending->event);  // it only counts
        batch[count++] = {pending->op, pending->event, pending->wants_times, false};
      }
    }
    if (count == 0) return;
    for (size_t i = 0; i < count; ++i) {
      const cl_int status = status_of(batch[i].event);
      Writer* writer = thread_writer();
      batch[i].ended = status <= CL_COMPLETE && writer != nullptr;
      if (batch[i].ended)
        write_completed(*writer, batch[i].op, batch[i].event, status, batch[i].wants_times, false);
      most_busy -= batch[i].ended ? 0 : 1;
      driver_of(batch[i].event).clReleaseEvent(batch[i].event);
      after = std::max(after, batch[i].op);
    }
    const Locked locked(objects_lock);
    for (Pending* next = first_pending; next != nullptr && next->op <= after;) {
      Pending& pending = *std::exchange(next, next->later);
      if (std::any_of(batch, batch + count,
                      [&](const Candidate& seen) { return seen.ended && seen.op == pending.op; }))
        unlink_pending(pending);
    }
  }
}

constexpr int kFewBusy = 32;

void collect_all_ended() {
  collect_ended([](const Pending&) { return true; }, INT32_MAX);
}

}  // namespace

void collect_when_complete(Op op, cl_event event, const QueueInfo& queue) {
  static Participant participant{collect_all_ended};
  static std::atomic<bool> added{false};
  if (!added.load(std::memory_order_relaxed) && !added.exchange(true)) participant.add();
  auto* pending =
      new (std::nothrow) Pending{op, generation(), event, queue.queue, queue.profiled && !queue.over_xrt};
  if (pending == nullptr) return void(driver_of(event).clReleaseEvent(event));
  {
    const Locked locked(objects_lock);
    pending->earlier = last_pending;
    (last_pending != nullptr ? last_pending->later : first_pending) = pending;
    last_pending = pending;
  }
  // If this fails, or the driver is of OpenCL 1.0 and lacks it, only a wait will collect it.
  if (const auto set_callback = driver_of(event).clSetEventCallback)
    set_callback(event, CL_COMPLETE, on_complete, pending);
}

void collect_now(Writer& writer, Op op, cl_event event, const QueueInfo& queue) {
  write_completed(writer, op, event, CL_COMPLETE, queue.profiled && !queue.over_xrt, true);
}

void collect_ended_of_queue(cl_command_queue queue) {
  collect_ended([&](const Pending& pending) { return pending.queue == queue; }, kFewBusy);
}

// What it waited for in turn may lie on any queue, but is older.
void collect_ended_up_to(cl_event event) {
  bool passed = false;
  collect_ended(
      [&](const Pending& pending) { return !std::exchange(passed, passed || pending.event == event); },
      kFewBusy);
  collect_ended([&](const Pending& pending) { return pending.event == event; }, 1);
}

}  // namespace xferprof::opencl_hooks
