// Whether a program's buffers fit a board's memory.
#pragma once

#include "core/analysis/model/target.h"

namespace xferprof {

// One remark for each kind of memory that cannot hold what is allocated in it at one time.
Remarks overfull_banks(const Catalog& catalog, const std::map<BufferId, Buffer>& buffers, const Board& board);

}  // namespace xferprof
