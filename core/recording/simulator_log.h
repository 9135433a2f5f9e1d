// Finds the exact CU times that a simulator left for a recorded run of hardware emulation.
#pragma once

#include "core/ingest/simulated_time.h"

namespace xferprof {

// None if this run left no timeline_kernels.csv. One that cannot be read becomes a diagnostic.
std::vector<ingest::ExactRun> exact_simulated_runs(const journal::Session& session, Ns duration_ns,
                                                   Catalog& catalog);

// The stalls and the ports' totals that the simulator left beside that file, if they are of these runs.
void add_simulators_totals(const journal::Session& session, TraceWriter& writer);

}  // namespace xferprof
