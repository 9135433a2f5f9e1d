// Lines up the clocks of traces that were recorded at the same time.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

// From the best to the worst.
enum class ClockSource { same_boot, collectives, epoch };

struct ClockPlacement {
  Ns shift_ns = 0;  // where the trace's time 0 lies in the joint time; the earliest is at 0
  ClockSource source{};
  Ns error_ns = 0;  // against the first trace's clock; unknown by the epoch
};

// Throws Error for a trace that has no way to be placed.
std::vector<ClockPlacement> line_up_clocks(const std::vector<TraceReader>& traces);

}  // namespace xferprof
