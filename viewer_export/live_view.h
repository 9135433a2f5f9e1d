// What `xferprof watch` shows of a recording's last moments: rates, overlap and the limit.
#pragma once

#include "core/analysis/advice/summary.h"

namespace xferprof {

std::string live_view(const Summary& summary);

}  // namespace xferprof
