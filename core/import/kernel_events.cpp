#include "core/import/kernel_events.h"

namespace xferprof {
namespace {

std::optional<StallKind> stall_named(std::string_view words) {
  if (words == "External Memory Stall") return StallKind::memory;
  if (words == "Inter-Kernel Pipe Stall") return StallKind::stream;
  if (words == "Intra-Kernel Dataflow Stall") return StallKind::dataflow;
  return std::nullopt;
}

}  // namespace

// Kernel_Read|device|xclbin|kernel|CU|port-bank|memory, or Kernel_Stall|device|xclbin|kernel|CU.
bool read_timeline_kernel_event(CsvReader& csv, KernelRecords& records) {
  enum Column : size_t { kName = 1, kType = 2, kStart = 9, kEnd = 10 };
  enum Part : size_t { kWhat, kCu = 4, kPort };
  const std::vector<std::string_view> parts = split_text(csv[kName], '|');
  const bool reads = parts[kWhat] == "Kernel_Read";
  const bool is_burst = parts.size() > kPort && (reads || parts[kWhat] == "Kernel_Write");
  const std::optional<StallKind> stall = stall_named(csv[kType]);
  if (!is_burst && !(parts.size() > kCu && stall)) return false;
  const Interval time = {csv.time_ns(kStart), csv.time_ns(kEnd)};
  if (time.end_ns < time.start_ns) return false;
  UnitRecord& unit = records[std::string(parts[kCu])];
  if (is_burst) {
    unit.port(parts[kPort], reads ? PortDirection::read : PortDirection::write).events.push_back(time);
  } else {
    unit.stall(*stall).events.push_back(time);
  }
  return true;
}

// A port's group is `Group_Start,m_axi_gmem-DDR[1] (arguments),Data Transfers between CU and ...`.
void SectionedKernelEvents::read_structure(CsvReader& csv, const std::string& cu) {
  if (csv.is(0, "Group_Start")) {
    const bool is_port = contains_text(csv.rest(2), "Data Transfers between");
    port_ = is_port ? csv[1].substr(0, csv[1].find(" (")) : "";
  }
  if (!csv.is(0, "Static_Row") || cu.empty()) return;
  if (const std::optional<StallKind> kind = stall_named(csv[2])) {
    rows_[csv.integer(1)] = &records_[cu].stall(*kind).events;
  } else if (!port_.empty() && (csv.is(2, "Read Channel") || csv.is(2, "Write Channel"))) {
    const PortDirection direction = csv.is(2, "Read Channel") ? PortDirection::read : PortDirection::write;
    rows_[csv.integer(1)] = &records_[cu].port(port_, direction).events;
  }
}

void SectionedKernelEvents::read_event(int64_t row, int64_t id, int64_t opener, Ns time_ns) {
  if (opener == 0) {
    starts_ns_[id] = time_ns;
  } else if (const auto open = starts_ns_.extract(opener); open && open.mapped() <= time_ns) {
    rows_.at(row)->push_back({open.mapped(), time_ns});
  }
}

}  // namespace xferprof
