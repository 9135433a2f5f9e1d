#include "viewer_export/report_host.h"

#include <nlohmann/json.hpp>

#include "core/analysis/advice/policy.h"
#include "core/analysis/statistics.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {
namespace {

constexpr size_t kMostHostPartsShown = 6;
constexpr double kLeastHostShareShown = 0.05;

Remarks function_parts(const HostProfile& profile) {
  Remarks parts;
  if (profile.time.exposed_samples < Policy::kFewestSamples) return parts;
  for (const HotSpot& spot : profile.spots) {
    const double share = ratio(spot.exposed_ns, profile.sampled_ns);
    if (share < kLeastHostShareShown || parts.size() == kMostHostPartsShown) break;
    parts.push_back({"host.function",
                     {{"function", spot.function},
                      {"where", spot.file.empty() ? Place{} : spot.place()},
                      {"share", share}}});
  }
  const Ns unsampled_ns = profile.time.running_ns() - profile.sampled_ns;
  if (!parts.empty() && 3 * unsampled_ns > profile.time.running_ns())
    parts.push_back({"host.kernel", {{"kernel_ns", unsampled_ns}}});
  return parts;
}

Remarks region_parts(const Catalog& catalog, const HostTime& time) {
  Remarks parts;
  for (const RegionTime& region : time.regions) {
    const double share = ratio(region.exposed_ns, time.work_ns);
    if (share < kLeastHostShareShown || parts.size() == kMostHostPartsShown) break;
    parts.push_back(
        {"host.region",
         {{"name", catalog.text(region.name)}, {"exposed_ns", region.exposed_ns}, {"share", share}}});
  }
  return parts;
}

}  // namespace

void write_host(Page& page, const Summary& summary) {
  const HostProfile& profile = summary.host;
  if (ratio(profile.time.work_ns, summary.verdict.judged_ns) < Policy::kWorthANote) return;
  if (const Remarks parts = function_parts(profile); !parts.empty()) {
    page.item(say({"host.functions"}),
              say({profile.scope == HostScope::recording ? "host.recording" : "host.span",
                   {{"work_ns", profile.time.work_ns}, {"parts", parts}}}));
  }
  if (const Remarks parts = region_parts(summary.catalog, profile.time); !parts.empty())
    page.item(say({"host.regions"}), say({"host.by_region", {{"parts", parts}}}));
}

ReportJson hot_spots_json(const HostProfile& profile) {
  ReportJson spots = ReportJson::array();
  for (const HotSpot& spot : profile.spots) {
    spots.push_back({{"function", spot.function},
                     {"file", or_null(spot.file)},
                     {"line", or_null(spot.line)},
                     {"exposed_ns", spot.exposed_ns},
                     {"total_ns", spot.total_ns},
                     {"share", ratio(spot.exposed_ns, profile.sampled_ns)}});
  }
  return spots;
}

ReportJson host_json(const Summary& summary) {
  if (summary.emulated()) return {};
  const HostProfile& profile = summary.host;
  ReportJson regions = ReportJson::array();
  for (const RegionTime& region : profile.time.regions) {
    regions.push_back({{"name", summary.catalog.text(region.name)},
                       {"exposed_ns", region.exposed_ns},
                       {"waiting_ns", region.waiting_ns}});
  }
  return {{"scope", name_of(profile.scope)},
          {"work_ns", profile.time.work_ns},
          {"preempted_ns", or_null(profile.time.preempted_ns)},
          {"gc_ns", or_null(profile.time.gc_ns)},
          {"sampled_ns", profile.sampled_ns},
          {"samples", profile.time.exposed_samples},
          {"regions", regions}};
}

}  // namespace xferprof
