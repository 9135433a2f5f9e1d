// Decides between a trace and the journal that lies beside it, for reading and for writing.
#pragma once

#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

struct RecordingState;

// Whether the name is that of a recording which goes on, or was never finished.
bool is_unfinished(const std::string& path);
// What a trace that is made of such a recording says of itself.
RecordingState state_of_unfinished(const std::string& journal);

// For an unfinished recording this is a snapshot of its journal, even if an earlier trace has the name;
// nothing on disk changes.
TraceReader open_trace(const std::string& path);

// A trace of the recording so far or, unless it is 0, of its last `last_ns`. Throws Error if it is finished.
void write_snapshot(const std::string& path, OutputFile output, Ns last_ns);

// The file for a trace that is made from `inputs`. Whatever `overwrite` says, it throws Error for the name of
// an input, or of an unfinished recording.
OutputFile new_trace_file(const std::string& path, Overwrite overwrite,
                          const std::vector<std::string>& inputs);

}  // namespace xferprof
