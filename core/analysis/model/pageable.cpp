#include "core/analysis/model/pageable.h"

#include <tuple>

#include "core/analysis/model/disturbance.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Where pageable memory is not this much slower, a transfer's jitter hides which kind it used.
constexpr double kTellingRatio = 1.4;
// No driver's thread copies faster.
constexpr double kFastestCopyBytesPerNs = 25;
// The time of a smaller transfer is too much latency to show its rate.
constexpr int64_t kFewestBytesForARate = 262'144;

}  // namespace

void mark_pageable(const Platform& platform, const Graph& graph, Program& program) {
  if (!platform.calibration || platform.calibration->api != Api::opencl) return;
  std::map<std::tuple<SiteId, Direction, int64_t>, std::vector<Index>> likes;
  for (Index at = 0; at < program.tasks.size(); ++at) {
    const Task& task = program.tasks[at];
    if (!task.crosses_link() || task.bytes <= 0) continue;
    const Transfer& row = graph.transfers[task.row];
    const Index call = program.steps[task.step].row;
    if (platform.pageable_links.count({row.device, row.direction}) > 0)
      likes[{call == kNoIndex ? SiteId::none : graph.calls[call].site, row.direction, task.bytes}].push_back(
          at);
  }
  for (const auto& [like, tasks] : likes) {
    const auto [site, direction, bytes] = like;
    const double pinned_ns = platform.calibration->transfer_ns(direction, HostMemory::pinned, bytes);
    const double pageable_ns = platform.calibration->transfer_ns(direction, HostMemory::pageable, bytes);
    if (pageable_ns < kTellingRatio * pinned_ns) continue;
    std::vector<Ns> lengths_ns;
    for (const Index at : tasks) lengths_ns.push_back(program.tasks[at].service_ns);
    // Beside a transfer the other way, a pinned one is slower too.
    const double dividing_ns = std::sqrt(pinned_ns * (1 + platform.link_slowdown.likely) * pageable_ns);
    const bool pageable = static_cast<double>(median(lengths_ns)) > dividing_ns;
    for (const Index at : tasks) program.tasks[at].pageable = pageable;
  }
}

bool is_mostly_pageable(const Program& program) {
  double majority_ns = 0;
  for (const Task& task : program.tasks) {
    if (task.crosses_link())
      majority_ns += static_cast<double>(task.pageable ? task.service_ns : -task.service_ns);
  }
  return majority_ns > 0;
}

bool may_be_pageable(const Catalog& catalog, const Platform& platform, const Graph& graph, const Task& task) {
  if (!task.crosses_link() || task.bytes < kFewestBytesForARate) return false;
  const Transfer& row = graph.transfers[task.row];
  return is_timed_by_driver(catalog, row) && !catalog.devices[row.device].shared_memory &&
         platform.pageable_links.count({row.device, row.direction}) == 0 &&
         ratio(task.bytes, task.service_ns) < kFastestCopyBytesPerNs;
}

Ns possibly_pageable_ns(const Catalog& catalog, const Platform& platform, const Graph& graph) {
  Ns total_ns = 0;
  for (const Task& task : graph.program.tasks) {
    if (may_be_pageable(catalog, platform, graph, task)) add_capped(total_ns, task.service_ns);
  }
  return total_ns;
}

}  // namespace xferprof
