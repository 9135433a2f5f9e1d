// When capture would have seen each simulated run end. It never has the true time, only its looks at the run.
#pragma once

#include "tests/oracle/simulation.h"

namespace oracle {

struct Sighting {
  int64_t last_busy_ns;
  int64_t seen_ns;
  bool woken = false;  // a waiter saw it, on waking
};

class Looks {
 public:
  explicit Looks(const Outcome& outcome);
  Sighting end_of(const Happening& run) const;

 private:
  std::vector<int64_t> hosts_looks_ns_;  // at every run, from the edges of its transfers
};

}  // namespace oracle
