// Creates a trace's tables and views, and recognises them.
#pragma once

#include "core/store/database.h"

namespace xferprof {

// The `user_version` that this release writes, and the latest that it reads.
inline constexpr int kTraceFormat = 1;

void create_schema(const Database& database);

// Throws Error unless this is a trace in a format that this release reads.
void check_schema(const Database& database);

}  // namespace xferprof
