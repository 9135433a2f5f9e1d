// What a prediction needs of a trace, and what it takes for granted.
#pragma once

#include "core/analysis/replay/changes.h"
#include "core/analysis/replay/costs.h"
#include "core/analysis/replay/passes.h"

namespace xferprof {

// All that is known of a recorded program before any change.
struct Recorded {
  Recorded(const TraceReader& trace, const Selection& selection, Measures measures, uint32_t most_events);
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;

  const TraceReader& trace;
  const Catalog& catalog;
  Selection selection;
  Measures measures;
  Graph graph;
  Passes passes;
  std::optional<Loop> loop;
  FixedCosts costs;
  bool transfer_rows;
  std::optional<Schedule> replayed;
};

// Throws Error if `changes` names a kernel that never ran, or holds a value that cannot be.
void validate(const Recorded& recorded, const Changes& changes);
// Why the trace cannot support the prediction, without a full stop; empty if it can.
std::string why_decline(const Recorded& recorded, const Changes& changes);
std::vector<std::string> assumptions_of(const Recorded& recorded, const Changes& changes);

}  // namespace xferprof
