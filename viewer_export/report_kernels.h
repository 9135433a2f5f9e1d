// The part of a report on what went on inside the CUs: their ports, cycles and stalls.
#pragma once

#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"

namespace xferprof {

void write_kernels(Page& page, const Summary& summary);
ReportJson kernels_json(const Summary& summary);

}  // namespace xferprof
