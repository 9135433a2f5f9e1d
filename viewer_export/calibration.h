// A calibration in words.
#pragma once

#include "core/analysis/model/platform.h"

namespace xferprof {

// All of it, as tables.
std::string calibration_text(const Calibration& calibration);
// What a platform took from it, in a line.
std::string calibrated_costs_text(const Platform& platform);

}  // namespace xferprof
