// The part of a transfer's or a run's time that does not grow with its size.
#pragma once

#include "core/analysis/replay/graph.h"

namespace xferprof {

class FixedCosts {
 public:
  FixedCosts(const Graph& graph, const Measures& measures);

  // At most the task's whole time.
  Ns of(const Task& task) const;

  // Whole sentences, on where the figures come from.
  const std::string& transfer_assumption() const { return transfer_assumption_; }
  const std::string& run_assumption() const { return run_assumption_; }

 private:
  struct Link {
    Ns latency_ns = 0;
    double bytes_per_ns = 0;
  };

  const Graph& graph_;
  std::map<std::pair<DeviceId, Direction>, Link> links_;
  Ns dispatch_ns_ = 0;
  std::map<TextId, Ns> tiny_runs_ns_;  // the median of each kernel whose runs are tiny
  std::string transfer_assumption_;
  std::string run_assumption_;
};

}  // namespace xferprof
