// The part of the report that is about the devices.
#pragma once

#include "core/analysis/advice/summary.h"
#include "viewer_export/report_page.h"

namespace xferprof {

void write_devices(Page& page, const Summary& summary);

}  // namespace xferprof
