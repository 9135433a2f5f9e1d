// What is known of OpenCL's queues, memory objects and kernels. Each is asked about when it is first met, so
// those that were made before the hooks were bound are known too.
#pragma once

#include <vector>

#include "core/capture/handle_map.h"
#include "core/capture/run_record.h"
#include "opencl_hooks/doors.h"

namespace xferprof::opencl_hooks {

struct QueueInfo {
  cl_command_queue queue = nullptr;
  DeviceInfo* device = nullptr;
  bool in_order = true;
  bool profiled = false;
  bool over_xrt = false;
  // Profiling was turned on by us, and the host must not see it. These are the properties that it gave.
  bool profiling_hidden = false;
  std::vector<cl_queue_properties> hosts_properties;
  std::atomic<uint32_t> described{0};
  // Every command so far had ended when its call returned, as on a device that uses the caller's thread.
  std::atomic<bool> works_within_calls{true};
  std::atomic<bool> gave_no_times{false};  // for its latest command, though it is profiled
  std::atomic<int64_t> sampled_ns{0};      // when the cost of asking for times was last measured
  std::atomic<int> dear_samples{0};        // in a row
};
using QueuePointer = std::shared_ptr<QueueInfo>;

bool is_xrt_object(const void* handle);

// Null for a handle that is none.
QueuePointer queue_of(cl_command_queue queue);
QueuePointer queue_made(cl_command_queue queue, bool profiling_hidden,
                        const cl_queue_properties* hosts_properties);
QueuePointer known_queue(cl_command_queue queue);
void describe(Writer& writer, QueueInfo& queue, int64_t time_ns);

struct MemoryInfo : BufferInfo {
  size_t element_bytes = 1;  // of an image
  // Under objects_lock: what is mapped for writing, and so will be sent when it is unmapped.
  struct Mapping {
    const void* pointer;
    size_t bytes;
    uint64_t offset_bytes;
  };
  std::vector<Mapping> written_mappings;
};
using MemoryPointer = std::shared_ptr<MemoryInfo>;

MemoryPointer memory_of(cl_mem memory);
MemoryPointer memory_made(cl_mem memory);
MemoryPointer known_memory(const void* handle);
bool is_last_reference(cl_mem memory);
void memory_released(cl_mem memory);

// Shared virtual memory, and Intel's USM. Its key and its address are both its pointer.
MemoryPointer svm_made(cl_context context, const void* pointer, size_t bytes, Memory memory = Memory::svm);
MemoryPointer svm_holding(const void* pointer);
void svm_freed(const void* pointer);

struct KernelInfo {
  Text name = Text::none;
  Arguments arguments;
  struct Parameter {
    Text name;
    bool is_const;
    bool is_buffer;
  };
  std::vector<Parameter> parameters;  // empty unless the driver tells
  uint32_t described = 0;
};

std::shared_ptr<KernelInfo> kernel_of(cl_kernel kernel);
// The handle has just been made, and may have meant another kernel before.
void kernel_made(cl_kernel kernel, cl_kernel clone_of = nullptr);
void describe(Writer& writer, KernelInfo& kernel, int64_t time_ns);

}  // namespace xferprof::opencl_hooks
