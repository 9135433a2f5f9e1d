// Mapping brings a region to the host, unless its contents are to be discarded. Unmapping sends it back if it
// could be written.
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

// A transfer of no bytes makes no row, but tells ingest which buffer a command is about.
void record_map(Enqueueing& command, MemoryInfo* memory, cl_map_flags flags, size_t bytes,
                uint64_t offset_bytes) {
  command.transfer(Direction::d2h, memory, (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0 ? 0 : bytes,
                   offset_bytes);
}

void remember_mapping(MemoryInfo* memory, cl_map_flags flags, const MemoryInfo::Mapping& mapping) {
  if (memory == nullptr || mapping.pointer == nullptr || flags == CL_MAP_READ) return;
  guarded([&] {
    const Locked locked(objects_lock);
    memory->written_mappings.push_back(mapping);
  });
}

void record_unmap(Enqueueing& command, MemoryInfo* memory, const void* pointer) {
  if (memory == nullptr) return;
  MemoryInfo::Mapping mapping{};
  {
    const Locked locked(objects_lock);
    auto& mappings = memory->written_mappings;
    const auto found = std::find_if(mappings.begin(), mappings.end(),
                                    [&](const auto& other) { return other.pointer == pointer; });
    if (found == mappings.end()) return;
    mapping = *found;
    mappings.erase(found);
  }
  command.transfer(Direction::h2d, memory, mapping.bytes, mapping.offset_bytes);
}

void* map_buffer(const Scope& scope, CL_REAL(clEnqueueMapBuffer) real, cl_command_queue queue, cl_mem handle,
                 cl_bool blocking, cl_map_flags flags, size_t offset_bytes, size_t bytes, cl_uint waits,
                 const cl_event* wait_list, cl_event* event, cl_int* hosts_error) {
  static TransferFunction function("clEnqueueMapBuffer");
  const MemoryPointer memory = memory_of(handle);
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  record_map(command, memory.get(), flags, bytes, offset_bytes);
  cl_int error = CL_SUCCESS;
  void* pointer = with_error(hosts_error, error, [&](cl_int* code) {
    return real(queue, handle, blocking, flags, offset_bytes, bytes, waits, wait_list, command.event(), code);
  });
  command.enqueued(error);
  remember_mapping(memory.get(), flags, {pointer, bytes, offset_bytes});
  return pointer;
}
OPENCL_HOOK(clEnqueueMapBuffer, map_buffer);

void* map_image(const Scope& scope, CL_REAL(clEnqueueMapImage) real, cl_command_queue queue, cl_mem handle,
                cl_bool blocking, cl_map_flags flags, const size_t* origin, const size_t* region,
                size_t* row_pitch, size_t* slice_pitch, cl_uint waits, const cl_event* wait_list,
                cl_event* event, cl_int* hosts_error) {
  static TransferFunction function("clEnqueueMapImage");
  const MemoryPointer image = memory_of(handle);
  const size_t bytes =
      image != nullptr && region != nullptr ? region[0] * region[1] * region[2] * image->element_bytes : 0;
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  record_map(command, image.get(), flags, bytes, kNoAddress);
  cl_int error = CL_SUCCESS;
  void* pointer = with_error(hosts_error, error, [&](cl_int* code) {
    return real(queue, handle, blocking, flags, origin, region, row_pitch, slice_pitch, waits, wait_list,
                command.event(), code);
  });
  command.enqueued(error);
  remember_mapping(image.get(), flags, {pointer, bytes, kNoAddress});
  return pointer;
}
OPENCL_HOOK(clEnqueueMapImage, map_image);

cl_int unmap_memory(const Scope& scope, CL_REAL(clEnqueueUnmapMemObject) real, cl_command_queue queue,
                    cl_mem handle, void* pointer, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueUnmapMemObject", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  record_unmap(command, known_memory(handle).get(), pointer);
  return command.enqueued(real(queue, handle, pointer, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueUnmapMemObject, unmap_memory);

cl_int map_svm(const Scope& scope, CL_REAL(clEnqueueSVMMap) real, cl_command_queue queue, cl_bool blocking,
               cl_map_flags flags, void* pointer, size_t bytes, cl_uint waits, const cl_event* wait_list,
               cl_event* event) {
  static TransferFunction function("clEnqueueSVMMap");
  const MemoryPointer svm = svm_holding(pointer);
  const uint64_t offset_bytes =
      svm != nullptr ? reinterpret_cast<uintptr_t>(pointer) - svm->record.address : 0;
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  if (svm != nullptr) record_map(command, svm.get(), flags, bytes, offset_bytes);
  const cl_int result =
      command.enqueued(real(queue, blocking, flags, pointer, bytes, waits, wait_list, command.event()));
  if (result == CL_SUCCESS) remember_mapping(svm.get(), flags, {pointer, bytes, offset_bytes});
  return result;
}
OPENCL_HOOK(clEnqueueSVMMap, map_svm);

cl_int unmap_svm(const Scope& scope, CL_REAL(clEnqueueSVMUnmap) real, cl_command_queue queue, void* pointer,
                 cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueSVMUnmap", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  record_unmap(command, svm_holding(pointer).get(), pointer);
  return command.enqueued(real(queue, pointer, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueSVMUnmap, unmap_svm);

}  // namespace
}  // namespace xferprof::opencl_hooks
