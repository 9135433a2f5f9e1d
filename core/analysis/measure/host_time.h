// What the host did while nothing was in flight: whether it slept, and in which stacks and regions it worked.
#pragma once

#include "core/analysis/measure/measures.h"

namespace xferprof {

// Whether there are thread states, samples or regions to go by.
bool tells_of_host(const TraceReader& trace);

// `idle` is the selected time that the splits count as `host_ns`, but for that within a wait. This moves the
// part in which the host slept to their `waiting_ns`, and fills `host` and `host_waits`.
void measure_host(const TraceReader& trace, const Selection& selection, const IntervalSet& idle,
                  Measures& measures);

}  // namespace xferprof
