// One buffer's life, in words or as JSON.
#pragma once

#include <iosfwd>

#include "viewer_export/report.h"

namespace xferprof {

// Throws Error if no buffer has that name or id. The JSON has every event; the others leave out the middle of
// a long life.
void write_buffer_report(const TraceReader& trace, const std::string& name_or_id, const Selection& selection,
                         ReportFormat format, std::ostream& out);

}  // namespace xferprof
