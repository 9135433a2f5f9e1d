// What is known of the devices that the process has opened, and of the xclbins on them.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/capture/names.h"

namespace xferprof::capture {

using Uuid = std::array<uint8_t, 16>;

struct XclbinInfo {
  Uuid uuid;
  Text path;
  std::vector<uint64_t> cu_addresses;  // ascending
  bool has_mailbox = false;
  std::string metadata;  // an xclbin of only the sections that name things
};

// `image` is a whole xclbin that the runtime has accepted. Null if it is none.
std::shared_ptr<const XclbinInfo> xclbin_in_memory(const void* image, std::string_view path);
std::shared_ptr<const XclbinInfo> xclbin_in_file(const std::string& path);

// Writes its metadata into the journal.
void save_xclbin(const XclbinInfo& xclbin);

// Whether a device is an NPU, and how its hardware contexts share it.
enum class Npu : uint8_t { none, partitioned, time_shared };

// One for each handle, never freed. Change it under objects_lock, and then clear `described`.
struct DeviceInfo {
  Device record{};
  std::shared_ptr<const XclbinInfo> xclbin;
  std::atomic<uint32_t> described{0};  // in this generation
  // Reads the simulator's clock; null unless that is safe now.
  std::atomic<size_t (*)(void*)> simulator_clock{nullptr};
  std::atomic<int> clock_readers{0};
  std::atomic<Npu> npu{Npu::none};

  Key key() const { return record.key; }
};

// The device that this handle stands for; null only if memory has run out.
DeviceInfo* device_for(Key key, Api api);
// The handle has just been opened, and may have meant another device before.
DeviceInfo* device_opened(Key key, Api api, uint32_t index, std::string_view name,
                          std::string_view pci_address);

void describe_again(Writer& writer, DeviceInfo& device, int64_t time_ns);
// Writes its records, unless this recording has them.
inline void describe(Writer& writer, DeviceInfo* device, int64_t time_ns) {
  if (device != nullptr && device->described.load(std::memory_order_acquire) != generation())
    describe_again(writer, *device, time_ns);
}

// With a writer, the present call is recorded as the load.
void xclbin_loaded(Writer* writer, DeviceInfo* device, std::shared_ptr<const XclbinInfo> xclbin,
                   int64_t time_ns);

}  // namespace xferprof::capture
