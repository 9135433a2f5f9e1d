// Everything that the page shows of a trace on one clock. viewer/types.js describes the result.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/analysis/advice/summary.h"
#include "viewer_export/page/columns.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

// With more than `most_intervals` in the selection, the later ones are summarised.
nlohmann::ordered_json timeline_json(const TraceReader& trace, const Summary& summary, Clock clock,
                                     int64_t most_intervals, Blobs& blobs);

}  // namespace xferprof::timeline
