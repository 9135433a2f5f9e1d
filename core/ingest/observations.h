// Turns what the recorder saw of the threads from outside into `thread_states` and `samples`.
#pragma once

#include "core/ingest/process.h"

namespace xferprof::ingest {

// Call it when the processes are finished: only theirs are kept.
void add_observations(Recording& recording, std::deque<ProcessIngest>& processes);

}  // namespace xferprof::ingest
