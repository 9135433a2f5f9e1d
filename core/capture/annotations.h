// The user's own regions and names. Each of these may be called from a signal handler.
#pragma once

#include "core/capture/recorder.h"

namespace xferprof::capture {

// A region without a key nests on its thread. A null name is an empty one.
void begin_range(Key key, const char* name);
void end_range(Key key);
void mark(const char* name, int64_t time_ns);
void name_buffer(Key buffer, const char* name);

}  // namespace xferprof::capture
