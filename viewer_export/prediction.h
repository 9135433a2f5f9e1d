// A prediction as text and as JSON.
#pragma once

#include <string>

#include "core/analysis/replay/replay.h"

namespace xferprof {

std::string prediction_text(const Prediction& prediction);
std::string prediction_json(const Prediction& prediction);

}  // namespace xferprof
