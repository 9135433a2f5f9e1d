// The host sleeps between its looks at a run, and so learns of the end late.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/model/thread_times.h"

namespace xferprof {

void find_slow_polling(Advisor& advisor) {
  const IntervalSet& host_waits = advisor.model.measures.host_waits;
  const auto wait_instead = [&host_waits](Rewrite& rewrite) -> Obstacle {
    for (Index at = 0; at < rewrite.graph().program.steps.size(); ++at) {
      Ns& wake_ns = rewrite.program.steps[at].wake_ns;
      if (slept_between_polls_ns(host_waits, rewrite.graph(), at) > 0)
        wake_ns = std::min(wake_ns, capped(usual::kWakeNs.likely));
    }
    return {};
  };
  std::vector<std::pair<Ns, Index>> delays;
  for (Index at = 0; at < advisor.program.steps.size(); ++at) {
    if (slept_between_polls_ns(host_waits, advisor.graph, at) > 0)
      delays.emplace_back(advisor.program.steps[at].wake_ns, at);
  }
  if (delays.empty()) return;
  const Changes changes = Changes().add({"slow_polling", Stage::resources, wait_instead});
  const Ns saving_ns = advisor.saving_ns(changes);
  const auto [late_ns, step] = quantile(delays, 0.5);
  if (advisor.worth(saving_ns, Policy::kWorthAnEdit))
    advisor.add({"slow_polling", {"slow_polling", {{"late_ns", late_ns}}}, changes, saving_ns}, step);
}

}  // namespace xferprof
