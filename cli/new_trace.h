// What the verbs that make a trace out of other files have in common.
#pragma once

#include <string>

namespace xferprof {

// Says on stderr what the trace holds, its warnings and diagnostics of the kind `also`, and the next command.
void announce_new_trace(const std::string& path, const std::string& also);

}  // namespace xferprof
