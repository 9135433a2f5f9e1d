// Finds the kernels whose runs are not all alike: their length changes in blocks, or after a pause.
#pragma once

#include "core/analysis/measure/activity.h"

namespace xferprof {

std::vector<UnevenRuns> find_uneven_runs(const Activity& activity, const Measures& measures);

}  // namespace xferprof
