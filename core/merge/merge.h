// Joins the traces of processes that ran at the same time, such as the ranks of an MPI job.
#pragma once

#include <string>
#include <vector>

#include "core/common/output_file.h"

namespace xferprof {

// The result's diagnostics of kind `clock` say how the clocks were lined up, and how well. Throws Error.
void merge_traces(const std::vector<std::string>& paths, OutputFile output);

}  // namespace xferprof
