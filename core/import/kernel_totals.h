// Reads the totals of CUs' ports and stalls, from a profile summary and from the files of hardware emulation.
#pragma once

#include "core/import/kernel_records.h"

namespace xferprof {

void read_kernel_summary(const std::string& path, KernelRecords& records);

// profile_kernels.csv, or emulation_debug.log, which has the same tables and each port's bytes. Neither says
// which run it is of, so it is taken only if its CUs ran as long as `running_ns` says, by name. Returns false
// if not.
bool read_kernel_profile(const std::string& path, const std::map<std::string, double>& running_ns,
                         KernelRecords& records);

}  // namespace xferprof
