// Fills a trace's derived tables, so that they cost nothing to query.
#pragma once

#include "core/store/writer.h"

namespace xferprof {

// A scratch trace is made for one summary, and so needs no stored advice.
enum class TraceUse : uint8_t { file, scratch };

// Call it once, after the last row and before commit().
void finalise(TraceWriter& writer, TraceUse use = TraceUse::file);

}  // namespace xferprof
