// Decides between a trace and the journal that lies beside it, for reading and for writing.
#pragma once

#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

// For an unfinished recording this is a snapshot of its journal, even if an earlier trace has the name;
// nothing on disk changes.
TraceReader open_trace(const std::string& path);

// The file for a trace that is made from `inputs`. Whatever `overwrite` says, it throws Error for the name of
// an input, or of an unfinished recording.
OutputFile new_trace_file(const std::string& path, Overwrite overwrite,
                          const std::vector<std::string>& inputs);

}  // namespace xferprof
