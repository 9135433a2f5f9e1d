// --cus KERNEL=N: the kernel has N CUs, and each of its runs may use any.
#include <cmath>

#include "core/analysis/changes/change.h"
#include "core/common/error.h"
#include "core/common/text.h"

namespace xferprof {
namespace {

constexpr int kMostCus = 1024;

// Gives each run of the kernel `count` CUs on its device.
void set_cus(const Catalog& catalog, const Graph& graph, const std::string& name, size_t count,
             Program& program) {
  std::map<std::pair<DeviceId, TextId>, Index> pools;  // by device and xclbin
  for (Task& task : program.tasks) {
    if (task.pool == kNoIndex || catalog.text(graph.runs[task.row].kernel) != name) continue;
    const TextId kernel = graph.runs[task.row].kernel;
    const Lane own = program.lanes[task.lane];
    const auto xclbin = [&](const Lane& lane) {
      return lane.cu == CuId::none ? TextId::none : catalog.compute_units[lane.cu].xclbin_uuid;
    };
    const auto [at, added] =
        pools.try_emplace({own.device, xclbin(own)}, static_cast<Index>(program.pools.size()));
    task.pool = at->second;
    if (!added) continue;
    std::vector<Index>& pool = program.pools.emplace_back();
    for (Index lane = 0; lane < program.lanes.size(); ++lane) {
      const Lane& other = program.lanes[lane];
      if (lane == task.lane ||
          (other.device == own.device && other.kernel == kernel && xclbin(other) == xclbin(own)))
        pool.push_back(lane);
    }
    while (pool.size() < count) {
      pool.push_back(static_cast<Index>(program.lanes.size()));
      program.lanes.push_back({own.device, CuId::none, kernel, Sharing::cus});
    }
    pool.resize(count);
  }
  program.choose_cus = true;
}

Change parse_cus(const std::string& value) {
  const std::pair<std::string, double> wanted = parse_for_kernel("cus", value, 1, kMostCus);
  if (wanted.second != std::floor(wanted.second))
    fail("cus {}: give a whole number of CUs", printable(value));
  const auto apply = [=](Rewrite& rewrite) -> Obstacle {
    set_cus(rewrite.model.catalog, rewrite.graph(), wanted.first, static_cast<size_t>(wanted.second),
            rewrite.program);
    rewrite.assumptions.push_back({"assumed.any_cu"});
    return {};
  };
  return {{}, Stage::resources, apply, value, wanted.first};
}

}  // namespace

ChangeOption cus_option() { return {"cus", "KERNEL=N", 50, true, parse_cus}; }

}  // namespace xferprof
