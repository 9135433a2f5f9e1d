// Opens a trace for reading, whether it is finished or still being recorded.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

// For an unfinished recording this is a snapshot of its journal; nothing on disk changes.
TraceReader open_trace(const std::string& path);

}  // namespace xferprof
