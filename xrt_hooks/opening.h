// What the C++, C and xcl interfaces share in opening a device and loading an xclbin.
#pragma once

#include <vector>

#include "core/capture/devices.h"
#include "core/capture/simulator_clock.h"
#include "core/capture/watcher.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {

// Each is null if XRT cannot say.
DeviceInfo* device_of(const Object& device);
DeviceInfo* device_of_context(const Object& context);
DeviceInfo* c_device_opened(void* handle);
DeviceInfo* device_of_c_handle(void* handle);  // it may be a bad one, which only XRT should trip over
std::shared_ptr<const XclbinInfo> xclbin_of(const void* xclbin_object);
std::shared_ptr<const XclbinInfo> xclbin_of_kernel(const Object& kernel);

// Made before a device is opened, it learns the card's PCI address from the file that XRT opens.
class Opening {
 public:
  Opening();
  void opened(const Scope& scope, const Call& call, void* xcl_handle, uint32_t index,
              std::string_view pci_address = {});

 private:
  std::vector<std::string> files_before_;
};

// The extent of a load. The simulator's clock is left alone meanwhile.
class Loading {
 public:
  explicit Loading(DeviceInfo* device) : device_(device) {
    watcher::release_orphans();
    forbid_simulator_clock(device);
  }
  void loaded(const Scope& scope, const Call& call, std::shared_ptr<const XclbinInfo> xclbin) {
    xclbin_loaded(scope ? &scope.writer() : nullptr, device_, std::move(xclbin), call.time_ns());
    allow_simulator_clock(device_);
    sample_simulator_clock(device_);
  }

 private:
  DeviceInfo* device_;
};

}  // namespace xferprof::xrt_hooks
