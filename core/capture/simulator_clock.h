// Samples simulated time in hardware emulation. A sample is a round trip to the simulator, and one taken
// while an xclbin is being loaded or the device closed crashes XRT.
#pragma once

#include "core/capture/devices.h"

namespace xferprof::capture {

// Once an xclbin has been loaded. It does nothing for a device that is not in hardware emulation.
void allow_simulator_clock(DeviceInfo* device);
// Before a load or a close. It waits for a sample that is under way, though not for a simulator that hangs.
void forbid_simulator_clock(DeviceInfo* device);

void read_simulator_clock(DeviceInfo& device);
// The caller keeps the device open, and holds none of the capture library's locks.
inline void sample_simulator_clock(DeviceInfo* device) {
  if (device != nullptr && device->simulator_clock.load(std::memory_order_relaxed) != nullptr)
    read_simulator_clock(*device);
}

}  // namespace xferprof::capture
