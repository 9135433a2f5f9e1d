// One upload, run and download could overlap as chunks.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_single_pass(Advisor& advisor) {
  const Ns exposed_ns = advisor.model.measures.phase_splits[advisor.phase].exposed_transfer_ns;
  if (advisor.piece.loop || advisor.graph.sampled || !advisor.worth(exposed_ns, Policy::kWorthARewrite))
    return;
  const Changes changes = Changes().add("chunks", Policy::kAdvisedChunks);
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  advisor.add({"single_pass",
               {"single_pass", {{"chunks", Policy::kAdvisedChunks}}},
               changes,
               saving_ns,
               Effort::pipeline},
              advisor.typical_run());
}

}  // namespace xferprof
