// The runtime copies a user's pointer through a buffer of its own.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_unaligned_pointer(Advisor& advisor) {
  const Waste waste = advisor.transfers_where([](const Piece& piece, Index task) {
    const Graph& graph = piece.graph;
    if (!graph.program.tasks[task].crosses_link() || graph.uses[task].empty()) return false;
    const auto buffer = graph.buffers.find(graph.uses[task].front().root);
    return buffer != graph.buffers.end() && buffer->second.unaligned;
  });
  Remark evidence = waste.evidence("unaligned_pointer");
  evidence.figures.emplace_back("copy_rate", 1e9 * usual::kHostCopyBytesPerNs);
  // However fast the link, the copy is taken for half of the time at most.
  advisor.add_if_worth("unaligned_pointer", waste, evidence, Policy::kWorthAnEdit, [](const Task& task) {
    return std::max(0.5, 1 - ratio(task.bytes, task.service_ns) / usual::kHostCopyBytesPerNs);
  });
}

}  // namespace xferprof
