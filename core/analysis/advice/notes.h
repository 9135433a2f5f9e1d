// What a reader must know beside the limit.
#pragma once

#include "core/analysis/advice/verdict.h"

namespace xferprof {

// Says which of the host's code or calls take most of its time in these phases.
void note_host_work(const Model& model, const std::vector<size_t>& phases, Verdict& verdict);

void add_notes(const Model& model, Verdict& verdict);

// The rank that the others wait for in MPI; null if none stands out.
const RankUse* straggler(const Measures& measures);

}  // namespace xferprof
