// Finds the exact CU times that a simulator left for a recorded run of hardware emulation.
#pragma once

#include "core/ingest/simulated_time.h"

namespace xferprof {

// None if this run left no timeline_kernels.csv. One that cannot be read becomes a diagnostic.
std::vector<ingest::ExactRun> exact_simulated_runs(const journal::Session& session, Ns duration_ns,
                                                   Catalog& catalog);

}  // namespace xferprof
