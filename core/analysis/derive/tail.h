// The spread of a loop's iterations, from the trace's rows of them.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

struct Spread {
  int64_t iterations = 0;    // that the selection touches
  std::optional<Tail> tail;  // of those that it does not cut
};

Spread spread_of(const Model& model, size_t phase);

}  // namespace xferprof
