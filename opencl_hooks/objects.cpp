#include "opencl_hooks/objects.h"

#include <unistd.h>

#include "core/interpose/loaded_objects.h"

namespace xferprof::opencl_hooks {
namespace {

HandleMap<QueueInfo> queues;
HandleMap<MemoryInfo> memories;
HandleMap<MemoryInfo> svm_allocations;
HandleMap<KernelInfo> kernels;

// The value of a clGet...Info query, or zero.
template <class Value, class Query, class... Subject>
Value ask(Query query, Subject... subject) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer
  return query != nullptr && query(subject..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

using Name = std::array<char, 1024>;
std::string_view text_in(const Name& name) { return {name.data(), strnlen(name.data(), name.size())}; }

// Its place among all devices of its platform, which tells it from another of its name in any process.
uint32_t index_of(cl_device_id device) {
  const cl_icd_dispatch& driver = driver_of(device);
  std::array<cl_device_id, 64> all{};
  auto* const platform = ask<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  if (platform != nullptr)
    driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, all.size(), all.data(), nullptr);
  const auto* const found = std::find(all.cbegin(), all.cend(), device);
  return found != all.cend() ? found - all.cbegin() : Device::kNoIndex;
}

DeviceInfo* opencl_device(cl_device_id id) {
  DeviceInfo* device = id != nullptr ? device_for(key_of(id), Api::opencl) : nullptr;
  if (device == nullptr || device->record.name != Text::none) return device;
  const Name name = ask<Name>(driver_of(id).clGetDeviceInfo, id, CL_DEVICE_NAME);
  return device_opened(key_of(id), is_xrt_object(id) ? Api::xrt : Api::opencl, index_of(id), text_in(name),
                       {});
}

// Null if the context has several: the first command then tells.
DeviceInfo* only_device_of(cl_context context) {
  if (context == nullptr) return nullptr;
  const auto query = driver_of(context).clGetContextInfo;
  // Asking with too little room is an error, which a driver may print or report to the host's callback.
  size_t bytes = 0;
  if (query(context, CL_CONTEXT_DEVICES, 0, nullptr, &bytes) != CL_SUCCESS || bytes != sizeof(void*))
    return nullptr;
  return opencl_device(ask<cl_device_id>(query, context, CL_CONTEXT_DEVICES));
}

void fill_queue(QueueInfo& info, cl_command_queue queue) {
  const auto query = driver_of(queue).clGetCommandQueueInfo;
  const auto properties = ask<cl_command_queue_properties>(query, queue, CL_QUEUE_PROPERTIES);
  info.device = opencl_device(ask<cl_device_id>(query, queue, CL_QUEUE_DEVICE));
  info.queue = queue;
  info.in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  info.profiled = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  info.over_xrt = is_xrt_object(queue);
}

void forget_memory(cl_mem memory, void*) {
  if (const MemoryPointer info = memories.take(memory)) buffer_freed(*info);
}

void fill_memory(MemoryInfo& info, cl_mem memory) {
  const cl_icd_dispatch& driver = driver_of(memory);
  const auto query = driver.clGetMemObjectInfo;
  const auto flags = ask<cl_mem_flags>(query, memory, CL_MEM_FLAGS);
  Buffer& record = info.record;
  record.key = key_of(memory);
  record.bytes = ask<size_t>(query, memory, CL_MEM_SIZE);
  record.memory = (flags & CL_MEM_USE_HOST_PTR) != 0 ? Memory::user_pointer : Memory::device;
  if ((flags & CL_MEM_READ_ONLY) != 0) record.head.flags |= Buffer::kOnlyRead;
  if ((flags & CL_MEM_WRITE_ONLY) != 0) record.head.flags |= Buffer::kOnlyWritten;
  info.device = only_device_of(ask<cl_context>(query, memory, CL_MEM_CONTEXT));
  if ((info.parent = memory_of(ask<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT))) != nullptr) {
    record.parent_offset_bytes = ask<size_t>(query, memory, CL_MEM_OFFSET);
  } else if (record.memory == Memory::user_pointer && is_xrt_object(memory) &&
             ask<uintptr_t>(query, memory, CL_MEM_HOST_PTR) % getpagesize() != 0) {
    record.head.flags |= Buffer::kUnaligned;
  }
  const auto type = ask<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
  if (type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE)
    info.element_bytes = ask<size_t>(driver.clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE);
  // XRT 2.13 refuses every such callback, and prints an error.
  if (!is_xrt_object(memory) && driver.clSetMemObjectDestructorCallback != nullptr)
    driver.clSetMemObjectDestructorCallback(memory, forget_memory, nullptr);
}

void fill_kernel(KernelInfo& info, cl_kernel kernel) {
  const cl_icd_dispatch& driver = driver_of(kernel);
  info.name = intern(text_in(ask<Name>(driver.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)));
  if (is_xrt_object(kernel)) return;  // the xclbin says more, and XRT prints its errors
  const auto count = ask<cl_uint>(driver.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    const auto query = driver.clGetKernelArgInfo;
    const auto space =
        ask<cl_kernel_arg_address_qualifier>(query, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (space == 0) return info.parameters.clear();
    const auto type = ask<cl_kernel_arg_type_qualifier>(query, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    const Name type_name = ask<Name>(query, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    info.parameters.push_back(
        {intern(text_in(ask<Name>(query, kernel, index, CL_KERNEL_ARG_NAME))),
         (type & CL_KERNEL_ARG_TYPE_CONST) != 0 || space == CL_KERNEL_ARG_ADDRESS_CONSTANT,
         (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) &&
             text_in(type_name).find('*') != std::string_view::npos});
  }
}

}  // namespace

bool is_xrt_object(const void* handle) {
  bool is_xrt = false;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    return is_xrt = object.is_xrt() && object.contains(&driver_of(handle));
  });
  return is_xrt;
}

QueuePointer queue_of(cl_command_queue queue) {
  return queue != nullptr ? queues.find_or_make(queue, [&](QueueInfo& made) { fill_queue(made, queue); })
                          : nullptr;
}

QueuePointer queue_made(cl_command_queue queue, bool profiling_hidden,
                        const cl_queue_properties* hosts_properties) {
  if (queue == nullptr) return nullptr;
  return queues.make(queue, [&](QueueInfo& made) {
    fill_queue(made, queue);
    made.profiling_hidden = profiling_hidden;
    if (hosts_properties == nullptr) return;
    const cl_queue_properties* end = hosts_properties;
    while (*end != 0) end += 2;
    made.hosts_properties.assign(hosts_properties, end + 1);
  });
}

QueuePointer known_queue(cl_command_queue queue) { return queues.find(queue); }

void describe(Writer& writer, QueueInfo& queue, int64_t time_ns) {
  if (queue.described.load(std::memory_order_acquire) == generation()) return;
  capture::describe(writer, queue.device, time_ns);
  const uint8_t flags = (queue.in_order ? Queue::kInOrder : 0) | (queue.over_xrt ? Queue::kOverXrt : 0) |
                        (queue.profiling_hidden ? Queue::kProfilingAdded : 0);
  const Locked locked(objects_lock);
  if (queue.described == generation()) return;
  writer.write(Queue{at(time_ns, 0, flags), key_of(queue.queue),
                     queue.device != nullptr ? queue.device->key() : Key::none});
  queue.described = generation();
}

MemoryPointer memory_of(cl_mem memory) {
  return memory != nullptr
             ? memories.find_or_make(memory, [&](MemoryInfo& made) { fill_memory(made, memory); })
             : nullptr;
}

MemoryPointer memory_made(cl_mem memory) {
  return memory != nullptr ? memories.make(memory, [&](MemoryInfo& made) { fill_memory(made, memory); })
                           : nullptr;
}

MemoryPointer known_memory(const void* handle) { return memories.find(handle); }

bool is_last_reference(cl_mem memory) {
  return ask<cl_uint>(driver_of(memory).clGetMemObjectInfo, memory, CL_MEM_REFERENCE_COUNT) == 1;
}

void memory_released(cl_mem memory) { forget_memory(memory, nullptr); }

MemoryPointer svm_made(cl_context context, const void* pointer, size_t bytes, Memory memory) {
  return svm_allocations.make(pointer, [&](MemoryInfo& made) {
    made.record.key = key_of(pointer);
    made.record.address = reinterpret_cast<uintptr_t>(pointer);
    made.record.bytes = bytes;
    made.record.memory = memory;
    made.device = only_device_of(context);
  });
}

MemoryPointer svm_holding(const void* pointer) {
  MemoryPointer svm = svm_allocations.find_at_or_before(pointer);
  return svm != nullptr && reinterpret_cast<uintptr_t>(pointer) - svm->record.address < svm->record.bytes
             ? svm
             : nullptr;
}

void svm_freed(const void* pointer) {
  if (const MemoryPointer svm = svm_allocations.take(pointer)) buffer_freed(*svm);
}

std::shared_ptr<KernelInfo> kernel_of(cl_kernel kernel) {
  return kernel != nullptr
             ? kernels.find_or_make(kernel, [&](KernelInfo& made) { fill_kernel(made, kernel); })
             : nullptr;
}

void kernel_made(cl_kernel kernel, cl_kernel clone_of) {
  kernels.take(kernel);
  const auto original = kernels.find(clone_of);
  if (kernel != nullptr && original != nullptr)
    kernels.make(kernel, [&](KernelInfo& made) { made = *original; });
}

void describe(Writer& writer, KernelInfo& kernel, int64_t time_ns) {
  kernel.arguments.describe_buffers(writer);
  if (std::exchange(kernel.described, generation()) == generation()) return;
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const KernelInfo::Parameter& parameter = kernel.parameters[index];
    writer.write(KernelArgument{at(time_ns, index, parameter.is_const ? KernelArgument::kConst : 0),
                                kernel.name, parameter.name});
  }
}

}  // namespace xferprof::opencl_hooks
