// Keeps several of a thread's passes in flight, each on buffers of its own.
#pragma once

#include "core/analysis/changes/change.h"

namespace xferprof {

// Reorders each thread's steps: a pass is launched right after the one `in_flight` before it was collected.
void interleave_passes(Rewrite& rewrite);

// With its own buffers and queue, the step's pass waits only for itself and for what came before the loop.
void isolate(const Graph& graph, Index step, Program& program);

// A new step at the end of the pass that waits for those of its tasks that nothing waits for; none if there
// are none.
Index wait_for_the_rest(const std::vector<Index>& pass, Rewrite& rewrite);

}  // namespace xferprof
