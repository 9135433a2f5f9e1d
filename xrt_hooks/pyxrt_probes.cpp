// Lets Python tell of pyxrt's objects, whose pointers it cannot get: it calls one of these two harmless
// methods, and then asks which object that was.
#include "core/capture/guarded.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {
namespace {

uint64_t probe_bo(const Object* bo) {
  const uint64_t address = real<probe_bo>()(bo);
  const Scope scope(Api::xrt);
  BufferInfo* buffer = buffer_of(*bo).get();
  if (scope) describe(scope.writer(), buffer);
  this_thread.probed = key_or_none(buffer);
  return address;
}
XFERPROF_HOOK_FOR(python_bridges, probe_bo, "_ZNK3xrt2bo7addressEv");

// An xrt::xclbin of any version.
struct AnyXclbin {
  AnyXclbin(AnyXclbin&&) noexcept;
  ~AnyXclbin() { object_in_pimpl(this).~Object(); }
  void* words[3];
};

Returned probe_device(const Object* handle) {
  static Import<AnyXclbin(const void*, const void*)> get_xclbin(
      "_ZNK8xrt_core6device10get_xclbinERKN3xrt4uuidE");
  Returned uuid = real<probe_device>()(handle);
  const Scope scope(Api::xrt);
  DeviceInfo* device = device_of(*handle);
  this_thread.probed = device != nullptr ? device->key() : Key::none;
  const auto* bytes = reinterpret_cast<const uint8_t*>(&uuid);
  const bool loaded = std::any_of(bytes, bytes + sizeof(Uuid), [](uint8_t byte) { return byte != 0; });
  if (device != nullptr && device->xclbin == nullptr && loaded && get_xclbin.get() != nullptr)
    guarded([&] {
      const AnyXclbin xclbin = get_xclbin.get()(handle->get(), &uuid);
      xclbin_loaded(nullptr, device, xclbin_of(&xclbin), now_ns());
      if (device->xclbin != nullptr) allow_simulator_clock(device);
    });
  return uuid;
}
XFERPROF_HOOK_FOR(python_bridges, probe_device, "_ZNK3xrt6device15get_xclbin_uuidEv");

}  // namespace
}  // namespace xferprof::xrt_hooks
