// What a trace says of its recording as a whole: its description, its program, what was lost, and why it is
// empty.
#pragma once

#include "core/ingest/context.h"

namespace xferprof::ingest {

void describe_session(Context& context, int64_t calls, int64_t operations);

}  // namespace xferprof::ingest
