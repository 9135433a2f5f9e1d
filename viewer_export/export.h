// Writes a trace in other tools' formats. Each writer streams, and clips intervals to the selection.
#pragma once

#include <iosfwd>
#include <string>

#include "core/analysis/model/projection.h"
#include "core/analysis/select.h"
#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

struct ExportOptions {
  std::string format;         // perfetto, chrome, vcd or csv
  std::string time = "auto";  // or wall, simulated, projected
  Target target;              // for projected time
  std::string waveform;       // for vcd: a simulator's, into a copy of which the host's signals go
};

// It is of the redacted trace (core/store/redaction.h).
// `path` is a folder for csv. Nothing appears there unless all was written. Returns what the user
// should know of the result. Throws Error.
std::vector<std::string> export_trace(const TraceReader& trace, const SelectionOptions& selection,
                                      const ExportOptions& options, const std::string& path,
                                      Overwrite overwrite);

}  // namespace xferprof
