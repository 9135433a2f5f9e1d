#include "tests/card/design.h"

#include <algorithm>
#include <pugixml.hpp>

namespace card {
namespace {

template <class Section>
const Section* section_of(const axlf& image, axlf_section_kind kind) {
  const axlf_section_header* header = xclbin::get_axlf_section(&image, kind);
  return header != nullptr ? reinterpret_cast<const Section*>(reinterpret_cast<const char*>(&image) +
                                                              header->m_sectionOffset)
                           : nullptr;
}

Kernel read_kernel(const pugi::xml_node node) {
  Kernel kernel{node.attribute("name").value(), node.attribute("hwControlProtocol").value()};
  kernel.counts_restarts = node.attribute("countedAutoRestart").as_int() != 0;
  for (const pugi::xml_node argument : node.children("arg")) {
    const std::string name = argument.attribute("name").value();
    const uint32_t index = argument.attribute("offset").as_uint() / 4;
    const int space = argument.attribute("addressQualifier").as_int();
    const bool is_output = name.rfind("out", 0) == 0;
    if (space == 1) (is_output ? kernel.outputs : kernel.inputs).push_back(index);
    if (space == 4) (is_output ? kernel.writes_stream : kernel.reads_stream) = true;
    if (name == "size") kernel.size = index;
    if (name == "increment") kernel.increment = index;
  }
  return kernel;
}

}  // namespace

Design::Design(const axlf& xclbin)
    : uuid(reinterpret_cast<const char*>(xclbin.m_header.uuid), sizeof xclbin.m_header.uuid) {
  if (const auto* topology = section_of<mem_topology>(xclbin, MEM_TOPOLOGY)) {
    const mem_data* bank = topology->m_mem_data;
    for (int i = 0; i < topology->m_count; ++i, ++bank)
      banks.push_back({reinterpret_cast<const char*>(bank->m_tag), bank->m_base_address});
  }
  pugi::xml_document document;
  if (const axlf_section_header* header = xclbin::get_axlf_section(&xclbin, EMBEDDED_METADATA))
    document.load_buffer(section_of<char>(xclbin, EMBEDDED_METADATA), header->m_sectionSize);
  const pugi::xml_node device = document.child("project").child("platform").child("device");
  shared_memory = std::string(device.attribute("fpgaDevice").value()).rfind("zynq", 0) == 0;
  if (const auto* layout = section_of<ip_layout>(xclbin, IP_LAYOUT)) {
    const ip_data* ip = layout->m_ip_data;
    for (int i = 0; i < layout->m_count; ++i, ++ip) {
      if (ip->m_type != IP_KERNEL) continue;
      const std::string name = reinterpret_cast<const char*>(ip->m_name);
      const auto node = device.child("core").find_child_by_attribute("kernel", "name",
                                                                     name.substr(0, name.find(':')).c_str());
      instances.push_back(
          {name, ip->m_base_address, read_kernel(node),
           ip->m_base_address == UINT64_MAX ? UINT32_MAX : ip->properties & IP_INTERRUPT_ID_MASK});
    }
  }
  std::stable_sort(instances.begin(), instances.end(), [](const auto& a, const auto& b) {
    return std::tie(a.interrupt, a.address) < std::tie(b.interrupt, b.address);
  });
}

}  // namespace card
