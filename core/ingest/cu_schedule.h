// Works out on which CU each of XRT's runs ran, and when it started: the driver says neither.
#pragma once

#include "core/ingest/devices.h"

namespace xferprof::ingest {

struct ScheduledRun {
  Run row;
  const CuChoice* allowed = nullptr;
  CuState* cu = nullptr;
  Ns not_before_ns = 0;  // its submission, or what the driver has said
  bool awaits_any_cu = false;
};

// What was seen of its end.
struct SeenEnd {
  Ns last_busy_ns;
  Ns seen_ns;
  bool failed;
  bool unobserved;
  Ns wake_ns = kUnknown;  // how late seen_ns is likely to be, if a waiter was woken then
};

// The driver gives a run, as it is submitted, to the allowed CU that has been used least. Emulation's
// scheduler gives it to the first that is idle, or comes free.
void submit_run(ScheduledRun& run);

// Sets the times of runs that were found ended by one look, in order of submission.
void end_runs(const std::vector<std::pair<ScheduledRun*, SeenEnd>>& ended);

// For a run that never ended.
void abandon_run(ScheduledRun& run);

// Sets an end that lies between two times: their midpoint if they are close, and otherwise a bound.
// `position` and `count` share the interval out among operations that ended in it one after another.
void set_end(Operation& operation, const SeenEnd& seen, size_t position = 0, size_t count = 1);

}  // namespace xferprof::ingest
