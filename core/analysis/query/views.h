// Puts this release's public views in front of a trace's own, narrowed to a selection.
#pragma once

#include "core/analysis/query/words.h"
#include "core/store/reader.h"
#include "core/store/schema.h"

namespace xferprof {

// They are temporary views of the connection, which SQLite finds first; the file does not change. What the
// statement reads and the file does not hold is worked out, which takes as long as a report on a selection.
void install_views(const TraceReader& trace, const Selection& selection, const SqlWords& statement);

std::vector<std::string> view_columns(const Database& database, const PublicView& view);

}  // namespace xferprof
