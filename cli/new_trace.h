// What the verbs that make a trace out of other files have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/trace_options.h"

namespace xferprof {

// Throws Error if `path` is one of the inputs, even with --force.
OutputFile open_new_trace(const std::string& path, const ForceOption& force,
                          const std::vector<std::string>& inputs);

// Says on stderr what the trace holds, its warnings and diagnostics of the kind `also`, and the next command.
void announce_new_trace(const std::string& path, const std::string& also);

}  // namespace xferprof
