// A prediction as text and as JSON.
#pragma once

#include <string>

#include "core/analysis/changes/prediction.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

std::string prediction_text(const Prediction& prediction, Voice voice = Voice::shell);
std::string prediction_json(const Prediction& prediction, Voice voice = Voice::shell);

}  // namespace xferprof
