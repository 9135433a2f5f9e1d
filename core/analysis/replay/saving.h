// Writes a replayed schedule as a trace.
#pragma once

#include "core/analysis/replay/graph.h"
#include "core/store/writer.h"

namespace xferprof {

// Fills the writer's catalog from `source`, but for its origin. Rows keep their ids if `keep_ids`, which
// needs a program whose steps are the recorded ones. The caller finalises.
void save_schedule(const TraceReader& source, const Graph& graph, const Program& program,
                   const Schedule& schedule, bool keep_ids, TraceWriter& writer);

}  // namespace xferprof
