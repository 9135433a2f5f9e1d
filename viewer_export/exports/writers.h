// The writer of each format.
#pragma once

#include <iosfwd>

#include "core/common/output_file.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

void write_perfetto(const TraceReader& trace, const Selection& selection, Clock clock, std::ostream& out);
void write_chrome(const TraceReader& trace, const Selection& selection, Clock clock, std::ostream& out);
void write_vcd(const TraceReader& trace, const Selection& selection, Clock clock, std::ostream& out);

// VIEW.csv for each public view. Makes the folder if there is none.
void write_csv(const TraceReader& trace, const Selection& selection, const std::string& folder,
               Overwrite overwrite);

}  // namespace xferprof::timeline
