// The iterations that the page can jump to.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/store/reader.h"
#include "viewer_export/page/columns.h"

namespace xferprof::timeline {

// `count` iterations in columns, in order of id, and the rows of the `slowest`. Of more than `most`, the
// columns have each phase's first few and the slowest.
nlohmann::ordered_json iterations_json(const TraceReader& trace, const Selection& selection, int64_t most,
                                       Blobs& blobs);

}  // namespace xferprof::timeline
