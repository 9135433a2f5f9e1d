// Finds each of a trace's runs in a waveform, and so shows that the two are of the same simulation.
#pragma once

#include "core/waveform/simulated_clock.h"
#include "core/waveform/waveform.h"

namespace xferprof {

using WaveformRuns = std::map<EventId, const WaveformRun*>;

// Leaves out the runs of kernels whose CUs the waveform does not show. Every other run that finished must be
// in it, between the host's asking and its learning of the end, and the waveform may have no more. Throws
// Error otherwise.
WaveformRuns pair_with_waveform(const TraceReader& trace, const SimulatedClock& clock,
                                const Waveform& waveform);

// Gives the run its true CU, simulated times and cycles.
void take_from_waveform(Run& run, const WaveformRun& seen);

}  // namespace xferprof
