// A download fetches bytes that no kernel wrote, as a map for writing does in OpenCL.
#include "core/analysis/advice/advisor.h"

namespace xferprof {

void find_unwritten_download(Advisor& advisor) {
  const Waste waste = advisor.transfers_that_are(Needless::unwritten);
  if (waste.piece == nullptr) return;
  const std::string function = advisor.model.place(*waste.piece, waste.step).name;
  const bool maps =
      function == "clEnqueueMapBuffer" || function == "clEnqueueMapImage" || function == "clEnqueueSVMMap";
  advisor.add_if_worth("unwritten_download", waste,
                       waste.evidence(maps ? "unwritten_download.map" : "unwritten_download"));
}

}  // namespace xferprof
