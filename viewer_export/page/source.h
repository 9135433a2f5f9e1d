// The host's source files, with the times of each line that made a call.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/store/reader.h"

namespace xferprof::timeline {

// `trace` may be redacted or projected; `own` is the catalog of the recording, which has the true paths. A
// line that calls a function of the host has the times of the calls made in there.
nlohmann::ordered_json source_json(const TraceReader& trace, const Selection& selection, const Catalog& own);

}  // namespace xferprof::timeline
