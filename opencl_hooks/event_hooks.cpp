// Markers, barriers, user events, callbacks and waits.
#include "opencl_hooks/completion.h"
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

template <bool kBarrier>
cl_int enqueue_marker(const Scope& scope, CL_REAL(clEnqueueMarkerWithWaitList) real, cl_command_queue queue,
                      cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function(kBarrier ? "clEnqueueBarrierWithWaitList" : "clEnqueueMarkerWithWaitList",
                           Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event, false,
                     (waits == 0 ? Command::kAfterAll : 0) | (kBarrier ? Command::kBarrier : 0));
  return command.enqueued(real(queue, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueMarkerWithWaitList, enqueue_marker<false>);
OPENCL_HOOK(clEnqueueBarrierWithWaitList, enqueue_marker<true>);

cl_int enqueue_old_marker(const Scope& scope, CL_REAL(clEnqueueMarker) real, cl_command_queue queue,
                          cl_event* event) {
  static Function function("clEnqueueMarker", Api::opencl, Role::enqueue);
  if (event == nullptr) return real(queue, event);  // an error, which an event of ours would hide
  Enqueueing command(scope, function, queue, {}, event, false, Command::kAfterAll);
  return command.enqueued(real(queue, event));
}
OPENCL_HOOK(clEnqueueMarker, enqueue_old_marker);

// These two have no event. Ingest takes such a command to end with those that it waits for.
cl_int enqueue_old_barrier(const Scope& scope, CL_REAL(clEnqueueBarrier) real, cl_command_queue queue) {
  static Function function("clEnqueueBarrier", Api::opencl, Role::enqueue);
  return Enqueueing(scope, function, queue, {}, nullptr, false, Command::kAfterAll | Command::kBarrier)
      .enqueued(real(queue));
}
OPENCL_HOOK(clEnqueueBarrier, enqueue_old_barrier);

cl_int enqueue_wait(const Scope& scope, CL_REAL(clEnqueueWaitForEvents) real, cl_command_queue queue,
                    cl_uint waits, const cl_event* wait_list) {
  static Function function("clEnqueueWaitForEvents", Api::opencl, Role::enqueue);
  return Enqueueing(scope, function, queue, {waits, wait_list}, nullptr, false, Command::kBarrier)
      .enqueued(real(queue, waits, wait_list));
}
OPENCL_HOOK(clEnqueueWaitForEvents, enqueue_wait);

cl_event create_user_event(const Scope& scope, CL_REAL(clCreateUserEvent) real, cl_context context,
                           cl_int* error) {
  cl_event event = real(context, error);
  if (scope && event != nullptr) scope.writer().write(Enqueued{at(now_ns()), key_of(event)});
  return event;
}
OPENCL_HOOK(clCreateUserEvent, create_user_event);

cl_int set_user_event(const Scope& scope, CL_REAL(clSetUserEventStatus) real, cl_event event, cl_int status) {
  static Function function("clSetUserEventStatus", Api::opencl, Role::other);
  Call call(scope, function);
  if (scope) scope.writer().write(Signalled{at(call.time_ns()), key_of(event)});
  const cl_int result = real(event, status);
  return call.returned(result, result != CL_SUCCESS);
}
OPENCL_HOOK(clSetUserEventStatus, set_user_event);

using EventCallback = void (*)(cl_event, cl_int, void*);

// A driver may call back from within another call, and what the host does then is its own.
cl_int set_event_callback(const Scope&, CL_REAL(clSetEventCallback) real, cl_event event, cl_int when,
                          EventCallback callback, void* data) {
  struct Wrapped {
    EventCallback callback;
    void* data;
  };
  auto* wrapped = callback != nullptr ? new (std::nothrow) Wrapped{callback, data} : nullptr;
  if (wrapped == nullptr) return real(event, when, callback, data);
  const EventCallback wrapper = [](cl_event ended, cl_int status, void* context) {
    const std::unique_ptr<Wrapped> inner(static_cast<Wrapped*>(context));
    // This may be how the host waits, and what it does next may be its last.
    if (status <= CL_COMPLETE) collect_event(ended, status);
    const Reentry reentry;
    inner->callback(ended, status, inner->data);
  };
  const cl_int result = real(event, when, wrapper, wrapped);
  if (result != CL_SUCCESS) delete wrapped;
  return result;
}
OPENCL_HOOK(clSetEventCallback, set_event_callback);

cl_int wait_for_queue(const Scope& scope, Function& function, CL_REAL(clFinish) real,
                      cl_command_queue queue) {
  Call call(scope, function);
  const uint64_t before = commands_so_far();
  const cl_int result = real(queue);
  call.returned(result, result != CL_SUCCESS);
  collect_ended_of_queue(queue, result == CL_SUCCESS ? before : 0);
  if (scope && result == CL_SUCCESS)
    scope.writer().write(Awaited{at(call.time_ns(), 0, Awaited::kQueue), key_of(queue)});
  return result;
}

cl_int finish(const Scope& scope, CL_REAL(clFinish) real, cl_command_queue queue) {
  static Function function("clFinish", Api::opencl, Role::wait);
  return wait_for_queue(scope, function, real, queue);
}
OPENCL_HOOK(clFinish, finish);

// XRT's flush returns only when the queue is empty, exactly as its finish does. Other drivers' do not wait,
// but take some microseconds that are not the host's own work.
cl_int flush(const Scope& scope, CL_REAL(clFlush) real, cl_command_queue queue) {
  static Function function("clFlush", Api::opencl, Role::wait);
  const QueuePointer known = scope ? queue_of(queue) : nullptr;
  if (known != nullptr && known->over_xrt) return wait_for_queue(scope, function, real, queue);
  static Function without_waiting("clFlush", Api::opencl, Role::other);
  Call call(scope, without_waiting);
  const cl_int result = real(queue);
  return call.returned(result, result != CL_SUCCESS);
}
OPENCL_HOOK(clFlush, flush);

cl_int wait_for_events(const Scope& scope, CL_REAL(clWaitForEvents) real, cl_uint count,
                       const cl_event* events) {
  static Function function("clWaitForEvents", Api::opencl, Role::wait);
  Call call(scope, function);
  const cl_int result = real(count, events);
  call.returned(result, result != CL_SUCCESS);
  if (result != CL_SUCCESS && result != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return result;
  for (cl_uint i = 0; i < count; ++i) {
    collect_ended_up_to(events[i]);
    if (scope) scope.writer().write(Awaited{at(call.time_ns()), key_of(events[i])});
  }
  return result;
}
OPENCL_HOOK(clWaitForEvents, wait_for_events);

cl_int get_event_info(const Scope& scope, CL_REAL(clGetEventInfo) real, cl_event event, cl_event_info name,
                      size_t size, void* value, size_t* size_ret) {
  static Function function("clGetEventInfo", Api::opencl, Role::poll);
  if (!scope || name != CL_EVENT_COMMAND_EXECUTION_STATUS || value == nullptr)
    return real(event, name, size, value, size_ret);
  const int64_t start_ns = now_ns();
  const cl_int result = real(event, name, size, value, size_ret);
  const int64_t end_ns = record_burst(scope, function, start_ns);
  if (result == CL_SUCCESS && *static_cast<const cl_int*>(value) <= CL_COMPLETE) {
    collect_ended_up_to(event);
    scope.writer().write(Awaited{at(end_ns), key_of(event)});
  }
  return result;
}
OPENCL_HOOK(clGetEventInfo, get_event_info);

}  // namespace
}  // namespace xferprof::opencl_hooks
