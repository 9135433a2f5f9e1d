// The flame graph of the host's work while the device stood idle, as the page draws it.
#pragma once

#include "viewer_export/report_json.h"

namespace xferprof::timeline {

// A box for each way of reaching a function, parents before their children; none if there are too few
// samples.
ReportJson flame_json(const Summary& summary);

}  // namespace xferprof::timeline
