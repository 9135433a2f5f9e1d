// The part of a report that says where the host's own time goes.
#pragma once

#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"

namespace xferprof {

// Nothing unless the device stands idle for a fair part of the time.
void write_host(Page& page, const Summary& summary);

ReportJson hot_spots_json(const HostProfile& profile);
// Null in emulation.
ReportJson host_json(const Summary& summary);

}  // namespace xferprof
