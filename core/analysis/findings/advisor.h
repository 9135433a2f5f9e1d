// What the searches for findings share: the recorded program, and the price of a fix.
#pragma once

#include "core/analysis/replay/conditions.h"
#include "core/analysis/replay/replay.h"
#include "core/analysis/summary.h"

namespace xferprof {

// One piece of advice in the words of each API.
struct Fix {
  std::string xrt;
  std::string opencl;
  std::string pynq;
};

class Advisor {
 public:
  // The shares of the span that make a fix worth its effort, and more than the model's error.
  static constexpr double kWorthAnEdit = 0.03;
  static constexpr double kWorthARewrite = 0.10;

  explicit Advisor(const Replay& replay)
      : recorded(replay.recorded()), graph(recorded.graph), replay_(replay) {}

  // 0 if the trace cannot support the prediction.
  Ns saving_ns(const Changes& changes) const;
  bool worth(Ns saving_ns, double share) const;
  // The same for time that a fix would remove, before a replay says how much of it matters.
  bool might_be_worth(Ns recorded_ns) const;

  // `step` is where to look. The finding's other fields are filled from it and from `changes`.
  void add(Finding finding, const Fix& fix, const Changes& changes, Index step);

  const Recorded& recorded;
  const Graph& graph;
  std::vector<Finding> findings;

 private:
  const Replay& replay_;
};

// Serial loops, single passes, blocking transfers, in-order queues, CUs and launches.
void advise_on_structure(Advisor& advisor);
// Calls and transfers that need not be made.
void advise_on_waste(Advisor& advisor);

}  // namespace xferprof
