// Says what the simulator's clock showed at any instant of a recording, from the readings that the trace has.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

class SimulatedClock {
 public:
  // Throws Error unless the trace is of hardware emulation, in which one simulator was started once.
  explicit SimulatedClock(const TraceReader& trace);

  // Takes in that it had reached each simulated time by the wall time beside it.
  void reached(const std::vector<std::pair<Ns, Ns>>& wall_and_simulated_ns);

  bool was_read() const { return !readings_.empty(); }
  // From the first reading to the last, in wall time.
  Interval readings() const;
  // Between two readings it is interpolated, and beyond them it stands still. It never goes back.
  Ns estimate_ns(Ns wall_ns) const;
  // It showed no less than this.
  Ns at_least_ns(Ns wall_ns) const;

 private:
  struct Reading {
    Ns wall_ns;  // it was over by then
    Ns simulated_ns;
    Ns least_ns;
  };
  void put_in_order();
  std::vector<Reading>::const_iterator first_after(Ns wall_ns) const;

  std::vector<Reading> readings_;
};

}  // namespace xferprof
