// A journal's last part begins with records from before its time, which tell what then existed.
#pragma once

#include "core/store/writer.h"

namespace xferprof::ingest {

// Ingest has put those at time 0. This removes what had begun by then and has ended since, as its length is
// not known, and keeps what never ended.
void drop_early_rows(TraceWriter& writer);

}  // namespace xferprof::ingest
