// What to change in a host, each thing priced by a replay with that change.
#pragma once

#include "core/analysis/replay/replay.h"
#include "core/analysis/summary.h"

namespace xferprof {

// The largest saving first. Each saving is for that change alone, so they do not add up.
std::vector<Finding> find_findings(const Replay& replay);

}  // namespace xferprof
