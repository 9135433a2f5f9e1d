// Turns --scale, --smaller, --board, --link-rate and --link-from into a Target.
#pragma once

#include "core/analysis/model/target.h"

namespace xferprof {

// The options as the user typed them; an empty one was not given.
struct TargetOptions {
  std::string scale;
  std::string smaller;
  std::string board;
  std::string link_rate;
  std::string link_from;
};

// Throws Error if an option is malformed, or a file cannot be read.
Target read_target(const TargetOptions& options);

}  // namespace xferprof
