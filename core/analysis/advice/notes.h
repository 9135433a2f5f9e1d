// What a reader must know beside the limit.
#pragma once

#include "core/analysis/advice/hot_spots.h"
#include "core/analysis/advice/verdict.h"

namespace xferprof {

// Says which of the host's code or calls take most of its time in these phases.
void note_host_work(const Model& model, const std::vector<size_t>& phases, Verdict& verdict);
// For the limit `waiting`: how much of its time the program uses.
void note_waiting(const Model& model, const std::vector<size_t>& phases, Verdict& verdict);
// If the limit is the host: its main function, and what else takes its time.
void note_hot_spot(const HostProfile& host, Verdict& verdict);

void add_notes(const Model& model, Verdict& verdict);

// The rank that the others wait for in MPI; null if none stands out.
const RankUse* straggler(const Measures& measures);

}  // namespace xferprof
