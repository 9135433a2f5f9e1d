// Many transfers are mostly latency.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/changes/options/batch.h"

namespace xferprof {

void find_small_transfers(Advisor& advisor) {
  std::map<const Piece*, Program> programs;
  for (const Piece* piece : advisor.pieces)
    programs[piece] = program_on(advisor.model.platform, {}, piece->graph);
  std::vector<int64_t> sizes;
  const Waste small = advisor.transfers_where([&](const Piece& piece, Index at) {
    const Task& task = programs[&piece].tasks[at];
    const bool holds = task.crosses_link() && task.bytes > 0 &&
                       task.bytes <= Policy::kLargestSmallTransferBytes &&
                       2 * task.fixed_ns > task.service_ns;
    if (holds) sizes.push_back(task.bytes);
    return holds;
  });
  // Batching iterations also saves dispatches: the transfers must be worth it by themselves.
  if (sizes.size() < Policy::kFewestForBatching ||
      !advisor.worth(advisor.saving_ns(Changes().add(small.removal("small_transfers"))),
                     Policy::kWorthARewrite))
    return;
  const Changes changes = Changes().add("batch", Policy::kAdvisedBatch);
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  const bool in_rows = has_transfer_rows(advisor.graph);
  Remark evidence = small.evidence(in_rows ? "small_transfers" : "small_transfers.of_iterations");
  evidence.figures.insert(evidence.figures.end(),
                          {{"median_bytes", median(sizes)}, {"batch", Policy::kAdvisedBatch}});
  advisor.add({"small_transfers", evidence, changes, saving_ns,
               in_rows ? Effort::independent_edit : Effort::batch_transfers},
              small.step, small.piece);
}

}  // namespace xferprof
