// Threads hold one lock while they wait for the device, so only one of them has work there at a time.
#include <utility>

#include "core/analysis/advice/advisor.h"
#include "core/common/strings.h"

namespace xferprof {
namespace {

Obstacle drop_lock(Rewrite& rewrite) {
  for (Step& step : rewrite.program.steps) {
    if (!step.takes_lock) continue;
    step.handed_by = kNoIndex;
    step.think_ns += std::exchange(step.handover_ns, 0);
  }
  rewrite.program.choose_cus = true;
  return {};
}

}  // namespace

void find_shared_lock(Advisor& advisor) {
  const Passes& passes = advisor.piece.passes;
  if (!passes.locked || passes.shared || advisor.loop == nullptr || advisor.loop->feedback) return;
  const std::vector<Step>& steps = advisor.program.steps;
  const auto waiter = static_cast<Index>(
      std::find_if(steps.begin(), steps.end(), [](const Step& step) { return step.takes_lock; }) -
      steps.begin());
  // With pyxrt the lock is the interpreter's own.
  const Place place = advisor.model.place(advisor.piece, waiter);
  if (place.is_python() && begins_with(place.name, "xrt::")) return;
  const Changes changes = Changes().add({"shared_lock", Stage::order, drop_lock});
  const Ns saving_ns = advisor.saving_ns(changes);
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  advisor.add({"shared_lock",
               {"shared_lock",
                {{"threads", advisor.loop->threads},
                 {"release", advisor.model.place(advisor.piece, steps[waiter].handed_by)}}},
               changes,
               saving_ns,
               Effort::reorder_calls},
              waiter);
}

}  // namespace xferprof
