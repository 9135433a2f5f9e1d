#include "viewer_export/page/flame.h"

#include <nlohmann/json.hpp>

#include "core/analysis/advice/policy.h"
#include "core/analysis/host_functions.h"
#include "core/analysis/statistics.h"

namespace xferprof::timeline {
namespace {

// Less than a pixel, unless one zooms.
constexpr double kNarrowestFlameShare = 0.0005;
constexpr size_t kDeepestFlame = 128;

struct FlameBox {
  Ns exposed_ns = 0;
  Ns own_ns = 0;
  std::map<int64_t, Ns> lines_ns;
  std::map<std::pair<std::string, TextId>, FlameBox> callees;  // by name and file
};

void add_stack(const Catalog& catalog, const StackTime& time, FlameBox& root) {
  std::vector<const Site*> frames;
  for (SiteId id = time.stack; id != SiteId::none; id = catalog.sites[id].outer)
    frames.push_back(&catalog.sites[id]);
  FlameBox* box = &root;
  for (size_t depth = 0; depth < std::min(frames.size(), kDeepestFlame); ++depth) {
    const Site& site = *frames[frames.size() - 1 - depth];
    box = &box->callees[{plain_function_name(catalog.text(site.function)), site.file}];
    add_capped(box->exposed_ns, time.exposed_ns);
    add_capped(box->lines_ns[site.line], time.exposed_ns);
  }
  add_capped(box->own_ns, time.exposed_ns);
}

void add_boxes(const Summary& summary, const FlameBox& caller, int depth, Ns from_ns, ReportJson& boxes) {
  const auto has_less = [](const auto& a, const auto& b) { return a.second < b.second; };
  for (const auto& [name, box] : caller.callees) {
    if (ratio(box.exposed_ns, summary.host.sampled_ns) < kNarrowestFlameShare) continue;
    boxes.push_back(
        {{"function", name.first},
         {"file", or_null(summary.catalog.text(name.second))},
         {"line", or_null(std::max_element(box.lines_ns.begin(), box.lines_ns.end(), has_less)->first)},
         {"depth", depth},
         {"from_ns", from_ns},
         {"exposed_ns", box.exposed_ns},
         {"own_ns", box.own_ns}});
    add_boxes(summary, box, depth + 1, from_ns, boxes);
    add_capped(from_ns, box.exposed_ns);
  }
}

}  // namespace

ReportJson flame_json(const Summary& summary) {
  ReportJson boxes = ReportJson::array();
  if (summary.host.time.exposed_samples < Policy::kFewestSamples) return boxes;
  FlameBox root;
  for (const StackTime& time : summary.host.time.stacks) {
    if (time.exposed_ns > 0) add_stack(summary.catalog, time, root);
  }
  add_boxes(summary, root, 0, 0, boxes);
  return boxes;
}

}  // namespace xferprof::timeline
