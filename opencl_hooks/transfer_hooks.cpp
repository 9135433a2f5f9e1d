// Reads, writes, copies, fills and migrations. A fill or a copy moves nothing over the link, and is `d2d`.
#include "opencl_hooks/enqueueing.h"

namespace xferprof::opencl_hooks {
namespace {

template <Direction kDirection>
using HostData = std::conditional_t<kDirection == Direction::h2d, const void*, void*>;

size_t volume_of(const size_t* region) { return region != nullptr ? region[0] * region[1] * region[2] : 0; }

// A rectangle or part of an image is no one range of bytes, so it has no offset.
void transfer_region(Enqueueing& command, Direction direction, cl_mem memory, const size_t* region,
                     cl_mem source = nullptr) {
  if (!command) return;
  const MemoryPointer to = memory_of(memory);
  const MemoryPointer from = memory_of(source);
  const size_t element_bytes =
      std::max(to != nullptr ? to->element_bytes : 1, from != nullptr ? from->element_bytes : 1);
  command.transfer(direction, to.get(), volume_of(region) * element_bytes, kNoAddress, from.get());
}

template <Direction kDirection, class Real>
cl_int move_buffer(const Scope& scope, Real real, cl_command_queue queue, cl_mem memory, cl_bool blocking,
                   size_t offset_bytes, size_t bytes, HostData<kDirection> data, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  static TransferFunction function(kDirection == Direction::h2d ? "clEnqueueWriteBuffer"
                                                                : "clEnqueueReadBuffer");
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  if (command) command.transfer(kDirection, memory_of(memory).get(), bytes, offset_bytes);
  command.hash(kDirection, data, bytes);
  return command.enqueued(
      real(queue, memory, blocking, offset_bytes, bytes, data, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueWriteBuffer, move_buffer<Direction::h2d, CL_REAL(clEnqueueWriteBuffer)>);
OPENCL_HOOK(clEnqueueReadBuffer, move_buffer<Direction::d2h, CL_REAL(clEnqueueReadBuffer)>);

template <Direction kDirection, class Real>
cl_int move_rectangle(const Scope& scope, Real real, cl_command_queue queue, cl_mem memory, cl_bool blocking,
                      const size_t* origin, const size_t* host_origin, const size_t* region, size_t row_pitch,
                      size_t slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                      HostData<kDirection> data, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static TransferFunction function(kDirection == Direction::h2d ? "clEnqueueWriteBufferRect"
                                                                : "clEnqueueReadBufferRect");
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  transfer_region(command, kDirection, memory, region);
  return command.enqueued(real(queue, memory, blocking, origin, host_origin, region, row_pitch, slice_pitch,
                               host_row_pitch, host_slice_pitch, data, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueWriteBufferRect, move_rectangle<Direction::h2d, CL_REAL(clEnqueueWriteBufferRect)>);
OPENCL_HOOK(clEnqueueReadBufferRect, move_rectangle<Direction::d2h, CL_REAL(clEnqueueReadBufferRect)>);

template <Direction kDirection, class Real>
cl_int move_image(const Scope& scope, Real real, cl_command_queue queue, cl_mem image, cl_bool blocking,
                  const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                  HostData<kDirection> data, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static TransferFunction function(kDirection == Direction::h2d ? "clEnqueueWriteImage"
                                                                : "clEnqueueReadImage");
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  transfer_region(command, kDirection, image, region);
  return command.enqueued(real(queue, image, blocking, origin, region, row_pitch, slice_pitch, data, waits,
                               wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueWriteImage, move_image<Direction::h2d, CL_REAL(clEnqueueWriteImage)>);
OPENCL_HOOK(clEnqueueReadImage, move_image<Direction::d2h, CL_REAL(clEnqueueReadImage)>);

cl_int copy_buffer(const Scope& scope, CL_REAL(clEnqueueCopyBuffer) real, cl_command_queue queue, cl_mem from,
                   cl_mem to, size_t from_offset, size_t to_offset, size_t bytes, cl_uint waits,
                   const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCopyBuffer", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  if (command) command.transfer(Direction::d2d, memory_of(to).get(), bytes, to_offset, memory_of(from).get());
  return command.enqueued(
      real(queue, from, to, from_offset, to_offset, bytes, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueCopyBuffer, copy_buffer);

cl_int copy_rectangle(const Scope& scope, CL_REAL(clEnqueueCopyBufferRect) real, cl_command_queue queue,
                      cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                      const size_t* region, size_t from_row, size_t from_slice, size_t to_row,
                      size_t to_slice, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCopyBufferRect", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_region(command, Direction::d2d, to, region, from);
  return command.enqueued(real(queue, from, to, from_origin, to_origin, region, from_row, from_slice, to_row,
                               to_slice, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueCopyBufferRect, copy_rectangle);

cl_int copy_image(const Scope& scope, CL_REAL(clEnqueueCopyImage) real, cl_command_queue queue, cl_mem from,
                  cl_mem to, const size_t* from_origin, const size_t* to_origin, const size_t* region,
                  cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCopyImage", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_region(command, Direction::d2d, to, region, from);
  return command.enqueued(
      real(queue, from, to, from_origin, to_origin, region, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueCopyImage, copy_image);

cl_int copy_image_to_buffer(const Scope& scope, CL_REAL(clEnqueueCopyImageToBuffer) real,
                            cl_command_queue queue, cl_mem from, cl_mem to, const size_t* origin,
                            const size_t* region, size_t offset_bytes, cl_uint waits,
                            const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCopyImageToBuffer", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_region(command, Direction::d2d, to, region, from);
  return command.enqueued(
      real(queue, from, to, origin, region, offset_bytes, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueCopyImageToBuffer, copy_image_to_buffer);

cl_int copy_buffer_to_image(const Scope& scope, CL_REAL(clEnqueueCopyBufferToImage) real,
                            cl_command_queue queue, cl_mem from, cl_mem to, size_t offset_bytes,
                            const size_t* origin, const size_t* region, cl_uint waits,
                            const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueCopyBufferToImage", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_region(command, Direction::d2d, to, region, from);
  return command.enqueued(
      real(queue, from, to, offset_bytes, origin, region, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueCopyBufferToImage, copy_buffer_to_image);

cl_int fill_buffer(const Scope& scope, CL_REAL(clEnqueueFillBuffer) real, cl_command_queue queue,
                   cl_mem memory, const void* pattern, size_t pattern_bytes, size_t offset_bytes,
                   size_t bytes, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueFillBuffer", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  if (command) command.transfer(Direction::d2d, memory_of(memory).get(), bytes, offset_bytes);
  return command.enqueued(
      real(queue, memory, pattern, pattern_bytes, offset_bytes, bytes, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueFillBuffer, fill_buffer);

cl_int fill_image(const Scope& scope, CL_REAL(clEnqueueFillImage) real, cl_command_queue queue, cl_mem image,
                  const void* colour, const size_t* origin, const size_t* region, cl_uint waits,
                  const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueFillImage", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  transfer_region(command, Direction::d2d, image, region);
  return command.enqueued(real(queue, image, colour, origin, region, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueFillImage, fill_image);

cl_int migrate(const Scope& scope, CL_REAL(clEnqueueMigrateMemObjects) real, cl_command_queue queue,
               cl_uint count, const cl_mem* memories, cl_mem_migration_flags flags, cl_uint waits,
               const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueMigrateMemObjects", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event, false, Command::kMigration);
  const Direction direction = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Direction::d2h : Direction::h2d;
  const bool moves_data = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
  for (cl_uint i = 0; command && memories != nullptr && i < count; ++i)
    if (const MemoryPointer memory = memory_of(memories[i]))
      command.transfer(direction, memory.get(), moves_data ? memory->record.bytes : 0, 0);
  return command.enqueued(real(queue, count, memories, flags, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueMigrateMemObjects, migrate);

uint64_t offset_in(const MemoryInfo& svm, const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) - svm.record.address;
}

cl_int copy_svm(const Scope& scope, CL_REAL(clEnqueueSVMMemcpy) real, cl_command_queue queue,
                cl_bool blocking, void* to, const void* from, size_t bytes, cl_uint waits,
                const cl_event* wait_list, cl_event* event) {
  static TransferFunction function("clEnqueueSVMMemcpy");
  Enqueueing command(scope, function(blocking), queue, {waits, wait_list}, event, blocking);
  const MemoryPointer target = command ? svm_holding(to) : nullptr;
  const MemoryPointer source = command ? svm_holding(from) : nullptr;
  if (target != nullptr) {
    command.transfer(source != nullptr ? Direction::d2d : Direction::h2d, target.get(), bytes,
                     offset_in(*target, to), source.get());
  } else if (source != nullptr) {
    command.transfer(Direction::d2h, source.get(), bytes, offset_in(*source, from));
  }
  return command.enqueued(real(queue, blocking, to, from, bytes, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueSVMMemcpy, copy_svm);

cl_int fill_svm(const Scope& scope, CL_REAL(clEnqueueSVMMemFill) real, cl_command_queue queue, void* pointer,
                const void* pattern, size_t pattern_bytes, size_t bytes, cl_uint waits,
                const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueSVMMemFill", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  if (const MemoryPointer svm = command ? svm_holding(pointer) : nullptr)
    command.transfer(Direction::d2d, svm.get(), bytes, offset_in(*svm, pointer));
  return command.enqueued(
      real(queue, pointer, pattern, pattern_bytes, bytes, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueSVMMemFill, fill_svm);

cl_int migrate_svm(const Scope& scope, CL_REAL(clEnqueueSVMMigrateMem) real, cl_command_queue queue,
                   cl_uint count, const void** pointers, const size_t* sizes, cl_mem_migration_flags flags,
                   cl_uint waits, const cl_event* wait_list, cl_event* event) {
  static Function function("clEnqueueSVMMigrateMem", Api::opencl, Role::enqueue);
  Enqueueing command(scope, function, queue, {waits, wait_list}, event);
  const Direction direction = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Direction::d2h : Direction::h2d;
  const bool moves_data = (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0;
  for (cl_uint i = 0; command && moves_data && pointers != nullptr && i < count; ++i) {
    const bool whole = sizes == nullptr || sizes[i] == 0;
    if (const MemoryPointer svm = svm_holding(pointers[i]))
      command.transfer(direction, svm.get(), whole ? svm->record.bytes : sizes[i],
                       whole ? 0 : offset_in(*svm, pointers[i]));
  }
  return command.enqueued(real(queue, count, pointers, sizes, flags, waits, wait_list, command.event()));
}
OPENCL_HOOK(clEnqueueSVMMigrateMem, migrate_svm);

}  // namespace
}  // namespace xferprof::opencl_hooks
