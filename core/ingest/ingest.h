// Turns a journal into the rows of a trace.
#pragma once

#include <functional>

#include "core/ingest/simulated_time.h"

namespace xferprof::ingest {

// Asked only if the journal has runs in hardware emulation.
using ExactRunSource = std::function<std::vector<ExactRun>(const journal::Session& session, Ns duration_ns)>;

// The journal may be damaged or still growing: what is whole is added, and the rest becomes a diagnostic.
// Throws std::runtime_error if it cannot be read at all. The caller finalises and commits.
void ingest_journal(const std::string& folder, TraceWriter& writer, const ExactRunSource& exact_runs = {});

}  // namespace xferprof::ingest
