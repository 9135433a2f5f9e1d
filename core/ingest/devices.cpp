#include "core/ingest/devices.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "core/journal/files.h"

namespace xferprof::ingest {
namespace {

std::string uuid_text(const uint8_t (&uuid)[16]) {
  std::string text = journal::xclbin_file_name(uuid).substr(0, 32);
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

std::vector<int> bits_in(const CuBits& bits) {
  std::vector<int> set;
  for (int bit = 0; bit < 128; ++bit)
    if ((bits[bit / 64] >> bit % 64 & 1) != 0) set.push_back(bit);
  return set;
}

}  // namespace

DeviceState& Devices::add(Device row, journal::Api api) {
  row.host = context_.host;
  DeviceState& device = devices_.emplace_back(DeviceState{context_.catalog.devices.add(row), api});
  device.design = &device.designs[TextId::none];
  return device;
}

DeviceState& Devices::identify(const journal::Device& record, TextId name, TextId pci_address,
                               const std::multiset<DeviceId>& others) {
  const int64_t index = record.head.id == journal::Device::kNoIndex ? kUnknown : record.head.id;
  const journal::Api api = record.api == journal::Api::opencl ? record.api : journal::Api::xrt;
  // Intel's runs the kernels on the host's processor, and only its name says so.
  const bool emulates_fpga = context_.catalog.text(name).find("FPGA Emulation Device") != std::string::npos;
  const auto mode = emulates_fpga ? DeviceMode::sw_emu : code_of(record.mode);
  const bool shared_memory = (record.head.flags & journal::Device::kSharedMemory) != 0;
  for (DeviceState& device : devices_) {
    Device& row = context_.catalog.devices[device.id];
    if (device.api != api || row.mode != mode || (api == journal::Api::opencl && row.name != name)) continue;
    const bool by_address = pci_address != TextId::none && row.pci_address != TextId::none;
    const bool by_index = known(index) && known(row.index);
    // With nothing to go by, a second handle is a second card, but a second process is on the same one.
    const bool unclaimed = others.find(device.id) == others.end();
    if (!(by_address ? row.pci_address == pci_address : by_index ? row.index == index : unclaimed)) continue;
    if (name != TextId::none) row.name = name;
    if (pci_address != TextId::none) row.pci_address = pci_address;
    if (known(index)) row.index = index;
    row.shared_memory = row.shared_memory || shared_memory;
    return device;
  }
  return add({{}, name, {}, pci_address, index, mode, shared_memory}, api);
}

DeviceState& Devices::fallback() { return devices_.empty() ? add({}, journal::Api::xrt) : devices_.front(); }

const XclbinMetadata& Devices::metadata_of(const uint8_t (&uuid)[16], const std::string& label) {
  constexpr off_t kLargestBytes = off_t{128} << 20;
  const auto [entry, added] = xclbins_.try_emplace(journal::xclbin_file_name(uuid));
  if (!added) return entry->second;
  const journal::File file((context_.folder + "/" + entry->first).c_str(), O_RDONLY | O_NONBLOCK);
  struct stat status {};
  std::string image(
      file && fstat(file.descriptor(), &status) == 0 ? std::min(status.st_size, kLargestBytes) : 0, '\0');
  if (!file.read_at(image.data(), image.size(), 0)) image.clear();
  entry->second = read_xclbin(image);
  if (!entry->second.fault.empty())
    context_.catalog.diagnose(Severity::warning, "xclbin",
                              fmt::format("names from {} are missing: {}", label, entry->second.fault));
  return entry->second;
}

CuState* Devices::add_cu(DeviceState& device, Design& design, const XclbinMetadata::Cu& cu) {
  Catalog& catalog = context_.catalog;
  const TextId kernel = catalog.intern(cu.kernel);
  const CuId id = catalog.compute_units.add(
      {{}, device.id, design.uuid, kernel, catalog.intern(cu.name), catalog.intern(cu.protocol)});
  return &cus_.emplace_back(CuState{id, kernel, cu.protocol == "ap_ctrl_chain"});
}

const XclbinMetadata::Arguments* Devices::buffers_of(const Design& design, const std::string& kernel) {
  const bool described = design.metadata != nullptr && design.metadata->buffers.count(kernel) != 0;
  return described ? &design.metadata->buffers.at(kernel) : nullptr;
}

void Devices::load(DeviceState& device, const uint8_t (&uuid)[16], TextId path, Interval during) {
  Design& design = design_of(device, uuid, path);
  if (&design == device.design && !known(during.start_ns)) return;
  context_.catalog.xclbin_loads.push_back({device.id, design.uuid, path, during.start_ns, during.end_ns});
  if (std::exchange(device.design, &design) == &design) return;
  for (CuState* cu : design.cus) cu->uses = 0;  // the driver makes its CUs anew
}

Design& Devices::design_of(DeviceState& device, const uint8_t (&uuid)[16], TextId path) {
  Catalog& catalog = context_.catalog;
  const TextId uuid_id = catalog.intern(uuid_text(uuid));
  Design& design = device.designs[uuid_id];
  if (design.metadata != nullptr) return design;
  design.uuid = uuid_id;
  design.metadata =
      &metadata_of(uuid, path != TextId::none ? catalog.text(path) : "xclbin " + uuid_text(uuid));
  for (const XclbinMetadata::Cu& cu : design.metadata->cus) design.cus.push_back(add_cu(device, design, cu));
  for (const auto& [from, to] : design.metadata->streams)
    catalog.streams.push_back({design.cus[from]->id, design.cus[to]->id});
  Device& row = catalog.devices[device.id];
  if (row.name == TextId::none) row.name = catalog.intern(design.metadata->platform);
  row.shared_memory = row.shared_memory || design.metadata->shared_memory;
  return design;
}

// "vadd", "vadd:vadd_1" or "vadd:{vadd_1,vadd_2}".
std::vector<CuState*> Devices::cus_named(const Design& design, std::string_view selection) const {
  const size_t colon = selection.find(':');
  std::string wanted = colon == selection.npos ? "" : fmt::format(",{},", selection.substr(colon + 1));
  wanted.erase(
      std::remove_if(wanted.begin(), wanted.end(), [](char c) { return c == '{' || c == '}' || c == ' '; }),
      wanted.end());
  std::vector<CuState*> cus;
  for (size_t i = 0; i < design.cus.size(); ++i) {
    const XclbinMetadata::Cu& cu = design.metadata->cus[i];
    if (cu.kernel == selection.substr(0, colon) &&
        (wanted.empty() || wanted.find("," + cu.name + ",") != wanted.npos))
      cus.push_back(design.cus[i]);
  }
  return cus;
}

void Devices::learn_bits(DeviceState& device, TextId selection, const CuBits& bits) {
  Design& design = *device.design;
  const std::vector<CuState*> cus = cus_named(design, context_.catalog.text(selection));
  const std::vector<int> set = bits_in(bits);
  for (size_t i = 0; !cus.empty() && i < design.cus.size(); ++i)
    if (design.cus[i] == cus.front() && design.metadata->cus[i].is_soft) return;
  for (size_t i = 0; cus.size() == set.size() && i < set.size(); ++i) design.cu_of_bit[set[i]] = cus[i];
}

const CuChoice& Devices::choose(DeviceState& device, const CuBits& bits, uint64_t address, TextId selection,
                                bool by_register) {
  Design& design = *device.design;
  const auto [entry, added] = design.choices.try_emplace({bits, address, selection});
  CuChoice& choice = entry->second;
  if (!added) return choice;
  const std::string name = context_.catalog.text(selection);
  const std::vector<CuState*> named = cus_named(design, name);
  for (const int bit : bits_in(bits)) {
    const auto told = design.cu_of_bit.find(bit);
    CuState* cu = told != design.cu_of_bit.end()                 ? told->second
                  : static_cast<size_t>(bit) < design.cus.size() ? design.cus[bit]
                                                                 : nullptr;
    if (cu != nullptr && (name.empty() || std::find(named.begin(), named.end(), cu) != named.end()))
      choice.cus.push_back(cu);
  }
  for (size_t i = 0; choice.cus.empty() && address != journal::kNoAddress && i < design.cus.size(); ++i)
    if (design.metadata->cus[i].address == address) choice.cus = {design.cus[i]};
  if (choice.cus.empty()) choice.cus = named;
  // A core that is driven by register is one CU, whether or not an xclbin lists it.
  if (choice.cus.empty() && by_register) {
    CuState*& cu = design.undescribed[{selection, address}];
    const std::string label = !name.empty()                    ? name
                              : address != journal::kNoAddress ? fmt::format("core at 0x{:x}", address)
                                                               : "core";
    if (cu == nullptr)
      cu = add_cu(device, design,
                  {label.substr(0, label.find(':')), label.substr(label.find(':') + 1), "", address});
    choice.cus = {cu};
  }
  std::vector<CuId> ids;
  ids.reserve(choice.cus.size());
  for (const CuState* cu : choice.cus) ids.push_back(cu->id);
  choice.set = context_.catalog.intern_cu_set(ids);
  choice.takes_first_ready = context_.catalog.devices[device.id].is_simulated();
  choice.kernel = !choice.cus.empty() ? choice.cus.front()->kernel
                                      : context_.catalog.intern(name.substr(0, name.find(':')));
  if (!choice.cus.empty()) choice.buffers = buffers_of(design, context_.catalog.text(choice.kernel));
  return choice;
}

TextId Devices::bank_name(const DeviceState& device, uint32_t index) {
  if (index == journal::Buffer::kNoBank) return TextId::none;
  const XclbinMetadata* metadata = device.design->metadata;
  const bool named = metadata != nullptr && index < metadata->banks.size() && !metadata->banks[index].empty();
  return context_.catalog.intern(named ? metadata->banks[index] : fmt::format("bank {}", index));
}

}  // namespace xferprof::ingest
