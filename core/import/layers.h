// Reduces what several layers saw of the same work to one account of it.
#pragma once

#include "core/import/vendor_run.h"

namespace xferprof {

// Keeps the calls of the outermost layer, in order of start, and each transfer once.
void reduce_layers(VendorRun& run);

// Adds the sizes and CUs that only the summary has, and warns if it counts more than the trace holds.
void apply_summary(VendorRun& run);

// Makes the runs of a native trace from its starts and waits, and ties operations to calls where the files
// allow it. After reduce_layers().
void link_calls(VendorRun& run);

// Infers the host-seen runs' starts and CUs, and puts monitor and simulator times in their place. Afterwards
// `host_runs` has every run.
void settle_runs(VendorRun& run);

// Gives each CU as many of the guessed runs as the summary counts. After
// settle_runs().
void share_runs_among_cus(VendorRun& run);

}  // namespace xferprof
