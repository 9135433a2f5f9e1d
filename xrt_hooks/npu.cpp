#include "xrt_hooks/npu.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/capture/locks.h"
#include "core/interpose/loaded_objects.h"
#include "xrt_hooks/attached.h"

namespace xferprof::xrt_hooks {
namespace {

constexpr const char* kDriversFolder = "/sys/bus/pci/drivers/amdxdna/";

// The driver allows far fewer contexts than this has bits.
std::atomic<uint64_t> context_bits{0};

// An xrt::device points to an object of its shim's, and so to a table of virtual functions in that library.
bool belongs_to_npu_shim(const Object& device) {
  const void* functions = *static_cast<const void* const*>(device.get());
  bool found = false;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    return found = object.is_named({"libxrt_driver_xdna"}) && object.contains(functions);
  });
  return found;
}

// A machine has one NPU. Empty if that is not on PCI.
std::string address_of_npu() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(kDriversFolder), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr)
    if (std::strchr(entry->d_name, ':') != nullptr) return entry->d_name;
  return {};
}

std::string attribute_of_npu(const std::string& address, const char* name) {
  const File file((kDriversFolder + address + "/" + name).c_str(), O_RDONLY);
  char text[128] = "";
  if (!file || read(file.descriptor(), text, sizeof text - 1) <= 0) return {};
  return {text, std::strcspn(text, "\n")};
}

std::shared_ptr<NpuContext> new_context(std::shared_ptr<const XclbinInfo> xclbin) {
  for (unsigned bit = 0; bit < 64; ++bit)
    if ((context_bits.fetch_or(uint64_t{1} << bit) >> bit & 1) == 0)
      return std::make_shared<NpuContext>(bit, std::move(xclbin));
  return nullptr;
}

}  // namespace

void recognise_npu(DeviceInfo& info, const Object& device) {
  if (!belongs_to_npu_shim(device))
    info.npu = Npu::none;
  else if (info.npu == Npu::none) {
    // On Strix and its successors of this id, the driver gives every context all the columns, in turns.
    constexpr std::string_view kTimeSharedId = "0x17f0";
    const std::string address = address_of_npu();
    const bool time_shared = attribute_of_npu(address, "device") == kTimeSharedId;
    const Text name = intern(attribute_of_npu(address, "vbnv"));
    const Text pci_address = intern(address);
    const Locked locked(objects_lock);
    info.record.name = name;
    info.record.pci_address = pci_address;
    info.record.head.flags |= Device::kSharedMemory;
    info.npu = time_shared ? Npu::time_shared : Npu::partitioned;
    info.described = 0;
  }
}

std::shared_ptr<NpuContext> NpuContext::of(DeviceInfo* device, const Object* context,
                                           std::shared_ptr<const XclbinInfo> xclbin) {
  if (device == nullptr || device->npu == Npu::none) return nullptr;
  if (context == nullptr) return new_context(std::move(xclbin));
  const auto* state = Attached<Shared<NpuContext>>::find_or_make(
      *context, [&](Shared<NpuContext>& made) { made.info = new_context(xclbin); });
  return state != nullptr ? state->info : nullptr;
}

NpuContext::~NpuContext() { context_bits &= ~(uint64_t{1} << bit_); }

void NpuContext::describe(Writer& writer, const DeviceInfo& device, int64_t time_ns) const {
  HardwareContext record{at(time_ns, bit_), device.key()};
  if (device.npu == Npu::time_shared) record.head.flags |= HardwareContext::kTakesTurns;
  if (xclbin_ != nullptr) {
    record.head.flags |= HardwareContext::kHasXclbin;
    std::copy(xclbin_->uuid.begin(), xclbin_->uuid.end(), record.uuid);
    guarded([&] { save_xclbin(*xclbin_); });
  }
  writer.write(record);
}

}  // namespace xferprof::xrt_hooks
