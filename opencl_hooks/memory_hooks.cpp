// The making and freeing of buffers, images and shared virtual memory.
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

template <class Make>
cl_mem make_memory(const Scope& scope, Function& function, cl_mem_flags flags, const void* host_data,
                   Make make) {
  Call call(scope, function);
  const int64_t start_ns = call.time_ns();
  cl_mem memory = make();
  call.returned(memory == nullptr);
  const MemoryPointer info = memory_made(memory);
  if (!scope || info == nullptr) return memory;
  describe_again(scope.writer(), *info, call.time_ns(), true);
  // XRT only copies it in host memory, and sends it later with a sync that is recorded.
  if ((flags & CL_MEM_COPY_HOST_PTR) != 0 && !is_xrt_object(memory)) {
    scope.writer().write(
        Transfer{at(start_ns), Key::none, info->key(), Key::none, info->record.bytes, 0, Direction::h2d});
    if (is_hashing() && info->element_bytes == 1)
      record_hash(scope.writer(), host_data, info->record.bytes, call.time_ns());
  }
  return memory;
}

cl_mem create_buffer(const Scope& scope, CL_REAL(clCreateBuffer) real, cl_context context, cl_mem_flags flags,
                     size_t bytes, void* data, cl_int* error) {
  static Function function("clCreateBuffer", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, data, [&] { return real(context, flags, bytes, data, error); });
}
OPENCL_HOOK(clCreateBuffer, create_buffer);

cl_mem create_buffer_with_properties(const Scope& scope, CL_REAL(clCreateBufferWithProperties) real,
                                     cl_context context, const cl_mem_properties* properties,
                                     cl_mem_flags flags, size_t bytes, void* data, cl_int* error) {
  static Function function("clCreateBufferWithProperties", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, data,
                     [&] { return real(context, properties, flags, bytes, data, error); });
}
OPENCL_HOOK(clCreateBufferWithProperties, create_buffer_with_properties);

cl_mem create_sub_buffer(const Scope& scope, CL_REAL(clCreateSubBuffer) real, cl_mem parent,
                         cl_mem_flags flags, cl_buffer_create_type type, const void* region, cl_int* error) {
  static Function function("clCreateSubBuffer", Api::opencl, Role::alloc);
  return make_memory(scope, function, 0, nullptr, [&] { return real(parent, flags, type, region, error); });
}
OPENCL_HOOK(clCreateSubBuffer, create_sub_buffer);

cl_mem create_image(const Scope& scope, CL_REAL(clCreateImage) real, cl_context context, cl_mem_flags flags,
                    const cl_image_format* format, const cl_image_desc* description, void* data,
                    cl_int* error) {
  static Function function("clCreateImage", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, nullptr,
                     [&] { return real(context, flags, format, description, data, error); });
}
OPENCL_HOOK(clCreateImage, create_image);

cl_mem create_image_with_properties(const Scope& scope, CL_REAL(clCreateImageWithProperties) real,
                                    cl_context context, const cl_mem_properties* properties,
                                    cl_mem_flags flags, const cl_image_format* format,
                                    const cl_image_desc* description, void* data, cl_int* error) {
  static Function function("clCreateImageWithProperties", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, nullptr,
                     [&] { return real(context, properties, flags, format, description, data, error); });
}
OPENCL_HOOK(clCreateImageWithProperties, create_image_with_properties);

cl_mem create_image_2d(const Scope& scope, CL_REAL(clCreateImage2D) real, cl_context context,
                       cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                       size_t pitch, void* data, cl_int* error) {
  static Function function("clCreateImage2D", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, nullptr,
                     [&] { return real(context, flags, format, width, height, pitch, data, error); });
}
OPENCL_HOOK(clCreateImage2D, create_image_2d);

cl_mem create_image_3d(const Scope& scope, CL_REAL(clCreateImage3D) real, cl_context context,
                       cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                       size_t depth, size_t row_pitch, size_t slice_pitch, void* data, cl_int* error) {
  static Function function("clCreateImage3D", Api::opencl, Role::alloc);
  return make_memory(scope, function, flags, nullptr, [&] {
    return real(context, flags, format, width, height, depth, row_pitch, slice_pitch, data, error);
  });
}
OPENCL_HOOK(clCreateImage3D, create_image_3d);

// One that a command still holds goes later: that is seen through its callback, or on XRT through the buffer
// below.
cl_int release_memory(const Scope& scope, CL_REAL(clReleaseMemObject) real, cl_mem memory) {
  static Function function("clReleaseMemObject", Api::opencl, Role::free);
  const MemoryPointer info = known_memory(memory);
  if (info == nullptr || !is_last_reference(memory)) return real(memory);
  Call call(scope, function);
  call.detail(info->key(), static_cast<int64_t>(info->record.bytes));
  if (is_xrt_object(memory)) memory_released(memory);
  const cl_int result = real(memory);
  return call.returned(result, result != CL_SUCCESS);
}
OPENCL_HOOK(clReleaseMemObject, release_memory);

void* allocate_svm(const Scope& scope, CL_REAL(clSVMAlloc) real, cl_context context, cl_svm_mem_flags flags,
                   size_t bytes, cl_uint alignment) {
  static Function function("clSVMAlloc", Api::opencl, Role::alloc);
  Call call(scope, function);
  void* pointer = real(context, flags, bytes, alignment);
  call.returned(pointer == nullptr);
  const MemoryPointer svm = pointer != nullptr ? svm_made(context, pointer, bytes) : nullptr;
  if (scope && svm != nullptr) describe_again(scope.writer(), *svm, call.time_ns(), true);
  return pointer;
}
OPENCL_HOOK(clSVMAlloc, allocate_svm);

void free_svm(const Scope& scope, CL_REAL(clSVMFree) real, cl_context context, void* pointer) {
  static Function function("clSVMFree", Api::opencl, Role::free);
  Call call(scope, function);
  svm_freed(pointer);
  real(context, pointer);
  call.returned();
}
OPENCL_HOOK(clSVMFree, free_svm);

cl_int enqueue_free_svm(const Scope& scope, CL_REAL(clEnqueueSVMFree) real, cl_command_queue queue,
                        cl_uint count, void** pointers,
                        void (*callback)(cl_command_queue, cl_uint, void**, void*), void* data, cl_uint waits,
                        const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueSVMFree", Api::opencl, Role::free);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  const cl_int result =
      command.enqueued(real(queue, count, pointers, callback, data, waits, wait_list, command.event()));
  for (cl_uint i = 0; result == CL_SUCCESS && callback == nullptr && i < count; ++i) svm_freed(pointers[i]);
  return result;
}
OPENCL_HOOK(clEnqueueSVMFree, enqueue_free_svm);

}  // namespace
}  // namespace xferprof::opencl_hooks
