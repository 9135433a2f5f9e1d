// The xcl functions, through which XRT and PYNQ reach the card.
#include <sys/mman.h>
#include <xrt.h>

#include <cstring>

#include "tests/card/card.h"
#include "tests/card/timing.h"

// Exported by libxrt_coreutil for its shims, but declared in no installed header.
namespace xrt_core {
class device {
 public:
  void register_axlf(const axlf*);
};
std::shared_ptr<device> get_userpf_device(void*, unsigned);
}  // namespace xrt_core

namespace {

using card::Buffer;
using card::Card;

struct Handle {
  Card& card;
  uint64_t commands_seen;
  std::shared_ptr<xrt_core::device> core;
};

// Never destroyed: XRT calls in from its own static destructors.
std::deque<Card>& cards() {
  static auto* const all = [] {
    auto* made = new std::deque<Card>;
    for (unsigned i = 0; i < card::setting("COUNT", 1); ++i) made->emplace_back(i);
    return made;
  }();
  return *all;
}

Card& card_of(xclDeviceHandle handle) { return static_cast<Handle*>(handle)->card; }

// An exported handle is the card's number and the buffer's.
constexpr int kCardShift = 24;

template <class Access>
size_t access_registers(xclDeviceHandle handle, uint64_t address, size_t bytes, Access access) {
  static const auto access_ns = static_cast<int64_t>(card::setting("REGISTER_US", 0) * 1000);
  if (access_ns != 0) card::wait_until(card::now_ns() + access_ns);
  const card::Lock lock(card_of(handle).mutex);
  if (card::ComputeUnit* unit = card_of(handle).unit_at(address))
    for (size_t i = 0; i < bytes / 4; ++i) access(*unit, (address - unit->instance.address) / 4 + i, i);
  return bytes;
}

}  // namespace

unsigned xclProbe() { return cards().size(); }
unsigned xclVersion() { return 2; }

xclDeviceHandle xclOpen(unsigned index, const char*, xclVerbosityLevel) {
  if (index >= cards().size()) return nullptr;
  card::Lock lock(cards()[index].mutex);
  auto* handle = new Handle{cards()[index], cards()[index].commands_ended, nullptr};
  lock.unlock();
  handle->core = xrt_core::get_userpf_device(handle, index);
  return handle;
}

void xclClose(xclDeviceHandle handle) { delete static_cast<Handle*>(handle); }

int xclGetDeviceInfo2(xclDeviceHandle, xclDeviceInfo2* info) {
  *info = {};
  std::strcpy(info->mName, "xilinx_software_card_1_0");
  info->mHALMajorVersion = 2;
  info->mDMAThreads = 2;
  info->mDataAlignment = 4096;
  info->mDDRBankCount = 2;
  info->mDDRSize = info->mDDRFreeSize = size_t{32} << 30;
  info->mNumClocks = 1;
  info->mOCLFrequency[0] = 300;
  return 0;
}

int xclLoadXclBin(xclDeviceHandle handle, const axlf* xclbin) {
  card_of(handle).load(*xclbin);
  static_cast<Handle*>(handle)->core->register_axlf(xclbin);
  return 0;
}

int xclLockDevice(xclDeviceHandle) { return 0; }
int xclUnlockDevice(xclDeviceHandle) { return 0; }
int xclOpenContext(xclDeviceHandle, const xuid_t, unsigned, bool) { return 0; }
int xclCloseContext(xclDeviceHandle, const xuid_t, unsigned) { return 0; }

xclBufferHandle xclAllocBO(xclDeviceHandle handle, size_t bytes, int, unsigned flags) {
  return card_of(handle).allocate(nullptr, bytes, flags);
}

xclBufferHandle xclAllocUserPtrBO(xclDeviceHandle handle, void* memory, size_t bytes, unsigned flags) {
  return card_of(handle).allocate(memory, bytes, flags);
}

// At exit, PYNQ 2.7 frees buffers of a device that it has closed.
void xclFreeBO(xclDeviceHandle handle, xclBufferHandle buffer) {
  if (handle != nullptr) card_of(handle).release(buffer);
}

xclBufferExportHandle xclExportBO(xclDeviceHandle handle, xclBufferHandle buffer) {
  return static_cast<int>(card_of(handle).index << kCardShift | buffer);
}

xclBufferHandle xclImportBO(xclDeviceHandle handle, xclBufferExportHandle exported, unsigned) {
  std::optional<Buffer> buffer =
      cards().at(exported >> kCardShift).buffer(exported & ((1 << kCardShift) - 1));
  if (!buffer) return XRT_NULL_BO;
  buffer->owns_host = false;
  return card_of(handle).adopt(*buffer);
}

void* xclMapBO(xclDeviceHandle handle, xclBufferHandle buffer, bool) {
  const std::optional<Buffer> found = card_of(handle).buffer(buffer);
  return found ? found->host : nullptr;
}

// As with the driver, a mapping is the caller's to remove, and outlives its buffer.
int xclUnmapBO(xclDeviceHandle handle, xclBufferHandle buffer, void* memory) {
  const std::optional<Buffer> found = card_of(handle).buffer(buffer);
  // The driver has its own view of a packet, which it may still write to.
  const bool removable = found && found->owns_host && (found->flags & XCL_BO_FLAGS_EXECBUF) == 0;
  return removable ? munmap(memory, found->bytes) : 0;
}

int xclGetBOProperties(xclDeviceHandle handle, xclBufferHandle buffer, xclBOProperties* properties) {
  const std::optional<Buffer> found = card_of(handle).buffer(buffer);
  if (found) *properties = {buffer, found->flags, found->bytes, found->address, 0};
  return found ? 0 : -EINVAL;
}

size_t xclWriteBO(xclDeviceHandle handle, xclBufferHandle buffer, const void* data, size_t bytes,
                  size_t offset_bytes) {
  std::memcpy(static_cast<char*>(xclMapBO(handle, buffer, true)) + offset_bytes, data, bytes);
  return 0;
}

size_t xclReadBO(xclDeviceHandle handle, xclBufferHandle buffer, void* data, size_t bytes,
                 size_t offset_bytes) {
  std::memcpy(data, static_cast<char*>(xclMapBO(handle, buffer, false)) + offset_bytes, bytes);
  return 0;
}

int xclSyncBO(xclDeviceHandle handle, xclBufferHandle buffer, xclBOSyncDirection direction, size_t bytes,
              size_t offset_bytes) {
  return card_of(handle).sync(buffer, direction == XCL_BO_SYNC_BO_TO_DEVICE, bytes, offset_bytes);
}

int xclExecBuf(xclDeviceHandle handle, xclBufferHandle packet) { return card_of(handle).execute(packet); }

int xclExecBufWithWaitList(xclDeviceHandle handle, xclBufferHandle packet, size_t count,
                           xclBufferHandle* after) {
  return card_of(handle).execute(packet, {after, after + count});
}

int xclExecWait(xclDeviceHandle handle, int timeout_ms) {
  return card_of(handle).wait(static_cast<Handle*>(handle)->commands_seen, timeout_ms);
}

size_t xclWrite(xclDeviceHandle handle, xclAddressSpace, uint64_t address, const void* data, size_t bytes) {
  return access_registers(handle, address, bytes, [&](card::ComputeUnit& unit, uint32_t index, size_t at) {
    unit.write_register(index, static_cast<const uint32_t*>(data)[at]);
  });
}

size_t xclRead(xclDeviceHandle handle, xclAddressSpace, uint64_t address, void* data, size_t bytes) {
  std::memset(data, 0, bytes);
  return access_registers(handle, address, bytes, [&](card::ComputeUnit& unit, uint32_t index, size_t at) {
    static_cast<uint32_t*>(data)[at] = unit.read_register(index);
  });
}

extern "C" int xclRegWrite(xclDeviceHandle handle, uint32_t unit, uint32_t offset_bytes, uint32_t value) {
  xclWrite(handle, XCL_ADDR_KERNEL_CTRL, card_of(handle).units.at(unit)->instance.address + offset_bytes,
           &value, sizeof value);
  return 0;
}

extern "C" int xclRegRead(xclDeviceHandle handle, uint32_t unit, uint32_t offset_bytes, uint32_t* value) {
  xclRead(handle, XCL_ADDR_KERNEL_CTRL, card_of(handle).units.at(unit)->instance.address + offset_bytes,
          value, sizeof *value);
  return 0;
}

int xclIPName2Index(xclDeviceHandle handle, const char* name) {
  const auto& units = card_of(handle).units;
  for (size_t i = 0; i < units.size(); ++i)
    if (units[i]->instance.name == name) return static_cast<int>(i);
  return -ENOENT;
}

// XRT's glue refers to these, and the card has no such features.
#define CARD_LACKS(name, symbol, result) \
  long name() __asm__(symbol);           \
  long name() { return result; }
CARD_LACKS(copy_engine, "xclCopyBO", -ENOSYS)
CARD_LACKS(p2p_switch, "xclP2pEnable", -ENOSYS)
CARD_LACKS(reclocking, "xclReClock2", -ENOSYS)
CARD_LACKS(unmanaged_read, "xclUnmgdPread", -ENOSYS)
CARD_LACKS(unmanaged_write, "xclUnmgdPwrite", -ENOSYS)
CARD_LACKS(export_closing, "_Z20xclCloseExportHandlei", 0)
CARD_LACKS(cma_switch, "_Z12xclCmaEnablePvbm", -ENOSYS)
CARD_LACKS(resetting, "_Z22xclInternalResetDevicePv12xclResetKind", -ENOSYS)
CARD_LACKS(scheduler_counters, "_Z22xclUpdateSchedulerStatPv", -ENOSYS)
CARD_LACKS(emulator_query, "_ZN12xclcpuemhal29CpuemShim11deviceQueryEN8xrt_core5query8key_typeE", 0)
CARD_LACKS(emulator, "_ZN12xclcpuemhal29CpuemShim11handleCheckEPv", 0)
