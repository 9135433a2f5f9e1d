// Reads xrt.run_summary, the index of the files that one run wrote.
#pragma once

#include <string>
#include <vector>

namespace xferprof {

// The names of the CSV files that it lists. Throws Error if it is no run summary.
std::vector<std::string> files_in_run_summary(const std::string& path);

}  // namespace xferprof
