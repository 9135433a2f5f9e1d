// OpenCL commands wait behind others with which they share no data.
#include "core/analysis/advice/pipelines.h"
#include "core/analysis/changes/conditions.h"

namespace xferprof {
namespace {

Obstacle make_out_of_order(Rewrite& rewrite) {
  if (Obstacle obstacle = needs_buffers(rewrite)) return obstacle;
  for (Task& task : rewrite.program.tasks) task.after_in_queue = task.after_for_data;
  // A wait for the queue names only its last command, which now need not be the last to end.
  const std::vector<Task>& recorded = rewrite.graph().program.tasks;
  std::vector<bool> awaited(recorded.size());
  for (size_t at = 0; at < rewrite.graph().program.steps.size(); ++at) {
    std::vector<Index>& awaits = rewrite.program.steps[at].awaits;
    for (const Index task : awaits) awaited[task] = true;
    for (size_t next = 0; next < awaits.size(); ++next) {
      for (const Index before : recorded[awaits[next]].after_in_queue) {
        if (!awaited[before]) awaits.push_back(before);
        awaited[before] = true;
      }
    }
  }
  return {};
}

}  // namespace

void find_in_order_queue(Advisor& advisor) {
  const Index step = advisor.typical_step([&](const Task& task) {
    const QueueId queue = advisor.graph.operation(task).queue;
    return task.kind == TaskKind::run && queue != QueueId::none &&
           advisor.model.catalog.queues[queue].in_order;
  });
  if (step == kNoIndex) return;
  const Changes changes = Changes().add({"in_order_queue", Stage::resources, make_out_of_order});
  const Ns saving_ns = advisor.piece.obstacle ? 0 : advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  const auto cus = static_cast<int64_t>(cus_taking_turns(advisor.graph));
  advisor.add({"in_order_queue",
               {"in_order_queue", {{"cus", cus > 0 ? cus : kUnknown}}},
               changes,
               saving_ns,
               Effort::reorder_calls},
              step);
}

}  // namespace xferprof
