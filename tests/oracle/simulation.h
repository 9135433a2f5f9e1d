// Executes a generated program in virtual time: the host's threads, on cards that follow tests/card/rules.h.
// It shares nothing with the analysis, whose answers it checks.
#pragma once

#include <deque>

#include "tests/oracle/script.h"

namespace oracle {

struct Times {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

// A call of XRT, and what came of it.
struct Happening {
  const Step* step;
  size_t thread;
  Times call;
  Times operation;            // the true times of a transfer or run
  int64_t told_ns = -1;       // when the driver marked a run as ended
  Happening* wait = nullptr;  // the call that waited for a run
};

struct Outcome {
  std::deque<Happening> calls;  // in order of their starts
  int64_t end_ns = 0;
  int64_t ceiling_ns = 0;    // lost because both directions of a link were busy
  size_t most_busy_cus = 0;  // at once, on one card
};

// The cards take their settings from the environment, and write the same log as the software card.
Outcome simulate(const Script& script);

}  // namespace oracle
