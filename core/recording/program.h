// Finds the program that `run` is to start, and what in it would prevent capture.
#pragma once

#include <string>

namespace xferprof {

// As a shell would. Throws Error if there is none, or it may not be run.
std::string find_program(const std::string& name);

// A sentence without its full stop; empty if nothing is known.
std::string obstacle_to_capture(const std::string& path);

}  // namespace xferprof
