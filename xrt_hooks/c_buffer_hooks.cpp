// The C API's buffers.
#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {
namespace {

template <Source kSource>
void* c_allocate(Word a, Word b, Word c, Word d, Word e) {
  static Function function(kSource == Source::allocation     ? "xrtBOAlloc"
                           : kSource == Source::user_pointer ? "xrtBOAllocUserPtr"
                           : kSource == Source::import       ? "xrtBOImport"
                           : kSource == Source::part         ? "xrtBOSubAlloc"
                                                             : "xrtBOAllocFromXcl",
                           Api::xrt, Role::alloc);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  void* handle = real<c_allocate<kSource>>()(a, b, c, d, e);
  call.returned(handle == nullptr);
  const bool is_part = kSource == Source::part;
  c_buffer_made(scope, call, handle, kSource, is_part ? reinterpret_cast<void*>(a) : nullptr,
                is_part ? c : 0);
  return handle;
}
XFERPROF_HOOK(c_allocate<Source::allocation>, "xrtBOAlloc");
XFERPROF_HOOK(c_allocate<Source::user_pointer>, "xrtBOAllocUserPtr");
XFERPROF_HOOK(c_allocate<Source::import>, "xrtBOImport");
XFERPROF_HOOK(c_allocate<Source::part>, "xrtBOSubAlloc");
XFERPROF_HOOK(c_allocate<Source::opaque>, "xrtBOAllocFromXcl");

int c_free(void* handle) {
  static Function function("xrtBOFree", Api::xrt, Role::free);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  if (const BufferPointer buffer = take_c_buffer(handle)) {
    record_subject(scope, call, buffer.get(), static_cast<int64_t>(buffer->record.bytes));
    buffer_freed(*buffer);
  }
  const int result = real<c_free>()(handle);
  return call.returned(result, result != 0);
}
XFERPROF_HOOK(c_free, "xrtBOFree");

int c_sync(void* handle, int direction, size_t bytes, size_t offset_bytes) {
  static Function function("xrtBOSync", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  const BufferPointer buffer = buffer_of_c_handle(handle);
  SyncCall call(scope, function, buffer.get(), direction, bytes, offset_bytes);
  return call.returned(real<c_sync>()(handle, direction, bytes, offset_bytes));
}
XFERPROF_HOOK(c_sync, "xrtBOSync");

int c_copy(void* to, void* from, size_t bytes, size_t to_offset_bytes, size_t from_offset_bytes) {
  static Function function("xrtBOCopy", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_copy(scope, call, buffer_of_c_handle(to).get(), buffer_of_c_handle(from).get(), bytes,
              to_offset_bytes);
  const int result = real<c_copy>()(to, from, bytes, to_offset_bytes, from_offset_bytes);
  return call.returned(result, result != 0);
}
XFERPROF_HOOK(c_copy, "xrtBOCopy");

template <Role kRole>
int c_access(void* handle, void* data, size_t bytes, size_t offset_bytes) {
  constexpr const char* kName = kRole == Role::host_write ? "xrtBOWrite" : "xrtBORead";
  static Function function(kName, Api::xrt, kRole);
  static Function by_dma(kName, Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  const BufferPointer buffer = buffer_of_c_handle(handle);
  if (is_accessed_by_dma(buffer.get())) {
    SyncCall call(scope, by_dma, buffer.get(), kRole == Role::host_write ? kToDevice : kFromDevice, bytes,
                  offset_bytes);
    return call.returned(real<c_access<kRole>>()(handle, data, bytes, offset_bytes));
  }
  Call call(scope, function);
  record_subject(scope, call, buffer.get(), static_cast<int64_t>(bytes));
  const int result = real<c_access<kRole>>()(handle, data, bytes, offset_bytes);
  return call.returned(result, result != 0);
}
XFERPROF_HOOK(c_access<Role::host_write>, "xrtBOWrite");
XFERPROF_HOOK(c_access<Role::host_read>, "xrtBORead");

void* c_map(void* handle) {
  static Function function("xrtBOMap", Api::xrt, Role::map);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_subject(scope, call, buffer_of_c_handle(handle).get(), -1);
  void* memory = real<c_map>()(handle);
  call.returned(memory == nullptr);
  return memory;
}
XFERPROF_HOOK(c_map, "xrtBOMap");

}  // namespace
}  // namespace xferprof::xrt_hooks
