// Queues. Profiling is turned on for those that lack it, and the host is told what it would have been told.
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

std::atomic<bool> any_profiling_hidden{false};

// On XRT the times come from the layer below.
bool should_force_profiling(cl_device_id device, cl_command_queue_properties properties) {
  return device != nullptr && recorder.session != nullptr &&
         (properties & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0 && !is_xrt_object(device);
}

// Makes it with profiling if that is wanted and works, and otherwise exactly as the host asked.
template <class Make>
cl_command_queue make_queue(const Scope& scope, Function& function, bool force,
                            const cl_queue_properties* hosts_list, Make make) {
  Call call(scope, function);
  cl_command_queue queue = force ? make(true) : nullptr;
  const bool hidden = queue != nullptr;
  if (!hidden) queue = make(false);
  call.returned(queue == nullptr);
  if (hidden) any_profiling_hidden = true;
  queue_made(queue, hidden, hosts_list);
  return queue;
}

cl_command_queue create_queue(const Scope& scope, CL_REAL(clCreateCommandQueue) real, cl_context context,
                              cl_device_id device, cl_command_queue_properties properties, cl_int* error) {
  static Function function("clCreateCommandQueue", Api::opencl, Role::setup);
  return make_queue(scope, function, should_force_profiling(device, properties), nullptr, [&](bool profiled) {
    return real(context, device, properties | (profiled ? CL_QUEUE_PROFILING_ENABLE : 0), error);
  });
}
OPENCL_HOOK(clCreateCommandQueue, create_queue);

cl_command_queue create_queue_with_properties(const Scope& scope,
                                              CL_REAL(clCreateCommandQueueWithProperties) real,
                                              cl_context context, cl_device_id device,
                                              const cl_queue_properties* list, cl_int* error) {
  static Function function("clCreateCommandQueueWithProperties", Api::opencl, Role::setup);
  std::array<cl_queue_properties, 64> forced{CL_QUEUE_PROPERTIES, 0};
  size_t used = 2;
  for (const cl_queue_properties* entry = list; entry != nullptr && *entry != 0 && used + 2 < forced.size();
       entry += 2) {
    if (entry[0] == CL_QUEUE_PROPERTIES) {
      forced[1] = entry[1];
    } else {
      forced[used++] = entry[0];
      forced[used++] = entry[1];
    }
  }
  const bool force = used + 2 < forced.size() && should_force_profiling(device, forced[1]);
  forced[1] |= CL_QUEUE_PROFILING_ENABLE;
  return make_queue(scope, function, force, list, [&](bool profiled) {
    return real(context, device, profiled ? forced.data() : list, error);
  });
}
OPENCL_HOOK(clCreateCommandQueueWithProperties, create_queue_with_properties);

QueuePointer queue_with_hidden_profiling(cl_command_queue queue) {
  QueuePointer info = any_profiling_hidden ? known_queue(queue) : nullptr;
  return info != nullptr && info->profiling_hidden ? info : nullptr;
}

cl_int get_queue_info(const Scope&, CL_REAL(clGetCommandQueueInfo) real, cl_command_queue queue,
                      cl_command_queue_info name, size_t size, void* value, size_t* size_ret) {
  const QueuePointer info = queue_with_hidden_profiling(queue);
  size_t ignored = 0;
  if (info != nullptr && name == CL_QUEUE_PROPERTIES_ARRAY &&
      real(queue, name, 0, nullptr, &ignored) == CL_SUCCESS) {
    const size_t bytes = info->hosts_properties.size() * sizeof(cl_queue_properties);
    if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
    if (value != nullptr)
      std::copy(info->hosts_properties.begin(), info->hosts_properties.end(),
                static_cast<cl_queue_properties*>(value));
    if (size_ret != nullptr) *size_ret = bytes;
    return CL_SUCCESS;
  }
  const cl_int result = real(queue, name, size, value, size_ret);
  if (info != nullptr && name == CL_QUEUE_PROPERTIES && result == CL_SUCCESS && value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return result;
}
OPENCL_HOOK(clGetCommandQueueInfo, get_queue_info);

cl_int get_profiling_info(const Scope&, CL_REAL(clGetEventProfilingInfo) real, cl_event event,
                          cl_profiling_info name, size_t size, void* value, size_t* size_ret) {
  cl_command_queue queue = nullptr;
  if (any_profiling_hidden && event != nullptr)
    driver_of(event).clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(void*), &queue, nullptr);
  return queue_with_hidden_profiling(queue) != nullptr ? CL_PROFILING_INFO_NOT_AVAILABLE
                                                       : real(event, name, size, value, size_ret);
}
OPENCL_HOOK(clGetEventProfilingInfo, get_profiling_info);

// Calls that are only timed.
template <Function& kFunction, class Result, class... Arguments>
Result timed(const Scope& scope, Result (*real)(Arguments...), Arguments... arguments) {
  Call call(scope, kFunction);
  const Result result = real(arguments...);
  if constexpr (std::is_pointer_v<Result>) {
    call.returned(result == nullptr);
  } else {
    call.returned(result, result != CL_SUCCESS);
  }
  return result;
}

template <Function& kFunction, class Result, class... Arguments>
constexpr auto timed_like(Result (*)(Arguments...)) {
  return &timed<kFunction, Result, Arguments...>;
}

#define TIMED_HOOK(name, role)                             \
  Function name##Function(#name, Api::opencl, Role::role); \
  OPENCL_HOOK(name, timed_like<name##Function>(static_cast<CL_REAL(name)>(nullptr)))

TIMED_HOOK(clCreateContext, setup);
TIMED_HOOK(clCreateContextFromType, setup);
TIMED_HOOK(clCreateProgramWithBinary, load);
TIMED_HOOK(clBuildProgram, load);
TIMED_HOOK(clCompileProgram, load);
TIMED_HOOK(clLinkProgram, load);

}  // namespace
}  // namespace xferprof::opencl_hooks
