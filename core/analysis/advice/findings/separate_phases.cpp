// Every iteration already has its own buffers: only the order of the calls keeps the stages apart.
#include "core/analysis/advice/pipelines.h"

namespace xferprof {

void find_separate_phases(Advisor& advisor) {
  if (!has_slack(advisor) || !has_all_in_flight(*advisor.loop)) return;
  const Changes changes = Changes().add("pipeline", advisor.loop->iterations);
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  advisor.add({"separate_phases", slack_evidence("separate_phases", *advisor.loop), changes, saving_ns,
               Effort::pipeline},
              advisor.typical_run());
}

}  // namespace xferprof
