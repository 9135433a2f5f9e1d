// No run, copy or download touches an upload's bytes before they are replaced.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_unused_upload(Advisor& advisor) {
  const Waste waste = advisor.transfers_that_are(Needless::unused);
  advisor.add_if_worth("unused_upload", waste, waste.evidence("unused_upload"));
}

}  // namespace xferprof
