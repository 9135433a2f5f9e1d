// Most iterations open a kernel, a queue or a device.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_setup_in_loop(Advisor& advisor) {
  const Waste waste =
      advisor.calls_in_loop([](CallRole role, const Call&) { return role == CallRole::setup; });
  advisor.add_if_worth("setup_in_loop", waste, waste.evidence("setup_in_loop"));
}

}  // namespace xferprof
