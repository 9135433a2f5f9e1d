// Cleaning and invalidating caches takes much of the time on shared memory.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_cache_syncs(Advisor& advisor) {
  const Waste waste = advisor.transfers_where([&](const Piece& piece, Index at) {
    const Task& task = piece.graph.program.tasks[at];
    return task.kind == TaskKind::cache &&
           advisor.model.catalog.devices[piece.graph.operation(task).device].shared_memory;
  });
  advisor.add_if_worth("cache_syncs", waste, waste.evidence("cache_syncs"), Policy::kWorthARewrite);
}

}  // namespace xferprof
