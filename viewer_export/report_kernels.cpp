#include "viewer_export/report_kernels.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/analysis/advice/kernel_notes.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// So that the report stays one screen.
constexpr size_t kMostKernelsShown = 3;
constexpr size_t kMostPortsShown = 6;

std::string kernel_line(const KernelUse& use) {
  std::vector<std::string> stalls;
  bool stalls_seen = false;
  for (const auto& [kind, words] : {std::pair(StallKind::memory, "memory"),
                                    {StallKind::stream, "streams"},
                                    {StallKind::dataflow, "its own FIFOs"}}) {
    const std::optional<double> share = use.stalled_share(kind);
    stalls_seen |= share.has_value();
    if (!share || (*share == 0 && kind != StallKind::memory)) continue;
    const bool inferred = kind == StallKind::memory && use.memory_stall_is_inferred;
    stalls.push_back(fmt::format("{} {}{}", words, format_percent(*share), inferred ? " (inferred)" : ""));
  }
  return joined({use.counted_runs > 0 ? format_count(use.cycles / use.counted_runs, "cycle") + " a run" : "",
                 !stalls_seen     ? "its stalls were not counted"
                 : stalls.empty() ? ""
                                  : "waits for " + joined(stalls, ", ")},
                "; ");
}

Page::Row port_row(const Catalog& catalog, const std::string& cu, const PortUse& port) {
  const std::optional<double> burst_bytes = port.burst_bytes();
  return {fmt::format("{}/{} {}", cu, catalog.text(port.port), name_of(port.direction)),
          known(port.bursts.amount) ? format_count(port.bursts.amount) : "-",
          burst_bytes ? format_bytes(*burst_bytes) : "-",
          known(port.bytes.amount) ? bytes_text(port.bytes.amount) : "-",
          figure_text(FigureUnit::rate, port.bytes_per_second()),
          figure_text(FigureUnit::fraction, port.share_of_peak()),
          figure_text(FigureUnit::fraction, port.active_ns.per_ns()),
          catalog.text(port.bank)};
}

ReportJson port_json(const Catalog& catalog, const PortUse& port) {
  return {{"port", or_null(catalog.text(port.port))},
          {"bank", or_null(catalog.text(port.bank))},
          {"direction", name_of(port.direction)},
          {"bursts", or_null(port.bursts.amount)},
          {"bytes", or_null(port.bytes.amount)},
          {"burst_bytes", or_null(port.burst_bytes())},
          {"bytes_per_second", or_null(port.bytes_per_second())},
          {"peak_fraction", or_null(port.share_of_peak())},
          {"active_fraction", or_null(port.active_ns.per_ns())}};
}

}  // namespace

void write_kernels(Page& page, const Summary& summary) {
  if (summary.kernels.empty()) return;
  const Catalog& catalog = summary.catalog;
  const auto name = [&](const KernelUse& use) { return catalog.text(catalog.compute_units[use.cu].name); };
  page.heading(summary.emulated() ? "Inside the CUs while they run, in simulated time"
                                  : "Inside the CUs while they run");
  std::vector<std::pair<int64_t, Page::Row>> ports;  // with their bytes
  for (size_t at = 0; at < summary.kernels.size(); ++at) {
    const KernelUse& use = summary.kernels[at];
    if (at < kMostKernelsShown) page.item("CU", name(use) + ": " + kernel_line(use));
    for (const PortUse& port : use.ports)
      ports.emplace_back(port.bytes.amount, port_row(catalog, name(use), port));
  }
  if (summary.kernels.size() > kMostKernelsShown)
    page.item("", fmt::format("and {} more in --format json", summary.kernels.size() - kMostKernelsShown));
  if (ports.size() > kMostPortsShown)
    std::stable_sort(ports.begin(), ports.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<Page::Row> rows = {{"Port", "bursts", "each", "bytes", "rate", "of peak", "active", ""}};
  for (size_t at = 0; at < std::min(ports.size(), kMostPortsShown); ++at) rows.push_back(ports[at].second);
  if (ports.size() > kMostPortsShown)
    rows.push_back({fmt::format("and {} more", ports.size() - kMostPortsShown)});
  page.table(rows, "lrrrrrrl");
}

ReportJson kernels_json(const Summary& summary) {
  const Catalog& catalog = summary.catalog;
  ReportJson kernels = ReportJson::array();
  for (const KernelUse& use : summary.kernels) {
    const ComputeUnit& unit = catalog.compute_units[use.cu];
    ReportJson stalled;
    for (unsigned at = 0; at < code_count<StallKind>(); ++at) {
      const auto kind = static_cast<StallKind>(at);
      stalled[std::string(name_of(kind))] = or_null(use.stalled_share(kind));
    }
    ReportJson ports = ReportJson::array();
    for (const PortUse& port : use.ports) ports.push_back(port_json(catalog, port));
    const std::optional<StallKind> starved = starved_by(use);
    kernels.push_back(
        {{"device_id", number(unit.device)},
         {"cu_id", number(use.cu)},
         {"name", or_null(catalog.text(unit.name))},
         {"cycles_per_run", or_null(use.counted_runs > 0 ? use.cycles / use.counted_runs : kUnknown)},
         {"stalled_fraction", stalled},
         {"stalls_inferred", use.memory_stall_is_inferred},
         {"starved_by", starved ? ReportJson(name_of(*starved)) : ReportJson()},
         {"ports", ports}});
  }
  return kernels;
}

}  // namespace xferprof
