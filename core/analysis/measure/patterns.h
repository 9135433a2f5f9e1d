// Finds where the pattern changes in a trace's sequence of operations.
//
// Operations that one line asks of one resource recur for as long as their loop lasts, in whatever order
// threads and queues put them. So a loop is known by its vocabulary, and needs no strict period: the pattern
// changes where a recurring operation appears for the first time, or for the last.
#pragma once

#include "core/analysis/measure/call_sites.h"

namespace xferprof {

enum class Act : uint8_t { upload, download, copy, run };

// What an operation is, apart from when.
struct Shape {
  Act act{};
  DeviceId device{};
  TextId kernel{};
  int size_class = 0;  // sizes within a factor of four mostly share one
  ProcessId process{};
  SiteId site{};
};

struct Beat {
  uint32_t asked_by;  // its call's id, or else its own
  uint32_t shape;
  Ns asked_ns;
  Interval time;
};

// A trace's finished operations, in the order in which the host asked.
struct Score {
  std::vector<Shape> shapes;
  std::vector<Beat> beats;

  const Shape& shape_at(size_t position) const { return shapes[beats[position].shape]; }
};

// Two alike operations are as often two different jobs.
inline constexpr size_t kFewestRepeats = 3;

Score read_score(const TraceReader& trace, const CallSites& sites);

// The positions at which a pattern begins or has just ended, in order.
std::vector<size_t> pattern_changes(const Score& score);

}  // namespace xferprof
