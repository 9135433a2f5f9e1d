// Gives the runs of a captured trace the times that the device's monitors, or the simulator, took of them.
#pragma once

#include "core/import/vendor_run.h"
#include "core/store/writer.h"

namespace xferprof {

// Copies `trace` into the empty `writer`. Throws Error unless both are of the same run.
void write_with_device_times(const TraceReader& trace, const VendorRun& vendor, TraceWriter& writer);

}  // namespace xferprof
