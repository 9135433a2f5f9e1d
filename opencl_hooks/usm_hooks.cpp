// Intel's unified shared memory, through which oneAPI moves its data. An allocation is known by its address,
// as one of SVM is. One in the host's memory is the host's side of a copy, like any other pointer.
#include "opencl_hooks/enqueueing.h"
#include "opencl_hooks/extensions.h"

namespace xferprof::opencl_hooks {
namespace {

void* usm_made(const Scope& scope, Call& call, cl_context context, void* pointer, size_t bytes,
               Memory memory) {
  call.returned(pointer == nullptr);
  const MemoryPointer usm = pointer != nullptr ? svm_made(context, pointer, bytes, memory) : nullptr;
  if (scope && usm != nullptr) describe_again(scope.writer(), *usm, call.time_ns(), true);
  return pointer;
}

void* allocate_host_usm(const Scope& scope, clHostMemAllocINTEL_fn real, cl_context context,
                        const cl_mem_properties_intel* properties, size_t bytes, cl_uint alignment,
                        cl_int* error) {
  static Function function("clHostMemAllocINTEL", Api::opencl, Role::alloc);
  Call call(scope, function);
  return usm_made(scope, call, context, real(context, properties, bytes, alignment, error), bytes,
                  Memory::host_only);
}
EXTENSION_HOOK(clHostMemAllocINTEL, allocate_host_usm);

template <Memory kMemory>
void* allocate_usm(const Scope& scope, clDeviceMemAllocINTEL_fn real, cl_context context, cl_device_id device,
                   const cl_mem_properties_intel* properties, size_t bytes, cl_uint alignment,
                   cl_int* error) {
  static Function function(kMemory == Memory::svm ? "clSharedMemAllocINTEL" : "clDeviceMemAllocINTEL",
                           Api::opencl, Role::alloc);
  Call call(scope, function);
  return usm_made(scope, call, context, real(context, device, properties, bytes, alignment, error), bytes,
                  kMemory);
}
EXTENSION_HOOK(clDeviceMemAllocINTEL, allocate_usm<Memory::device_only>);
EXTENSION_HOOK(clSharedMemAllocINTEL, allocate_usm<Memory::svm>);

template <bool kBlocks>
cl_int free_usm(const Scope& scope, clMemFreeINTEL_fn real, cl_context context, void* pointer) {
  static Function function(kBlocks ? "clMemBlockingFreeINTEL" : "clMemFreeINTEL", Api::opencl, Role::free);
  Call call(scope, function);
  svm_freed(pointer);
  const cl_int result = real(context, pointer);
  return call.returned(result, result != CL_SUCCESS);
}
EXTENSION_HOOK(clMemFreeINTEL, free_usm<false>);
EXTENSION_HOOK(clMemBlockingFreeINTEL, free_usm<true>);

cl_int set_usm_argument(const Scope&, clSetKernelArgMemPointerINTEL_fn real, cl_kernel handle, cl_uint index,
                        const void* pointer) {
  const cl_int result = real(handle, index, pointer);
  if (const auto kernel = result == CL_SUCCESS ? kernel_of(handle) : nullptr)
    kernel->arguments.set(index, svm_holding(pointer), pointer);
  return result;
}
EXTENSION_HOOK(clSetKernelArgMemPointerINTEL, set_usm_argument);

// Where a pointer lies in the device's memory. `usm` is null if it does not, or nothing is being recorded.
struct OnDevice {
  OnDevice(const Enqueueing& command, const void* pointer) : usm(command ? svm_holding(pointer) : nullptr) {
    if (usm != nullptr && usm->record.memory == Memory::host_only) usm = nullptr;
    if (usm != nullptr) offset_bytes = reinterpret_cast<uintptr_t>(pointer) - usm->record.address;
  }
  MemoryPointer usm;
  uint64_t offset_bytes = 0;
};

void transfer_usm(Enqueueing& command, Direction direction, const void* pointer, size_t bytes) {
  if (const OnDevice place(command, pointer); place.usm != nullptr)
    command.transfer(direction, place.usm.get(), bytes, place.offset_bytes);
}

cl_int copy_usm(const Scope& scope, clEnqueueMemcpyINTEL_fn real, cl_command_queue queue, cl_bool blocking,
                void* to, const void* from, size_t bytes, cl_uint waits, const cl_event* wait_list,
                cl_event* event) {
  static TransferFunction function("clEnqueueMemcpyINTEL");
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  const OnDevice target(command, to);
  const OnDevice source(command, from);
  if (target.usm != nullptr) {
    command.transfer(source.usm != nullptr ? Direction::d2d : Direction::h2d, target.usm.get(), bytes,
                     target.offset_bytes, source.usm.get());
    if (source.usm == nullptr) command.hash(Direction::h2d, from, bytes);
  } else if (source.usm != nullptr) {
    command.transfer(Direction::d2h, source.usm.get(), bytes, source.offset_bytes);
    command.hash(Direction::d2h, to, bytes);
  }
  return command.enqueued(real(queue, blocking, to, from, bytes, waits, wait_list, command.event()));
}
EXTENSION_HOOK(clEnqueueMemcpyINTEL, copy_usm);

cl_int fill_usm(const Scope& scope, clEnqueueMemFillINTEL_fn real, cl_command_queue queue, void* pointer,
                const void* pattern, size_t pattern_bytes, size_t bytes, cl_uint waits,
                const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueMemFillINTEL", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_usm(command, Direction::d2d, pointer, bytes);
  return command.enqueued(
      real(queue, pointer, pattern, pattern_bytes, bytes, waits, wait_list, command.event()));
}
EXTENSION_HOOK(clEnqueueMemFillINTEL, fill_usm);

cl_int set_usm(const Scope& scope, clEnqueueMemsetINTEL_fn real, cl_command_queue queue, void* pointer,
               cl_int value, size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueMemsetINTEL", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_usm(command, Direction::d2d, pointer, bytes);
  return command.enqueued(real(queue, pointer, value, bytes, waits, wait_list, command.event()));
}
EXTENSION_HOOK(clEnqueueMemsetINTEL, set_usm);

cl_int migrate_usm(const Scope& scope, clEnqueueMigrateMemINTEL_fn real, cl_command_queue queue,
                   const void* pointer, size_t bytes, cl_mem_migration_flags flags, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueMigrateMemINTEL", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  const OnDevice place(command, pointer);
  // Only a shared allocation can change its place.
  if (place.usm != nullptr && place.usm->record.memory == Memory::svm &&
      (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0)
    command.transfer((flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Direction::d2h : Direction::h2d,
                     place.usm.get(), bytes, place.offset_bytes);
  return command.enqueued(real(queue, pointer, bytes, flags, waits, wait_list, command.event()));
}
EXTENSION_HOOK(clEnqueueMigrateMemINTEL, migrate_usm);

// It moves nothing, but other commands may wait for its event.
cl_int advise_usm(const Scope& scope, clEnqueueMemAdviseINTEL_fn real, cl_command_queue queue,
                  const void* pointer, size_t bytes, cl_mem_advice_intel advice, cl_uint waits,
                  const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueMemAdviseINTEL", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  return command.enqueued(real(queue, pointer, bytes, advice, waits, wait_list, command.event()));
}
EXTENSION_HOOK(clEnqueueMemAdviseINTEL, advise_usm);

}  // namespace
}  // namespace xferprof::opencl_hooks
