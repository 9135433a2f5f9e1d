#include "xrt_hooks/xcl_objects.h"

#include "core/capture/handle_map.h"

namespace xferprof::xrt_hooks {
namespace {

using XclHandle = std::pair<void*, uint32_t>;

HandleMap<BufferInfo, XclHandle> xcl_buffers;
HandleMap<XclPacket, XclHandle> xcl_packets;
HandleMap<std::shared_ptr<XclPacket>> packets_by_address;
HandleMap<BufferPointer> buffers_by_address;
using StartedPackets = std::vector<std::shared_ptr<XclPacket>>;

// Whether something that we read was ever mapped at an address like this one. It spares munmap the lock,
// which an allocator that calls it may be working under.
std::atomic<bool>& may_be_watched(const void* memory) {
  static std::atomic<bool> pages[65536];
  return pages[reinterpret_cast<uintptr_t>(memory) / ert::kPacketBytes % std::size(pages)];
}

void fill_from_shim(BufferInfo& buffer, void* device, uint32_t handle, Source source, const void* beside) {
  struct Properties {
    uint32_t handle;
    uint32_t flags;
    uint64_t bytes;
    uint64_t address;
    uint64_t reserved;
  } properties{};
  buffer.record.key = key_of(&buffer);
  buffer.device = device_for(key_of(device), Api::xrt);
  const auto ask = reinterpret_cast<int (*)(void*, uint32_t, Properties*)>(
      interpose::find_symbol_beside(beside, "xclGetBOProperties"));
  if (ask == nullptr || ask(device, handle, &properties) != 0) return;
  apply_flags(buffer.record, properties.flags, source);
  buffer.record.bytes = properties.bytes;
  buffer.record.address = properties.address;
}

void let_go(XclPacket& packet) {
  watcher::forget(packet.watch);
  packets_by_address.take(packet.words.exchange(nullptr));
}

}  // namespace

BufferPointer xcl_buffer_made(void* device, uint32_t handle, Source source, const void* beside) {
  return xcl_buffers.make({device, handle},
                          [&](BufferInfo& made) { fill_from_shim(made, device, handle, source, beside); });
}

BufferPointer xcl_buffer_of(void* device, uint32_t handle, const void* beside) {
  const BufferPointer known = xcl_buffers.find({device, handle});
  return known != nullptr || device == nullptr ? known
                                               : xcl_buffer_made(device, handle, Source::unknown, beside);
}

BufferPointer take_xcl_buffer(void* device, uint32_t handle) { return xcl_buffers.take({device, handle}); }

void xcl_buffer_mapped(const BufferPointer& buffer, const void* memory) {
  if (!is_hashing()) return;  // nothing else reads it
  may_be_watched(memory) = true;
  if (buffers_by_address.make(memory, [&](auto& entry) { entry = buffer; })) buffer->host_memory = memory;
}

std::shared_ptr<XclPacket> xcl_packet_of(void* device, uint32_t handle) {
  return xcl_packets.find({device, handle});
}

void xcl_packet_made(void* device, uint32_t handle) {
  xcl_packet_freed(device, handle);
  xcl_packets.make({device, handle},
                   [&](XclPacket& made) { made.device = device_for(key_of(device), Api::xrt); });
}

void xcl_packet_mapped(const std::shared_ptr<XclPacket>& packet, void* memory) {
  let_go(*packet);
  may_be_watched(memory) = true;
  if (packets_by_address.make(memory, [&](auto& entry) { entry = packet; }))
    packet->words = static_cast<uint32_t*>(memory);
}

void xcl_unmapping(const void* memory) {
  if (!may_be_watched(memory).load(std::memory_order_relaxed)) return;
  if (const auto entry = packets_by_address.find(memory)) let_go(**entry);
  if (const auto entry = buffers_by_address.take(memory)) (*entry)->host_memory = nullptr;
}

bool xcl_packet_freed(void* device, uint32_t handle) {
  const auto packet = xcl_packets.take({device, handle});
  if (packet != nullptr) let_go(*packet);
  return packet != nullptr;
}

void xcl_device_closed(void* device) {
  while (const auto packet = xcl_packets.take_between({device, 0}, {device, UINT32_MAX})) let_go(*packet);
  while (const auto buffer = xcl_buffers.take_between({device, 0}, {device, UINT32_MAX}))
    buffer_freed(*buffer);
}

void xcl_packet_started(const std::shared_ptr<XclPacket>& packet) {
  guarded([&] {
    const Locked locked(objects_lock);
    if (!std::exchange(packet->listed_as_started, true)) immortal<StartedPackets>().push_back(packet);
  });
}

std::vector<Op> acknowledge_xcl_packets(DeviceInfo* device) {
  std::vector<Op> ops;
  guarded([&] {
    const Locked locked(objects_lock);
    auto& started = immortal<StartedPackets>();
    const auto is_news = [&](const std::shared_ptr<XclPacket>& packet) {
      if (packet->device != device || packet->watch.state != Watch::State::idle) return false;
      if (const Op op = watcher::observed(packet->watch, 0, false); op != Op::none) ops.push_back(op);
      packet->listed_as_started = false;
      return true;
    };
    started.erase(std::remove_if(started.begin(), started.end(), is_news), started.end());
  });
  return ops;
}

}  // namespace xferprof::xrt_hooks

// For Python, to tell of what was made before the hooks were bound. `memory` is where the host has it mapped.
extern "C" [[gnu::visibility("default")]] void xferprof_capture_xcl_packet(void* device, uint32_t handle,
                                                                           void* memory) {
  using namespace xferprof::xrt_hooks;
  if (xcl_packet_of(device, handle) != nullptr) return;
  xcl_packet_made(device, handle);
  if (const auto packet = xcl_packet_of(device, handle)) xcl_packet_mapped(packet, memory);
}

// Returns the buffer's key. `beside` is the address of any function of the shim.
extern "C" [[gnu::visibility("default")]] uint64_t xferprof_capture_xcl_buffer(void* device, uint32_t handle,
                                                                               const void* memory,
                                                                               const void* beside) {
  using namespace xferprof::xrt_hooks;
  const Scope scope(Api::xrt);
  const BufferPointer buffer = xcl_buffer_of(device, handle, beside);
  if (buffer != nullptr && memory != nullptr) xcl_buffer_mapped(buffer, memory);
  if (scope) describe(scope.writer(), buffer.get());
  return static_cast<uint64_t>(key_or_none(buffer.get()));
}
