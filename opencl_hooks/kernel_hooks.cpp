// Kernels, their arguments and their runs.
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

cl_kernel create_kernel(const Scope& scope, CL_REAL(clCreateKernel) real, cl_program program,
                        const char* name, cl_int* error) {
  static Function function("clCreateKernel", Api::opencl, Role::setup);
  Call call(scope, function);
  cl_kernel kernel = real(program, name, error);
  call.returned(kernel == nullptr);
  kernel_made(kernel);
  return kernel;
}
OPENCL_HOOK(clCreateKernel, create_kernel);

cl_int create_kernels(const Scope&, CL_REAL(clCreateKernelsInProgram) real, cl_program program, cl_uint room,
                      cl_kernel* kernels, cl_uint* count_ret) {
  cl_uint count = 0;
  const cl_int result =
      real(program, room, kernels, kernels != nullptr && count_ret == nullptr ? &count : count_ret);
  if (result != CL_SUCCESS || kernels == nullptr) return result;
  for (cl_uint i = 0; i < std::min(room, count_ret != nullptr ? *count_ret : count); ++i)
    kernel_made(kernels[i]);
  return result;
}
OPENCL_HOOK(clCreateKernelsInProgram, create_kernels);

cl_kernel clone_kernel(const Scope&, CL_REAL(clCloneKernel) real, cl_kernel original, cl_int* error) {
  cl_kernel kernel = real(original, error);
  kernel_made(kernel, original);
  return kernel;
}
OPENCL_HOOK(clCloneKernel, clone_kernel);

cl_int set_argument(const Scope& scope, CL_REAL(clSetKernelArg) real, cl_kernel handle, cl_uint index,
                    size_t bytes, const void* value) {
  cl_mem candidate = nullptr;
  if (bytes == sizeof(void*) && value != nullptr) std::memcpy(&candidate, value, sizeof(void*));
  MemoryPointer memory = candidate != nullptr ? known_memory(candidate) : nullptr;
  // XRT gives a buffer its place on the device now.
  if (scope && memory != nullptr) capture::describe(scope.writer(), memory.get());
  this_thread.subject = memory != nullptr ? memory->key() : Key::none;
  const cl_int result = real(handle, index, bytes, value);
  this_thread.subject = Key::none;
  const auto kernel = result == CL_SUCCESS ? kernel_of(handle) : nullptr;
  if (kernel == nullptr) return result;
  // A value that we have not met is asked about only if it is sure to be a buffer.
  if (index < kernel->parameters.size() && kernel->parameters[index].is_buffer && memory == nullptr)
    memory = memory_of(candidate);
  kernel->arguments.set(index, std::move(memory));
  return result;
}
OPENCL_HOOK(clSetKernelArg, set_argument);

cl_int set_svm_argument(const Scope&, CL_REAL(clSetKernelArgSVMPointer) real, cl_kernel handle, cl_uint index,
                        const void* pointer) {
  const cl_int result = real(handle, index, pointer);
  if (const auto kernel = result == CL_SUCCESS ? kernel_of(handle) : nullptr)
    kernel->arguments.set(index, svm_holding(pointer), pointer);
  return result;
}
OPENCL_HOOK(clSetKernelArgSVMPointer, set_svm_argument);

cl_int enqueue_range(const Scope& scope, CL_REAL(clEnqueueNDRangeKernel) real, cl_command_queue queue,
                     cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global_size,
                     const size_t* local_size, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueNDRangeKernel", Api::opencl, Role::start);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  if (command) command.run(kernel_of(kernel).get());
  return command.enqueued(
      real(queue, kernel, dimensions, offset, global_size, local_size, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueNDRangeKernel, enqueue_range);

cl_int enqueue_task(const Scope& scope, CL_REAL(clEnqueueTask) real, cl_command_queue queue, cl_kernel kernel,
                    cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueTask", Api::opencl, Role::start);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  if (command) command.run(kernel_of(kernel).get());
  return command.enqueued(real(queue, kernel, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueTask, enqueue_task);

}  // namespace
}  // namespace xferprof::opencl_hooks
