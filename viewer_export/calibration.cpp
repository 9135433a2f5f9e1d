#include "viewer_export/calibration.h"

#include <fmt/core.h>

#include "core/analysis/model/calibrated_costs.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_page.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {
namespace {

// Of the figures that the model leans on most, the middle half of the repetitions lies far apart.
bool is_unsteady(const Calibration& calibration) {
  constexpr double kWidest = 1.3;
  const auto is_wide = [&](Quantity quantity) {
    const std::vector<Measurement> sizes = calibration.of(quantity);
    return !sizes.empty() && ratio(sizes.back().high_ns, sizes.back().low_ns) > kWidest;
  };
  return is_wide(Quantity::upload) || is_wide(Quantity::download) || is_wide(Quantity::dispatch);
}

}  // namespace

std::string calibration_text(const Calibration& calibration) {
  const auto median_ns = [&](Quantity quantity, HostMemory memory = {}, int64_t bytes = 0) {
    for (const Measurement& each : calibration.of(quantity, memory)) {
      if (each.bytes == bytes) return each.median_ns;
    }
    return kUnknown;
  };
  Page page;
  page.paragraph(say({"calibration.device", {{"name", calibration.names.front()}}}));
  page.paragraph(
      say({known(median_ns(Quantity::dispatch)) ? "calibration.dispatch" : "calibration.no_dispatch",
           {{"alone_ns", median_ns(Quantity::dispatch)},
            {"queued_ns", median_ns(Quantity::queued_dispatch)},
            {"wake_ns", median_ns(Quantity::wake)}}}));
  for (const HostMemory memory : {HostMemory::pinned, HostMemory::pageable}) {
    std::vector<Page::Row> rows = {
        {capitalised(std::string(name_of(memory))), "upload", "", "download", "", "both at once", ""}};
    for (const Measurement& size : calibration.of(Quantity::upload, memory)) {
      Page::Row& row = rows.emplace_back(Page::Row{format_bytes(static_cast<double>(size.bytes))});
      for (const Quantity quantity : {Quantity::upload, Quantity::download, Quantity::both_ways}) {
        const Ns length_ns = median_ns(quantity, memory, size.bytes);
        const int64_t bytes = (quantity == Quantity::both_ways ? 2 : 1) * size.bytes;
        row.insert(row.end(), {duration_text(length_ns),
                               known(length_ns) ? format_rate(1e9 * ratio(bytes, length_ns)) : ""});
      }
    }
    page.gap();
    page.table(rows, "rrrrrrr");
  }
  if (is_unsteady(calibration)) {
    page.gap();
    page.paragraph(say({"calibration.unsteady"}));
  }
  return page.text();
}

std::string calibrated_costs_text(const Platform& platform) {
  std::vector<std::string> parts;
  if (platform.dispatch_ns.source == Source::calibrated)
    parts.push_back(say({"cost.dispatch", {{"dispatch_ns", capped(platform.dispatch_ns.likely)}}}));
  for (const Direction direction : {Direction::h2d, Direction::d2h}) {
    const Platform::Link link = calibrated_link(*platform.calibration, direction);
    parts.push_back(say(
        {"cost." + std::string(name_of(direction)),
         {{"latency_ns", capped(link.latency_ns.likely)}, {"link_rate", 1e9 * link.bytes_per_ns.likely}}}));
  }
  return say({"cost.calibrated", {{"costs", joined(parts, "; ")}}});
}

}  // namespace xferprof
