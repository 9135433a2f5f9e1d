// The part of a transfer's or a run's time that does not grow with its size.
#pragma once

#include "core/analysis/replay/graph.h"

namespace xferprof {

class FixedCosts {
 public:
  // Operations of one size do not show how their time splits, so it has a plausible range.
  enum class Guess : uint8_t { least, likely, most };

  FixedCosts(const Graph& graph, const Measures& measures);
  FixedCosts guessing(Guess guess) const;

  // At most the task's whole time.
  Ns of(const Task& task) const;

  // Whole sentences, on where the figures come from.
  const std::string& transfer_assumption() const { return transfer_assumption_; }
  const std::string& run_assumption() const { return run_assumption_; }

 private:
  struct Link {
    Ns latency_ns = 0;
    double bytes_per_ns = 0;
    bool fitted = false;
  };
  struct ShortRuns {
    Ns fastest_ns = 0;
    Ns median_ns = 0;
  };

  Ns of_run(const Task& task) const;
  Ns of_transfer(const Task& task) const;

  const Graph& graph_;
  std::map<std::pair<DeviceId, Direction>, Link> links_;
  Ns dispatch_ns_ = 0;
  std::map<TextId, ShortRuns> short_runs_;  // by kernel
  bool rate_seen_ = false;
  Guess guess_ = Guess::likely;
  std::string transfer_assumption_;
  std::string run_assumption_;
};

}  // namespace xferprof
