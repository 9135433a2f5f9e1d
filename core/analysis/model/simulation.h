// Runs a program on its lanes.
#pragma once

#include "core/analysis/model/critical_path.h"
#include "core/analysis/model/graph.h"

namespace xferprof {

// Each lane serves its tasks one at a time, in the order in which they become ready. Nothing if the program
// would wait for ever. Takes n log n time.
std::optional<Schedule> simulate(const Program& program);

// Walks back from the last end, always to what came last before.
CriticalPath critical_path_of(const Graph& graph, const Program& program, const Schedule& schedule);

}  // namespace xferprof
