// Gives a trace of hardware emulation the runs, bursts and stalls of the simulator's waveform.
#pragma once

#include "core/store/writer.h"

namespace xferprof {

// Copies `trace` into the empty `writer`. Throws Error unless both are of the same simulation.
void write_with_waveform(const TraceReader& trace, const std::string& path, TraceWriter& writer);

}  // namespace xferprof
