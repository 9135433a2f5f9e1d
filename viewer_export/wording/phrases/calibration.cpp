// What `calibrate` prints, and what a report says of calibrated costs and of its own.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases calibration_phrases() {
  return {
      {"calibration.device", "Calibration of {name}. Each time is a median."},
      {"calibration.dispatch",
       "A run with no work takes {alone_ns} alone, and {queued_ns} behind another.[ A host that waits for it "
       "wakes {wake_ns} later.]"},
      {"calibration.no_dispatch", "Its dispatch was not measured: the device compiles no kernels."},
      {"calibration.unsteady",
       "The times varied widely, so predictions will have wide ranges. If other work was using the machine "
       "or "
       "the device, calibrate again without it."},

      {"cost.calibrated", "calibrated: {costs}"},
      {"cost.dispatch", "{dispatch_ns} of a run is dispatch"},
      {"cost.h2d", "up {latency_ns} + {link_rate}"},
      {"cost.d2h", "down {latency_ns} + {link_rate}"},
      {"cost.added",
       "added about {added_ns} to the {span_ns} span, which the verdict and the savings leave out"},
      {"cost.partly_added",
       "added at least {added_ns} to the {span_ns} span, which the verdict and the savings leave out"},
      {"note.calibration_belied",
       "Operations in this trace are much faster than the calibration allows, so it is not of this card as "
       "it "
       "was then, and its costs may be wrong. Calibrate again."},
  };
}

}  // namespace xferprof
