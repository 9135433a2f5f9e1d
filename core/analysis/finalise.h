// Fills a trace's derived tables, so that they cost nothing to query.
#pragma once

#include "core/store/writer.h"

namespace xferprof {

// Call it once, after the last row and before commit().
void finalise(TraceWriter& writer);

}  // namespace xferprof
