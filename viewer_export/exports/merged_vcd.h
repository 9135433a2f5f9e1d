// A copy of a simulator's waveform with the host's transfers, calls and regions among its signals.
#pragma once

#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof::timeline {

// Writes `path`, and beside it a save file for GTKWave. Returns what the user should know of them. Throws
// Error unless the waveform is of the same simulation as the trace.
std::vector<std::string> write_merged_vcd(const TraceReader& trace, const Selection& selection,
                                          const std::string& waveform_path, const std::string& path,
                                          Overwrite overwrite);

}  // namespace xferprof::timeline
