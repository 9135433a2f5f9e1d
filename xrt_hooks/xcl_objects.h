// What is known of the buffers and command packets of the xcl interface, XRT's oldest and PYNQ's up to 3.0.
#pragma once

#include <vector>

#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {

inline constexpr uint32_t kXclCommandFlag = 1U << 31;

struct XclPacket {
  Watch watch;
  DeviceInfo* device = nullptr;
  std::atomic<uint32_t*> words{nullptr};  // while the host has it mapped
  bool listed_as_started = false;
};

// `beside` is an address in the shim that the host is using, which is asked about the buffer.
BufferPointer xcl_buffer_made(void* device, uint32_t handle, Source source, const void* beside);
BufferPointer xcl_buffer_of(void* device, uint32_t handle, const void* beside);
BufferPointer take_xcl_buffer(void* device, uint32_t handle);

void xcl_buffer_mapped(const BufferPointer& buffer, const void* memory);

// Null for a handle that is no packet.
std::shared_ptr<XclPacket> xcl_packet_of(void* device, uint32_t handle);
void xcl_packet_made(void* device, uint32_t handle);
void xcl_packet_mapped(const std::shared_ptr<XclPacket>& packet, void* memory);
// Before the host unmaps an address, whatever lies there.
void xcl_unmapping(const void* memory);
// Returns whether it was a packet.
bool xcl_packet_freed(void* device, uint32_t handle);
void xcl_device_closed(void* device);

// The packets that the host has started and not been told the end of.
void xcl_packet_started(const std::shared_ptr<XclPacket>& packet);
std::vector<Op> acknowledge_xcl_packets(DeviceInfo* device);

}  // namespace xferprof::xrt_hooks
