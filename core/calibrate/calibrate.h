// Measures a card or an OpenCL device, with no host program.
#pragma once

#include "core/analysis/model/calibration.h"

namespace xferprof {

// As the user typed them; an empty one was not given.
struct CalibrationOptions {
  std::string xclbin;  // with `kernel`, for a card of XRT; without, the device is OpenCL's
  std::string kernel;
  std::string device;
};

// Throws Error if the runtime or the device is missing, or fails.
Calibration calibrate(const CalibrationOptions& options);

}  // namespace xferprof
