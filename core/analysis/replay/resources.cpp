// Changes how long things take and where they may run, but not their order.
#include "core/analysis/replay/rewrites.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

Ns scaled(Ns length_ns, double factor) { return capped(static_cast<double>(length_ns) * factor); }

// Gives each run of the kernel `count` CUs on its device.
void set_cus(const Catalog& catalog, const Graph& graph, TextId kernel, size_t count, Program& program) {
  std::map<std::pair<DeviceId, TextId>, Index> pools;  // by device and xclbin
  for (Task& task : program.tasks) {
    if (task.pool == kNoIndex || graph.runs[task.row].kernel != kernel) continue;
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
      program.lanes.push_back({own.device, CuId::none, kernel});
    }
    pool.resize(count);
  }
  program.choose_cus = true;
}

void change_task(const Catalog& catalog, const Graph& graph, const FixedCosts& costs, const Changes& changes,
                 Task& task) {
  const Ns fixed_ns = costs.of(task);
  if (changes.out_of_order_queues) task.after_in_queue = task.after_for_data;
  if (task.kind == TaskKind::run) {
    const auto speedup = changes.speedup.find(catalog.text(graph.runs[task.row].kernel));
    if (speedup != changes.speedup.end())
      task.service_ns = fixed_ns + scaled(task.service_ns - fixed_ns, 1 / speedup->second);
    return;
  }
  if (changes.link_bytes_per_second > 0 && task.kind <= TaskKind::download) {
    task.service_ns = fixed_ns + scaled(task.bytes, 1e9 / changes.link_bytes_per_second);
  }
  if (changes.keep_of_transfer)
    task.service_ns = scaled(task.service_ns, changes.keep_of_transfer(graph.transfers[task.row]));
}

}  // namespace

void change_resources(const Catalog& catalog, const Graph& graph, const FixedCosts& costs,
                      const Changes& changes, Program& program) {
  for (Task& task : program.tasks) change_task(catalog, graph, costs, changes, task);
  for (Step& step : program.steps) {
    if (!changes.keep_of_call || step.row == kNoIndex) continue;
    const double kept = changes.keep_of_call(graph.calls[step.row]);
    step.own_ns = scaled(step.own_ns, kept);
    for (const Index task : step.issues)
      program.tasks[task].issue_ns = scaled(program.tasks[task].issue_ns, kept);
  }
  std::map<TextId, size_t> counts;
  for (const Run& run : graph.runs) {
    const auto count = changes.cus.find(catalog.text(run.kernel));
    if (count != changes.cus.end()) counts[run.kernel] = count->second;
  }
  for (const auto& [kernel, count] : counts) set_cus(catalog, graph, kernel, count, program);
}

}  // namespace xferprof
