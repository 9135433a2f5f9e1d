#include "core/capture/devices.h"

#include <fcntl.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <vector>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/journal/axlf.h"

namespace xferprof::capture {
namespace {

using ReadAt = std::function<bool(void* data, size_t bytes, uint64_t offset_bytes)>;

std::vector<uint64_t> cu_addresses_in(std::string_view layout) {
  std::vector<uint64_t> addresses;
  for (size_t at = axlf::kTableHeadBytes; at + sizeof(axlf::Ip) <= layout.size(); at += sizeof(axlf::Ip)) {
    axlf::Ip ip;
    std::memcpy(&ip, &layout[at], sizeof ip);
    if (ip.type == axlf::Ip::kKernel) addresses.push_back(ip.address);
  }
  std::sort(addresses.begin(), addresses.end());
  return addresses;
}

std::shared_ptr<const XclbinInfo> strip_xclbin(const ReadAt& read, std::string_view path) {
  constexpr uint64_t kLargestSectionBytes = 16 << 20;
  axlf::Header header;
  if (!read(&header, sizeof header, 0) || !header.is_valid()) return nullptr;
  std::vector<axlf::Section> kept;
  for (uint32_t i = 0; i < header.section_count; ++i) {
    axlf::Section section;
    if (!read(&section, sizeof section, sizeof header + i * sizeof section)) break;
    if (axlf::names_things(section.kind) && section.bytes <= kLargestSectionBytes &&
        section.offset_bytes <= header.bytes && section.bytes <= header.bytes - section.offset_bytes)
      kept.push_back(section);
  }
  auto info = std::make_shared<XclbinInfo>();
  std::string& image = info->metadata;
  image.resize(sizeof header + kept.size() * sizeof(axlf::Section));
  for (size_t i = 0; i < kept.size(); ++i) {
    const size_t offset_bytes = image.size();
    image.resize(offset_bytes + kept[i].bytes);
    if (!read(&image[offset_bytes], kept[i].bytes, kept[i].offset_bytes)) kept[i].bytes = 0;
    if (kept[i].kind == axlf::Kind::ip_layout)
      info->cu_addresses = cu_addresses_in(std::string_view(image).substr(offset_bytes));
    kept[i].offset_bytes = offset_bytes;
    std::memcpy(&image[sizeof header + i * sizeof(axlf::Section)], &kept[i], sizeof(axlf::Section));
  }
  for (const char* kind : {"mailbox=\"in", "mailbox=\"out", "mailbox=\"both", "mailbox=\"true"})
    info->has_mailbox = info->has_mailbox || image.find(kind) != std::string::npos;
  header.section_count = kept.size();
  header.bytes = image.size();
  std::memcpy(image.data(), &header, sizeof header);
  std::copy_n(header.uuid, info->uuid.size(), info->uuid.begin());
  info->path = intern(path);
  return info;
}

void write_xclbin(Writer& writer, Key device, const XclbinInfo& xclbin, int64_t time_ns, uint8_t flags) {
  Xclbin record{at(time_ns, 0, flags), device, {}, xclbin.path};
  std::copy(xclbin.uuid.begin(), xclbin.uuid.end(), record.uuid);
  save_xclbin(xclbin);
  writer.write(record);
}

Device new_device_record(Key key, Api api, uint32_t index) {
  Device record{at(0, index), key, Text::none, Text::none, api};
  if (api == Api::opencl) return record;
  const char* variable = getenv("XCL_EMULATION_MODE");
  const std::string_view mode = variable != nullptr ? variable : "";
  record.mode = mode == "hw_emu" ? Mode::hw_emu : mode == "sw_emu" ? Mode::sw_emu : Mode::hw;
  if (access("/sys/module/zocl", F_OK) == 0) record.head.flags = Device::kSharedMemory;
  return record;
}

}  // namespace

void save_xclbin(const XclbinInfo& xclbin) {
  uint8_t uuid[16];
  std::copy(xclbin.uuid.begin(), xclbin.uuid.end(), uuid);
  // Other processes would write the same bytes, so there is no need to take turns.
  if (const File file(journal_path(xclbin_file_name(uuid)).c_str(), O_WRONLY | O_CREAT); file)
    file.write_at(xclbin.metadata.data(), xclbin.metadata.size(), 0);
}

std::shared_ptr<const XclbinInfo> xclbin_in_memory(const void* image, std::string_view path) {
  std::shared_ptr<const XclbinInfo> info;
  const auto read = [&](void* data, size_t bytes, uint64_t offset_bytes) {
    std::memcpy(data, static_cast<const char*>(image) + offset_bytes, bytes);
    return true;
  };
  if (image != nullptr) guarded([&] { info = strip_xclbin(read, path); });
  return info;
}

std::shared_ptr<const XclbinInfo> xclbin_in_file(const std::string& path) {
  std::shared_ptr<const XclbinInfo> info;
  guarded([&] {
    const File file(path.c_str(), O_RDONLY | O_NONBLOCK);
    const auto read = [&](void* data, size_t bytes, uint64_t offset) {
      return file.read_at(data, bytes, offset);
    };
    if (file) info = strip_xclbin(read, path);
  });
  return info;
}

DeviceInfo* device_for(Key key, Api api) {
  DeviceInfo* device = nullptr;
  guarded([&] {
    const Locked locked(objects_lock);
    const auto [entry, added] = immortal<std::map<Key, DeviceInfo>>().try_emplace(key);
    if (added) entry->second.record = new_device_record(key, api, Device::kNoIndex);
    device = &entry->second;
  });
  return device;
}

DeviceInfo* device_opened(Key key, Api api, uint32_t index, std::string_view name,
                          std::string_view pci_address) {
  DeviceInfo* device = device_for(key, api);
  if (device == nullptr) return nullptr;
  guarded([&] {
    Device record = new_device_record(key, api, index);
    record.name = intern(name);
    record.pci_address = intern(pci_address);
    const Locked locked(objects_lock);
    if (device->record.head.id != index) device->xclbin = nullptr;
    if (device->npu == Npu::none) device->record = record;  // an NPU's driver has said more
    device->record.head.id = index;
    device->described = 0;
  });
  return device;
}

void describe_again(Writer& writer, DeviceInfo& device, int64_t time_ns) {
  guarded([&] {
    const Locked locked(objects_lock);
    if (device.described == generation()) return;
    device.record.head.time_ns = time_ns;
    writer.write(device.record);
    if (device.xclbin != nullptr)
      write_xclbin(writer, device.key(), *device.xclbin, time_ns, Xclbin::kEarlier);
    device.described = generation();
  });
}

void xclbin_loaded(Writer* writer, DeviceInfo* device, std::shared_ptr<const XclbinInfo> xclbin,
                   int64_t time_ns) {
  if (device == nullptr || xclbin == nullptr) return;
  if (writer != nullptr) describe(*writer, device, time_ns);
  guarded([&] {
    const Locked locked(objects_lock);
    device->xclbin = std::move(xclbin);
    if (writer != nullptr) {
      write_xclbin(*writer, device->key(), *device->xclbin, time_ns, 0);
    } else {
      device->described = 0;
    }
  });
}

}  // namespace xferprof::capture
