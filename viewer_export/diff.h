// Names what changed from one trace to another, and by how much.
#pragma once

#include "viewer_export/report.h"

namespace xferprof {

// Devices are paired in order. Of an hw_emu trace, the projection is compared.
std::string diff(const Summary& a, const Summary& b, ReportFormat format = ReportFormat::text);

}  // namespace xferprof
