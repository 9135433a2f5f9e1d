// Most iterations load an xclbin, or build a program.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_load_in_loop(Advisor& advisor) {
  const Waste waste =
      advisor.calls_in_loop([](CallRole role, const Call&) { return role == CallRole::load; });
  const std::vector<XclbinLoad>& loads = advisor.model.catalog.xclbin_loads;
  const bool several = std::any_of(loads.begin(), loads.end(), [&](const XclbinLoad& load) {
    return load.xclbin_uuid != loads.front().xclbin_uuid;
  });
  advisor.add_if_worth("load_in_loop", waste,
                       waste.evidence(several ? "load_in_loop.several" : "load_in_loop"));
}

}  // namespace xferprof
