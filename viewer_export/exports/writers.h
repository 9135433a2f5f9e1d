// The writer of each format.
#pragma once

#include <iosfwd>

#include "core/analysis/measure/trust.h"
#include "core/common/output_file.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

void write_perfetto(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                    std::ostream& out);
void write_chrome(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                  std::ostream& out);
void write_vcd(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
               std::ostream& out);

// What makes a file our VCD, and then the doubts.
std::string vcd_opening(const Trust& trust);

// Whether a file that begins so is from that writer, of this release or an earlier one. A simulator's
// waveform or Kineto's trace has the same format, and may have taken hours.
bool is_our_perfetto(std::string_view head);
bool is_our_chrome(std::string_view head);
bool is_our_vcd(std::string_view head);

// VIEW.csv for each public view. Makes the folder if there is none.
void write_csv(const TraceReader& trace, const Selection& selection, const std::string& path,
               Overwrite overwrite);

}  // namespace xferprof::timeline
