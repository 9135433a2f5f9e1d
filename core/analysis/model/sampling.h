// Chooses what is replayed of a trace that is too long to replay whole.
#pragma once

#include "core/analysis/measure/measures.h"

namespace xferprof {

struct Sample {
  size_t phase = 0;
  IdRange ids;
  bool whole = true;   // it is all that is selected of its phase
  bool exact = false;  // it lies round a long event, and stands for nothing else
};

// About `most_events` in all, in order of time. Short phases are whole, and the long ones share the rest.
std::vector<Sample> choose_samples(const Measures& measures, IdRange selected, int64_t most_events);

}  // namespace xferprof
