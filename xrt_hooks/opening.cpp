#include "xrt_hooks/opening.h"

#include <dirent.h>
#include <unistd.h>

#include <climits>

#include "core/capture/handle_map.h"
#include "xrt_hooks/npu.h"
#include "xrt_hooks/unknown_calls.h"

namespace xferprof::xrt_hooks {
namespace {

HandleMap<DeviceInfo*> c_devices;

std::string link_target(const std::string& path) {
  char target[PATH_MAX];
  return {target, static_cast<size_t>(std::max<ssize_t>(0, readlink(path.c_str(), target, sizeof target)))};
}

// As "7 renderD128".
std::vector<std::string> open_render_nodes() {
  constexpr std::string_view kNode = "/dev/dri/renderD";
  std::vector<std::string> nodes;
  if (access("/dev/dri", F_OK) != 0) return nodes;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string target = link_target(std::string("/proc/self/fd/") + entry->d_name);
    if (target.find(kNode) != std::string::npos)
      nodes.push_back(entry->d_name + (" " + target.substr(target.rfind('/') + 1)));
  }
  return nodes;
}

DeviceInfo* device_of_xcl_handle(void* handle) {
  return handle != nullptr ? device_for(key_of(handle), Api::xrt) : nullptr;
}

}  // namespace

DeviceInfo* device_of(const Object& device) {
  static Import<void*(const Object*)> xcl_handle("_ZNK3xrt6devicecvPvEv");
  void* handle = nullptr;
  if (device != nullptr && xcl_handle.get() != nullptr) guarded([&] { handle = xcl_handle.get()(&device); });
  DeviceInfo* info = device_of_xcl_handle(handle);
  if (info != nullptr) guarded([&] { recognise_npu(*info, device); });
  return info;
}

DeviceInfo* device_of_context(const Object& context) {
  static Import<Object(const Object*)> get_device("_ZNK3xrt10hw_context10get_deviceEv");
  DeviceInfo* device = nullptr;
  if (context != nullptr && get_device.get() != nullptr)
    guarded([&] { device = device_of(get_device.get()(&context)); });
  return device;
}

DeviceInfo* c_device_opened(void* handle) {
  DeviceInfo* device = device_of(borrow(handle));
  c_devices.make(handle, [&](DeviceInfo*& entry) { entry = device; });
  return device;
}

DeviceInfo* device_of_c_handle(void* handle) {
  const auto entry = c_devices.find(handle);
  return entry != nullptr ? *entry : nullptr;
}

std::shared_ptr<const XclbinInfo> xclbin_of(const void* xclbin_object) {
  static Import<const void*(const void*)> get_axlf("_ZNK3xrt6xclbin8get_axlfEv");
  const void* image = nullptr;
  if (object_in_pimpl(xclbin_object) != nullptr && get_axlf.get() != nullptr)
    guarded([&] { image = get_axlf.get()(xclbin_object); });
  return xclbin_in_memory(image, {});
}

std::shared_ptr<const XclbinInfo> xclbin_of_kernel(const Object& kernel) {
  static Import<Object(const Object*)> get_xclbin("_ZNK3xrt6kernel10get_xclbinEv");
  std::shared_ptr<const XclbinInfo> info;
  if (is_since_2_14() && get_xclbin.get() != nullptr)
    guarded([&] {
      const Object xclbin = get_xclbin.get()(&kernel);
      info = xclbin_of(&xclbin);
    });
  return info;
}

Opening::Opening() {
  guarded([&] { files_before_ = open_render_nodes(); });
}

void Opening::opened(const Scope& scope, const Call& call, void* xcl_handle, uint32_t index,
                     std::string_view pci_address) {
  if (xcl_handle == nullptr) return;
  guarded([&] {
    std::string address(pci_address);
    for (const std::string& node : open_render_nodes()) {
      if (std::find(files_before_.begin(), files_before_.end(), node) != files_before_.end()) continue;
      const std::string target = link_target("/sys/class/drm/" + node.substr(node.find(' ') + 1) + "/device");
      const std::string name = target.substr(target.rfind('/') + 1);
      if (std::count(name.begin(), name.end(), ':') == 2) address = name;
    }
    DeviceInfo* device = device_opened(key_of(xcl_handle), Api::xrt, index, {}, address);
    if (!scope) return;
    describe(scope.writer(), device, call.time_ns());
    note_unknown_calls();
  });
}

}  // namespace xferprof::xrt_hooks
