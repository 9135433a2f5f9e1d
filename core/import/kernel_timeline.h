// Reads the CU runs that the hardware emulator's simulator lists in timeline_kernels.csv.
#pragma once

#include <string>
#include <vector>

#include "core/store/ids.h"

namespace xferprof {

struct SimulatedRun {
  std::string device;
  std::string binary;
  std::string kernel;
  std::string cu;
  Ns start_ns = 0;  // simulated time
  Ns end_ns = 0;
};

struct KernelTimeline {
  std::vector<SimulatedRun> runs;  // in order of start
  int64_t cut_line = 0;            // the line in which the file breaks off; 0 if it is whole
};

// Throws Error, with the file and the line, if the file is missing or is no such timeline.
KernelTimeline read_kernel_timeline(const std::string& path);

}  // namespace xferprof
