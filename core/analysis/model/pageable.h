// Which transfers an OpenCL driver had to copy through pinned memory of its own.
//
// A trace does not say what memory a transfer used. But a calibration shows how long each kind takes.
#pragma once

#include "core/analysis/model/platform.h"

namespace xferprof {

// Sets `pageable` in the tasks of each line whose transfers took more nearly as long as those of pageable
// memory did.
void mark_pageable(const Platform& platform, const Graph& graph, Program& program);
// Whether those take most of the link's time.
bool is_mostly_pageable(const Program& program);

// Whether it is so slow that it may be pageable, with no calibration to tell.
bool may_be_pageable(const Catalog& catalog, const Platform& platform, const Graph& graph, const Task& task);
// The time that all such tasks take.
Ns possibly_pageable_ns(const Catalog& catalog, const Platform& platform, const Graph& graph);

}  // namespace xferprof
