// Which of its two meanings --batch has for a program.
#pragma once

#include "core/analysis/model/graph.h"

namespace xferprof {

// Whether most transfers stand in rows of one direction, which a batch then joins instead of iterations.
bool has_transfer_rows(const Graph& graph);

}  // namespace xferprof
