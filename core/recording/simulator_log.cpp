#include "core/recording/simulator_log.h"

namespace xferprof {

std::vector<ingest::ExactRun> exact_simulated_runs(const journal::Session&, Ns, Catalog&) { return {}; }

}  // namespace xferprof
