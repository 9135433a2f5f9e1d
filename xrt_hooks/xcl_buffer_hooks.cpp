// The xcl interface's devices and buffers.
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xcl_objects.h"

namespace xferprof::xrt_hooks {
namespace {

constexpr uint32_t kNoHandle = ~0U;

template <auto Hook>
const void* shim_of() {
  return reinterpret_cast<const void*>(real<Hook>());
}

void* xcl_open(unsigned index, const char* log, int verbosity) {
  static Function function("xclOpen", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  Opening opening;
  Call call(scope, function);
  void* device = real<xcl_open>()(index, log, verbosity);
  call.returned(device == nullptr);
  opening.opened(scope, call, device, index);
  return device;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_open, "xclOpen");

void xcl_close(void* device) {
  const Scope scope(Api::xrt);
  forbid_simulator_clock(device_for(key_of(device), Api::xrt));
  xcl_device_closed(device);
  real<xcl_close>()(device);
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_close, "xclClose");

int xcl_load(void* device, const void* image) {
  static Function function("xclLoadXclBin", Api::xrt, Role::load);
  const Scope scope(Api::xrt);
  Loading loading(device_for(key_of(device), Api::xrt));
  Call call(scope, function);
  const int result = real<xcl_load>()(device, image);
  if (call.returned(result, result != 0) == 0) loading.loaded(scope, call, xclbin_in_memory(image, {}));
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_load, "xclLoadXclBin");

template <Source kSource>
uint32_t xcl_allocate(void* device, Word a, Word b, uint32_t flags) {
  static Function function(kSource == Source::allocation     ? "xclAllocBO"
                           : kSource == Source::user_pointer ? "xclAllocUserPtrBO"
                                                             : "xclImportBO",
                           Api::xrt, Role::alloc);
  const Scope scope(Api::xrt);
  if (kSource == Source::allocation && (flags & kXclCommandFlag) != 0) {
    const uint32_t handle = real<xcl_allocate<kSource>>()(device, a, b, flags);
    if (handle != kNoHandle) xcl_packet_made(device, handle);
    return handle;
  }
  Call call(scope, function);
  const uint32_t handle = real<xcl_allocate<kSource>>()(device, a, b, flags);
  const bool failed = handle >= 0x80000000;  // some shims return a negative errno
  call.returned(failed);
  if (const auto buffer =
          failed ? nullptr : xcl_buffer_made(device, handle, kSource, shim_of<xcl_allocate<kSource>>())) {
    if (kSource == Source::user_pointer) buffer->host_memory = reinterpret_cast<const void*>(a);
    if (scope) describe_again(scope.writer(), *buffer, call.time_ns(), true);
  }
  return handle;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_allocate<Source::allocation>, "xclAllocBO");
XFERPROF_HOOK_FOR(outside_xrt, xcl_allocate<Source::user_pointer>, "xclAllocUserPtrBO");
XFERPROF_HOOK_FOR(outside_xrt, xcl_allocate<Source::import>, "xclImportBO");

void xcl_free(void* device, uint32_t handle) {
  static Function function("xclFreeBO", Api::xrt, Role::free);
  const Scope scope(Api::xrt);
  const BufferPointer buffer = xcl_packet_freed(device, handle) ? nullptr : take_xcl_buffer(device, handle);
  if (buffer == nullptr) return real<xcl_free>()(device, handle);
  Call call(scope, function);
  record_subject(scope, call, buffer.get(), static_cast<int64_t>(buffer->record.bytes));
  buffer_freed(*buffer);
  real<xcl_free>()(device, handle);
  call.returned();
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_free, "xclFreeBO");

void* xcl_map(void* device, uint32_t handle, Word writable) {
  static Function function("xclMapBO", Api::xrt, Role::map);
  const Scope scope(Api::xrt);
  const auto is_mapped = [](const void* memory) {
    return memory != nullptr && reinterpret_cast<intptr_t>(memory) != -1;
  };
  if (const auto packet = xcl_packet_of(device, handle)) {
    void* memory = real<xcl_map>()(device, handle, writable);
    if (is_mapped(memory)) xcl_packet_mapped(packet, memory);
    return memory;
  }
  Call call(scope, function);
  void* memory = real<xcl_map>()(device, handle, writable);
  call.returned(!is_mapped(memory));
  if (const auto buffer = is_mapped(memory) ? xcl_buffer_of(device, handle, shim_of<xcl_map>()) : nullptr) {
    xcl_buffer_mapped(buffer, memory);
    record_subject(scope, call, buffer.get(), -1);
  }
  return memory;
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_map, "xclMapBO");

int xcl_unmap(void* device, uint32_t handle, void* memory) {
  xcl_unmapping(memory);
  return real<xcl_unmap>()(device, handle, memory);
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_unmap, "xclUnmapBO");

// A mapping is the host's, and PYNQ and many others remove it themselves.
int unmap_memory(void* memory, size_t bytes) {
  if (this_thread.inside == 0) xcl_unmapping(memory);
  return real<unmap_memory>()(memory, bytes);
}
XFERPROF_HOOK_FOR(outside_xrt, unmap_memory, "munmap");

int xcl_sync(void* device, uint32_t handle, int direction, size_t bytes, size_t offset_bytes) {
  static Function function("xclSyncBO", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  const BufferPointer buffer = scope ? xcl_buffer_of(device, handle, shim_of<xcl_sync>()) : nullptr;
  SyncCall call(scope, function, buffer.get(), direction, bytes, offset_bytes);
  return call.returned(real<xcl_sync>()(device, handle, direction, bytes, offset_bytes));
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_sync, "xclSyncBO");

int xcl_copy(void* device, uint32_t to, uint32_t from, size_t bytes, size_t to_offset_bytes,
             size_t from_offset_bytes) {
  static Function function("xclCopyBO", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  if (scope)
    record_copy(scope, call, xcl_buffer_of(device, to, shim_of<xcl_copy>()).get(),
                xcl_buffer_of(device, from, shim_of<xcl_copy>()).get(), bytes, to_offset_bytes);
  const int result = real<xcl_copy>()(device, to, from, bytes, to_offset_bytes, from_offset_bytes);
  return call.returned(result, result != 0);
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_copy, "xclCopyBO");

template <Role kRole>
ssize_t xcl_copy_in_host_memory(void* device, uint32_t handle, void* data, size_t bytes,
                                size_t offset_bytes) {
  static Function function(kRole == Role::host_write ? "xclWriteBO" : "xclReadBO", Api::xrt, kRole);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  if (scope)
    record_subject(scope, call,
                   xcl_buffer_of(device, handle, shim_of<xcl_copy_in_host_memory<kRole>>()).get(),
                   static_cast<int64_t>(bytes));
  const ssize_t result = real<xcl_copy_in_host_memory<kRole>>()(device, handle, data, bytes, offset_bytes);
  return call.returned(result, result < 0);
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_copy_in_host_memory<Role::host_write>, "xclWriteBO");
XFERPROF_HOOK_FOR(outside_xrt, xcl_copy_in_host_memory<Role::host_read>, "xclReadBO");

// To or from an address on the device, with no buffer.
template <Direction kDirection>
ssize_t xcl_unmanaged(void* device, unsigned flags, void* data, size_t bytes, uint64_t address) {
  static Function function(kDirection == Direction::h2d ? "xclUnmgdPwrite" : "xclUnmgdPread", Api::xrt,
                           Role::transfer);
  const Scope scope(Api::xrt);
  if (scope) describe(scope.writer(), device_for(key_of(device), Api::xrt), now_ns());
  Call call(scope, function);
  if (scope)
    scope.writer().write(
        Transfer{at(call.time_ns()), key_of(device), Key::none, Key::none, bytes, address, kDirection});
  const ssize_t result = real<xcl_unmanaged<kDirection>>()(device, flags, data, bytes, address);
  return call.returned(result, result < 0);
}
XFERPROF_HOOK_FOR(outside_xrt, xcl_unmanaged<Direction::h2d>, "xclUnmgdPwrite");
XFERPROF_HOOK_FOR(outside_xrt, xcl_unmanaged<Direction::d2h>, "xclUnmgdPread");

}  // namespace
}  // namespace xferprof::xrt_hooks
