// Makes a trace from the files of Vitis' own profiler, or from a simulator's waveform.
#pragma once

#include <string>
#include <vector>

#include "core/common/output_file.h"

namespace xferprof {

struct ImportRequest {
  std::vector<std::string> paths;  // files, folders or run summaries; or one waveform
  std::string with;                // a trace of the same run, which then gets the device's times
  bool shared_memory = false;
};

// Throws Error, and then leaves no output.
void import_trace(const ImportRequest& request, OutputFile output);

}  // namespace xferprof
