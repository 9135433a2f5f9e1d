// The aggregates that a query has beyond SQLite's own: percentile(x, p) and median(x).
#pragma once

#include "core/store/database.h"

namespace xferprof {

void install_functions(const Database& database);

}  // namespace xferprof
