// Writes the trace that recording a simulated program would have given.
#pragma once

#include "tests/oracle/simulation.h"

namespace oracle {

void write_trace(const Script& script, const Outcome& outcome, const std::string& path);

}  // namespace oracle
