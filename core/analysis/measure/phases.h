// Cuts a recording into phases: stretches with one repeating pattern of operations, or with none.
#pragma once

#include "core/analysis/measure/call_sites.h"

namespace xferprof {

enum class PhaseKind : uint8_t {
  setup,  // up to the last call that opens, loads or allocates before the first operation
  host,   // a long stretch with no operation, from there on or between two phases of work
  work,   // transfers and runs
  ending  // after the last operation
};

// Events from `first` to `last`, both included.
struct IdRange {
  uint32_t first = 1;
  uint32_t last = 0;
  int64_t size() const { return int64_t{last} - first + 1; }
};

struct Phase {
  PhaseKind kind{};
  Interval time;        // those of all phases cover the recording
  TextId region{};      // the user's name for it
  ProcessId process{};  // none if several worked in it
  EventId next_call{};  // for `host`: the call that ends it

  // The rest is for `work`. Nothing is in flight from one such phase into the next.
  Interval work;  // from the first start to the last end
  IdRange ids;    // those of all such phases cover every event
  int64_t runs = 0;
  int64_t transfers = 0;
  // Operations that, with the idle time before them, are so much of the phase that no sample may miss them.
  std::vector<EventId> long_events;
};

// Reads every operation, and takes 32 bytes for each.
std::vector<Phase> find_phases(const TraceReader& trace, const CallSites& sites);

}  // namespace xferprof
