#include "core/ingest/xclbin.h"

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "core/journal/axlf.h"
#include "core/journal/reader.h"

namespace xferprof::ingest {
namespace {

namespace axlf = journal::axlf;

constexpr size_t kMostTableEntries = 4096;

template <class Entry>
std::vector<Entry> table_in(std::string_view section, size_t head_bytes, std::string& fault) {
  uint32_t count = 0;
  if (section.size() < head_bytes) return {};
  std::memcpy(&count, section.data(), sizeof count);
  std::vector<Entry> entries(
      std::min({size_t{count}, (section.size() - head_bytes) / sizeof(Entry), kMostTableEntries}));
  if (entries.size() < count) fault = "a table is cut short";
  if (!entries.empty())
    std::memcpy(entries.data(), section.data() + head_bytes, entries.size() * sizeof(Entry));
  return entries;
}

std::map<axlf::Kind, std::string_view> sections_in(std::string_view image, const axlf::Header& header,
                                                   std::string& fault) {
  std::map<axlf::Kind, std::string_view> sections;
  for (size_t i = 0, at = sizeof header; i < header.section_count; ++i, at += sizeof(axlf::Section)) {
    axlf::Section section{};
    const bool listed = at + sizeof section <= image.size();
    if (listed) std::memcpy(&section, &image[at], sizeof section);
    if (listed && !axlf::names_things(section.kind)) continue;
    if (listed && section.offset_bytes <= image.size() &&
        section.bytes <= image.size() - section.offset_bytes) {
      sections.emplace(section.kind, image.substr(section.offset_bytes, section.bytes));
    } else {
      fault = "it is cut short";
    }
  }
  return sections;
}

std::string protocol_name(uint32_t properties) {
  constexpr const char* kNames[] = {"ap_ctrl_hs", "ap_ctrl_chain", "ap_ctrl_none",
                                    "ap_ctrl_me", "accel_adapter", "fast_adapter"};
  const uint32_t code = properties >> 8 & 0xff;
  return code < std::size(kNames) ? kNames[code] : "";
}

bool is_npu_kernel(const axlf::Ip& ip) {
  constexpr uint32_t kKindBits = 3, kDpu = 1;
  return ip.type == axlf::Ip::kSoftKernel && (ip.properties & kKindBits) == kDpu;
}

// By interrupt, and then by address. Those without an address are never started, and come after the others.
std::vector<size_t> cus_in_drivers_order(const std::vector<axlf::Ip>& ips) {
  std::vector<size_t> cus;
  for (size_t i = 0; i < ips.size(); ++i)
    if (ips[i].type == axlf::Ip::kKernel || ips[i].type == axlf::Ip::kSoftKernel) cus.push_back(i);
  const auto place = [](const axlf::Ip& ip) {
    const bool numbered = ip.type == axlf::Ip::kKernel && ip.address != journal::kNoAddress;
    return std::tuple(!numbered, numbered ? ip.properties >> 1 & 0x7f : 0, ip.address);
  };
  std::stable_sort(cus.begin(), cus.end(), [&](size_t a, size_t b) { return place(ips[a]) < place(ips[b]); });
  return cus;
}

// Returns the arguments through which kernels write to a stream.
std::set<std::pair<std::string, int>> read_kernels(std::string_view xml, XclbinMetadata& metadata) {
  std::set<std::pair<std::string, int>> outputs;
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), std::min(xml.size(), xml.find('\0')))) {
    if (!xml.empty()) metadata.fault = "its description of the kernels is not XML";
    return outputs;
  }
  const pugi::xml_node device = document.child("project").child("platform").child("device");
  metadata.shared_memory =
      metadata.for_npu || std::string_view(device.attribute("fpgaDevice").value()).rfind("zynq", 0) == 0;
  for (const pugi::xml_node kernel : device.child("core").children("kernel")) {
    const std::string name = kernel.attribute("name").value();
    auto& buffers = metadata.buffers[name];
    for (const pugi::xml_node argument : kernel.children("arg")) {
      constexpr int kGlobal = 1, kConstant = 2, kStream = 4;
      const int space = argument.attribute("addressQualifier").as_int();
      if (*argument.attribute("id").value() == '\0') continue;  // the runtime's own
      const int index = argument.attribute("id").as_int();
      const std::string_view type = argument.attribute("type").value();
      if (space == kGlobal || space == kConstant)
        buffers.push_back(
            {index, argument.attribute("name").value(), argument.attribute("offset").as_ullong(),
             argument.attribute("size").as_ullong(),
             space == kConstant || type.find("const ") < type.find('*') || type.find("const*") != type.npos});
      const pugi::xml_node port =
          kernel.find_child_by_attribute("port", "name", argument.attribute("port").value());
      if (space == kStream && std::string_view(port.attribute("mode").value()) == "write_only")
        outputs.insert({name, index});
    }
    const std::string protocol = kernel.attribute("hwControlProtocol").value();
    for (XclbinMetadata::Cu& cu : metadata.cus)
      if (cu.kernel == name && !protocol.empty()) cu.protocol = protocol;
  }
  return outputs;
}

}  // namespace

XclbinMetadata read_xclbin(std::string_view image) {
  XclbinMetadata metadata;
  axlf::Header header{};
  if (image.size() >= sizeof header) std::memcpy(&header, image.data(), sizeof header);
  if (!header.is_valid()) {
    metadata.fault = image.size() < sizeof header ? "it is cut short" : "it is no xclbin";
    return metadata;
  }
  metadata.platform = journal::text_of(header.platform);
  auto sections = sections_in(image, header, metadata.fault);

  // The groups' tables repeat the plain ones, and go on with banks that span several.
  const bool grouped = sections.count(axlf::Kind::group_topology) != 0;
  const auto banks =
      table_in<axlf::Bank>(sections[grouped ? axlf::Kind::group_topology : axlf::Kind::memory_topology],
                           axlf::kTableHeadBytes, metadata.fault);
  for (const axlf::Bank& bank : banks) metadata.banks.emplace_back(journal::text_of(bank.tag));

  const auto ips = table_in<axlf::Ip>(sections[axlf::Kind::ip_layout], axlf::kTableHeadBytes, metadata.fault);
  // An NPU's xclbin also lists a kernel that does not exist.
  metadata.for_npu = std::any_of(ips.begin(), ips.end(), is_npu_kernel);
  const std::vector<size_t> kernel_ips = metadata.for_npu ? std::vector<size_t>() : cus_in_drivers_order(ips);
  for (const size_t i : kernel_ips) {
    const std::string name(journal::text_of(ips[i].name));
    const size_t colon = name.find(':');
    const bool is_soft = ips[i].type == axlf::Ip::kSoftKernel;
    metadata.cus.push_back({name.substr(0, colon), name.substr(colon + 1),
                            is_soft ? "" : protocol_name(ips[i].properties), ips[i].address, is_soft});
  }
  const auto outputs = read_kernels(sections[axlf::Kind::embedded_metadata], metadata);

  // A stream is a bank of its own, to which both of its ends connect.
  constexpr uint8_t kStreamConnection = 9;
  struct Ends {
    std::vector<size_t> writers, readers;
  };
  std::map<int32_t, Ends> by_bank;
  for (const auto& link :
       table_in<axlf::Connection>(sections[axlf::Kind::connectivity], sizeof(int32_t), metadata.fault)) {
    const size_t cu =
        std::find(kernel_ips.begin(), kernel_ips.end(), static_cast<size_t>(link.ip)) - kernel_ips.begin();
    if (cu == kernel_ips.size() || static_cast<size_t>(link.bank) >= banks.size() ||
        banks[link.bank].type != kStreamConnection)
      continue;
    (outputs.count({metadata.cus[cu].kernel, link.argument}) != 0 ? by_bank[link.bank].writers
                                                                  : by_bank[link.bank].readers)
        .push_back(cu);
  }
  for (const auto& [bank, ends] : by_bank)
    if (ends.writers.size() == 1 && ends.readers.size() == 1)
      metadata.streams.emplace_back(ends.writers[0], ends.readers[0]);
  return metadata;
}

}  // namespace xferprof::ingest
