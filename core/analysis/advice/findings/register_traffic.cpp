// Data goes to the kernel through its registers.
#include "core/analysis/advice/advisor.h"
#include "core/analysis/advice/verdict.h"

namespace xferprof {

void find_register_traffic(Advisor& advisor) {
  const std::optional<size_t> preparation = dwarfing_preparation(advisor.model);
  const Interval before = preparation ? advisor.model.measures.phases[*preparation].time : Interval{};
  Waste waste;
  Ns outside_ns = 0;
  for (const Piece* piece : advisor.pieces) {
    for (Index at = 0; at < piece->graph.program.steps.size(); ++at) {
      if (piece->graph.program.steps[at].role != CallRole::registers) continue;
      waste.add_call(*piece, at);
      const Interval time = piece->graph.recorded.steps[at];
      outside_ns +=
          std::max<Ns>(0, std::min(time.end_ns, before.end_ns) - std::max(time.start_ns, before.start_ns));
    }
  }
  const int64_t runs = std::max<int64_t>(1, advisor.model.measures.phases[advisor.phase].runs);
  if (capped(waste.count) < Policy::kManyAccessesForARun * runs) return;
  const Changes changes = Changes().add(waste.removal("register_traffic"));
  const Ns saving_ns = advisor.saving_ns(changes) + outside_ns;
  if (!advisor.worth(saving_ns, Policy::kWorthAnEdit)) return;
  advisor.add(
      {"register_traffic", waste.evidence("register_traffic"), changes, saving_ns, {}, {}, outside_ns},
      waste.step, waste.piece);
}

}  // namespace xferprof
