// What the changes need of a trace. Each says why a piece does not have it.
#pragma once

#include "core/analysis/changes/change.h"

namespace xferprof {

// For every change: the lengths of the kernels' work.
Obstacle needs_lengths(const Model& model, const Piece& piece);
// Transfers over a link.
Obstacle needs_link(const Rewrite& rewrite);
// That a run's time is the kernel's own work, which is seen.
Obstacle needs_own_time(const Model& model, const std::string& kernel);
// Passes that can be moved against each other, and to know which bytes each uses.
Obstacle needs_movable_passes(const Rewrite& rewrite);
Obstacle needs_buffers(const Rewrite& rewrite);
// That no iteration is seen to use an earlier one's result. What cannot be seen becomes a condition.
Obstacle needs_independence(Rewrite& rewrite);

// The runs that may have ended well before their recorded ends.
struct VagueRuns {
  int64_t count = 0;
  int64_t of = 0;  // all that count as work
  Ns error_ns = 0;
};
VagueRuns vague_runs(const Graph& graph);

// Says where the latency, and the dispatch, come from: for changes that make operations larger or smaller.
void assume_latency(Rewrite& rewrite);
void assume_dispatch(Rewrite& rewrite);

}  // namespace xferprof
