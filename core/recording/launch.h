// What `xferprof run` does: starts a program with the capture library in it, and builds its trace.
#pragma once

#include <functional>
#include <vector>

#include "core/recording/recording.h"

namespace xferprof {

struct Launched {
  int exit_status;
  std::string trace_path;
  std::string failure;  // why there is no trace; empty if there is one
};

// Throws Error only if the program never started.
Launched launch(const std::vector<std::string>& command, const RecordingOptions& options,
                const std::function<void(const std::string& warning)>& warn);

}  // namespace xferprof
