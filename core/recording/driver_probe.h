// Measures what an OpenCL driver charges for timing commands: the same small loop runs with and without each
// thing that recording asks for.
#pragma once

#include "core/ingest/overhead.h"

namespace xferprof {

// It runs in a process of its own, which is given a few seconds. Nothing if the device is not a GPU or a CPU
// (to build a kernel for an FPGA would be to reprogram it), if anything fails, or if the rounds disagree.
std::optional<ingest::DriverCosts> probe_driver(const std::string& device_name);

}  // namespace xferprof
