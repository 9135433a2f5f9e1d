// cl_khr_command_buffer. What is put into a buffer is kept, and recorded as one command each time that the
// buffer is enqueued.
#include "core/capture/unrecorded.h"
#include "opencl_hooks/enqueueing.h"
#include "opencl_hooks/extensions.h"

namespace xferprof::opencl_hooks {
namespace {

// A run if it has a kernel, and otherwise a copy or a fill.
struct Step {
  std::shared_ptr<KernelInfo> kernel;  // with its arguments as they were
  MemoryPointer target;
  MemoryPointer source;
  size_t bytes = 0;
  uint64_t offset_bytes = kNoAddress;
  Direction direction = Direction::d2d;
};

struct CommandBufferInfo {
  cl_command_queue queue = nullptr;
  bool takes_properties = false;
  std::atomic<int> references{1};
  std::vector<Step> steps;  // they no longer change once it can be enqueued
};

HandleMap<CommandBufferInfo> command_buffers;

// The extension is provisional, and with its version 0.9.5 copies and fills gained a third argument.
bool commands_take_properties(cl_command_queue queue) {
  const cl_icd_dispatch& driver = driver_of(queue);
  cl_device_id device = nullptr;
  size_t bytes = 0;
  driver.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void*), &device, nullptr);
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &bytes);
  std::vector<cl_name_version> extensions(bytes / sizeof(cl_name_version));
  driver.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, bytes, extensions.data(), nullptr);
  return std::any_of(extensions.begin(), extensions.end(), [](const cl_name_version& extension) {
    return std::strcmp(extension.name, "cl_khr_command_buffer") == 0 &&
           extension.version >= CL_MAKE_VERSION(0, 9, 5);
  });
}

// The headers have the types of one version only, so ours name no more than all versions share.
using CreateBuffer = void* (*)(cl_uint, const cl_command_queue*, const void*, cl_int*);
using ReleaseBuffer = cl_int (*)(void*);
using EnqueueBuffer = cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*);
using AddCommand = cl_int (*)(XFERPROF_ANY_PARAMETERS);

void* create_command_buffer(const Scope&, CreateBuffer real, cl_uint count, const cl_command_queue* queues,
                            const void* properties, cl_int* error) {
  void* handle = real(count, queues, properties, error);
  command_buffers.take(handle);
  // One for several queues has no one device, and is left unknown.
  if (handle != nullptr && count == 1)
    command_buffers.make(handle, [&](CommandBufferInfo& made) {
      made.queue = queues[0];
      made.takes_properties = commands_take_properties(queues[0]);
    });
  return handle;
}
TYPED_EXTENSION_HOOK(clCreateCommandBufferKHR, CreateBuffer, create_command_buffer);

// Each of these is given a command's own arguments, which follow the buffer, the queue and any properties.
MemoryPointer memory_at(uintptr_t word) { return memory_of(reinterpret_cast<cl_mem>(word)); }

Step region_step(uintptr_t target, uintptr_t source, uintptr_t region) {
  Step step{nullptr, memory_at(target), memory_at(source)};
  const auto* sizes = reinterpret_cast<const size_t*>(region);
  step.bytes = sizes[0] * sizes[1] * sizes[2] *
               std::max(step.target != nullptr ? step.target->element_bytes : 1,
                        step.source != nullptr ? step.source->element_bytes : 1);
  return step;
}

Step svm_step(uintptr_t to, uintptr_t from, size_t bytes) {
  const MemoryPointer target = svm_holding(reinterpret_cast<void*>(to));
  const MemoryPointer source = svm_holding(reinterpret_cast<void*>(from));
  if (target != nullptr)
    return {nullptr,
            target,
            source,
            bytes,
            to - target->record.address,
            from != 0 && source == nullptr ? Direction::h2d : Direction::d2d};
  return source != nullptr
             ? Step{nullptr, source, nullptr, bytes, from - source->record.address, Direction::d2h}
             : Step{};
}

// from, to, the offset in each, size
Step buffer_copy(const uintptr_t* own) {
  return {nullptr, memory_at(own[1]), memory_at(own[0]), own[4], own[3]};
}
// from, to, the origin in each, region
Step region_copy(const uintptr_t* own) { return region_step(own[1], own[0], own[4]); }
// from, to, origin, region
Step image_to_buffer_copy(const uintptr_t* own) { return region_step(own[1], own[0], own[3]); }
// buffer, pattern, its size, offset, size
Step buffer_fill(const uintptr_t* own) { return {nullptr, memory_at(own[0]), nullptr, own[4], own[3]}; }
// image, colour, origin, region
Step image_fill(const uintptr_t* own) { return region_step(own[0], 0, own[3]); }
// to, from, size
Step svm_copy(const uintptr_t* own) { return svm_step(own[0], own[1], own[2]); }
// to, pattern, its size, size
Step svm_fill(const uintptr_t* own) { return svm_step(own[0], 0, own[3]); }
// kernel
Step kernel_run(const uintptr_t* own) {
  const auto kernel = kernel_of(reinterpret_cast<cl_kernel>(own[0]));
  return {kernel != nullptr ? std::make_shared<KernelInfo>(*kernel) : nullptr};
}

template <Step (*kStep)(const uintptr_t*)>
cl_int add_command(const Scope&, AddCommand real, XFERPROF_ANY_PARAMETERS) {
  const cl_int result = real(XFERPROF_ANY_ARGUMENTS);
  const uintptr_t words[] = {XFERPROF_ANY_ARGUMENTS};
  const auto buffer =
      result == CL_SUCCESS ? command_buffers.find(reinterpret_cast<void*>(words[0])) : nullptr;
  if (buffer == nullptr) return result;
  guarded([&] {
    Step step = kStep(words + (buffer->takes_properties || kStep == kernel_run ? 3 : 2));
    const Locked locked(objects_lock);
    buffer->steps.push_back(std::move(step));
  });
  return result;
}
TYPED_EXTENSION_HOOK(clCommandCopyBufferKHR, AddCommand, add_command<buffer_copy>);
TYPED_EXTENSION_HOOK(clCommandCopyBufferRectKHR, AddCommand, add_command<region_copy>);
TYPED_EXTENSION_HOOK(clCommandCopyBufferToImageKHR, AddCommand, add_command<region_copy>);
TYPED_EXTENSION_HOOK(clCommandCopyImageKHR, AddCommand, add_command<region_copy>);
TYPED_EXTENSION_HOOK(clCommandCopyImageToBufferKHR, AddCommand, add_command<image_to_buffer_copy>);
TYPED_EXTENSION_HOOK(clCommandFillBufferKHR, AddCommand, add_command<buffer_fill>);
TYPED_EXTENSION_HOOK(clCommandFillImageKHR, AddCommand, add_command<image_fill>);
TYPED_EXTENSION_HOOK(clCommandSVMMemcpyKHR, AddCommand, add_command<svm_copy>);
TYPED_EXTENSION_HOOK(clCommandSVMMemFillKHR, AddCommand, add_command<svm_fill>);
TYPED_EXTENSION_HOOK(clCommandNDRangeKernelKHR, AddCommand, add_command<kernel_run>);

cl_int enqueue_command_buffer(const Scope& scope, EnqueueBuffer real, cl_uint count, cl_command_queue* queues,
                              void* handle, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCommandBufferKHR", Api::opencl, Role::start);
  static Unrecorded unknown_buffer;
  const auto buffer = command_buffers.find(handle);
  if (buffer == nullptr) {
    unknown_buffer.called("clEnqueueCommandBufferKHR");
    return real(count, queues, handle, waits, wait_list, event);
  }
  Enqueueing command(scope, function, count != 0 && queues != nullptr ? queues[0] : buffer->queue,
                     {waits, wait_list}, event, false, Command::kBuffered);
  for (const Step& step : buffer->steps) {
    command.run(step.kernel.get());
    if (step.target != nullptr)
      command.transfer(step.direction, step.target.get(), step.bytes, step.offset_bytes, step.source.get());
  }
  return command.enqueued(real(count, queues, handle, waits, wait_list, command.event()));
}
TYPED_EXTENSION_HOOK(clEnqueueCommandBufferKHR, EnqueueBuffer, enqueue_command_buffer);

// The host's references are counted here, because a driver's own count includes those of commands in flight.
template <int kChange>
cl_int count_reference(const Scope&, ReleaseBuffer real, void* handle) {
  if (const auto buffer = command_buffers.find(handle);
      buffer != nullptr && (buffer->references += kChange) == 0)
    command_buffers.take(handle);
  return real(handle);
}
TYPED_EXTENSION_HOOK(clRetainCommandBufferKHR, ReleaseBuffer, count_reference<1>);
TYPED_EXTENSION_HOOK(clReleaseCommandBufferKHR, ReleaseBuffer, count_reference<-1>);

}  // namespace
}  // namespace xferprof::opencl_hooks
