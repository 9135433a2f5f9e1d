// An upload carries what was downloaded.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_round_trip(Advisor& advisor) {
  const Waste waste = advisor.transfers_that_are(Needless::round_trip);
  advisor.add_if_worth("round_trip", waste, waste.evidence("round_trip"));
}

}  // namespace xferprof
