// Whether a trace is the whole of a real run that ended well, and if not, why.
#pragma once

#include "core/analysis/intervals.h"
#include "core/analysis/remark.h"

namespace xferprof {

enum class DoubtKind : uint8_t {
  host_failed,  // a process failed or was killed
  empty,        // it holds no transfer and no run
  lost,         // calls were made and are not there
  cut_short,    // the recording ended before the program did
  escaped,      // a child ran without the profiler
  unrecorded,   // the host uses a function that has no hook
  predicted,
  projected,
  emulated,
  paused,    // by the host itself
  windowed,  // by --delay or --duration
  disturbed  // recording slowed the host much; only a replay shows that, so see model.h
};
std::string_view name_of(DoubtKind kind);

struct Doubt {
  DoubtKind kind{};
  Remark remark;
  bool partial = false;  // a prediction or a projection that was made of only a part of its trace
  bool misfit = false;   // a projection whose buffers the board cannot hold

  // The rows are not all that a program which ran to its end did, and nobody asked for that.
  bool is_fault() const { return kind <= DoubtKind::unrecorded || partial; }
};

struct Trust {
  std::vector<Doubt> doubts;  // the gravest first

  bool whole() const { return doubts.empty(); }
  // Null if there is none.
  const Doubt* find(DoubtKind kind) const;
  const Doubt* fault() const;
};

// `catalog` is the trace's own, or that with other frames named.
Trust trust_of(const TraceReader& trace, const Catalog& catalog);

// The time of which nothing is known: pauses, and the end of a damaged recording.
IntervalSet unrecorded_time(const TraceReader& trace);

// Whether the doubts say all that a diagnostic of this kind does.
bool is_told_as_doubt(const Diagnostic& diagnostic);

}  // namespace xferprof
