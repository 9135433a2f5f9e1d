// Many runs are about as short as their dispatch.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/changes/options/batch.h"

namespace xferprof {

void find_launch_bound(Advisor& advisor) {
  const Graph& graph = advisor.graph;
  if (graph.runs.size() < Policy::kFewestForBatching || has_transfer_rows(graph)) return;
  Lengths lengths;
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::run) lengths.add(task.service_ns, graph.runs[task.row].end_error_ns);
  }
  const Ns median_ns = lengths.median_ns();
  if (static_cast<double>(median_ns) > advisor.model.platform.longest_tiny_run_ns()) return;
  const Changes changes = Changes().add("batch", Policy::kAdvisedBatch);
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  advisor.add({"launch_bound",
               {"launch_bound", {{"median_ns", median_ns}, {"batch", Policy::kAdvisedBatch}}},
               changes,
               saving_ns,
               Effort::batch_runs},
              advisor.typical_run());
}

}  // namespace xferprof
