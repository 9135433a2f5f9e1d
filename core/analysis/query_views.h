// Puts this release's public views in front of a trace's own, narrowed to a selection.
#pragma once

#include "core/store/database.h"
#include "core/store/selection.h"

namespace xferprof {

// They are temporary views of the connection, which SQLite finds first; the file does not change.
void install_views(const TraceReader& trace, const Selection& selection);

// After that, makes `overlap` that of the selection. It takes as long as measuring does.
void install_overlap(const TraceReader& trace, const Selection& selection);

}  // namespace xferprof
