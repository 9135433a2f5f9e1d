// The Ryzen AI NPU. It has no CUs to choose from: a hardware context carries out its runs one after another,
// whatever their kernels.
#pragma once

#include "core/capture/cu_groups.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {

// Finds out whether the xrt::device is one, and if so what the driver says of it.
void recognise_npu(DeviceInfo& info, const Object& device);

// While it lives it has a bit of its own, which stands in its runs' mask of CUs.
class NpuContext {
 public:
  // That of an xrt::hw_context, or without one a new one. Null unless the device is an NPU.
  static std::shared_ptr<NpuContext> of(DeviceInfo* device, const Object* context,
                                        std::shared_ptr<const XclbinInfo> xclbin);

  NpuContext(unsigned bit, std::shared_ptr<const XclbinInfo> xclbin)
      : bit_(bit), xclbin_(std::move(xclbin)) {}
  NpuContext(const NpuContext&) = delete;
  NpuContext& operator=(const NpuContext&) = delete;
  ~NpuContext();

  CuMask mask() const { return {uint64_t{1} << bit_, 0}; }
  void describe(Writer& writer, const DeviceInfo& device, int64_t time_ns) const;

 private:
  unsigned bit_;
  std::shared_ptr<const XclbinInfo> xclbin_;  // null if it was made of ELF files
};

}  // namespace xferprof::xrt_hooks
