// Lets Python tell of pyxrt's objects, which may be older than the recording. Each takes the C++ object that
// pybind11 holds, and returns its key. A hook on one of their methods would not do: pyxrt copies the
// addresses of most when it is imported.
#include "core/capture/guarded.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {
namespace {

// An xrt::xclbin of any version.
struct AnyXclbin {
  AnyXclbin(AnyXclbin&&) noexcept;
  ~AnyXclbin() { object_in_pimpl(this).~Object(); }
  void* words[3];
};

void find_loaded_xclbin(const Object& handle, DeviceInfo* device) {
  static Import<Returned(const Object*)> get_uuid("_ZNK3xrt6device15get_xclbin_uuidEv");
  static Import<AnyXclbin(const void*, const void*)> get_xclbin(
      "_ZNK8xrt_core6device10get_xclbinERKN3xrt4uuidE");
  if (get_uuid.get() == nullptr || get_xclbin.get() == nullptr) return;
  const Returned uuid = get_uuid.get()(&handle);
  const auto* bytes = reinterpret_cast<const uint8_t*>(&uuid);
  if (std::all_of(bytes, bytes + sizeof(Uuid), [](uint8_t byte) { return byte == 0; })) return;
  const AnyXclbin xclbin = get_xclbin.get()(handle.get(), &uuid);
  xclbin_loaded(nullptr, device, xclbin_of(&xclbin), now_ns());
  if (device->xclbin != nullptr) allow_simulator_clock(device);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] uint64_t xferprof_capture_pyxrt_buffer(const void* bo) {
  const Scope scope(Api::xrt);
  const Object& handle = *static_cast<const Object*>(bo);
  BufferInfo* buffer = handle != nullptr ? buffer_of(handle).get() : nullptr;
  if (scope) describe(scope.writer(), buffer);
  return static_cast<uint64_t>(key_or_none(buffer));
}

extern "C" [[gnu::visibility("default")]] uint64_t xferprof_capture_pyxrt_device(const void* object) {
  const Scope scope(Api::xrt);
  const Object& handle = *static_cast<const Object*>(object);
  DeviceInfo* device = handle != nullptr ? device_of(handle) : nullptr;
  if (device == nullptr) return 0;
  if (device->xclbin == nullptr) guarded([&] { find_loaded_xclbin(handle, device); });
  return static_cast<uint64_t>(device->key());
}

}  // namespace xferprof::xrt_hooks
