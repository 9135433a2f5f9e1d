// The part of the host's own time that one function or one region takes.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

class HostPart {
 public:
  // A region of that name, if there is one, or else a function. `model` must outlive it.
  HostPart(const Model& model, const std::string& name);

  bool exists() const { return region_ != TextId::none || is_sampled_; }
  bool is_region() const { return region_ != TextId::none; }

  // For each step of the graph, how much of its thread's time before it.
  std::vector<Ns> before_steps(const Graph& graph) const;
  // Of the time between the phases of two pieces that follow each other.
  Ns between_ns(const Piece& earlier, const Piece& later) const;

 private:
  using Thread = std::pair<ProcessId, ThreadId>;
  struct Gap {
    Thread thread;
    Interval time;
  };
  std::vector<Ns> in_region(const std::vector<Gap>& gaps, Interval hull) const;
  std::vector<Ns> in_function(const std::vector<Gap>& gaps, const std::vector<size_t>& kinds,
                              Interval hull) const;
  Ns awake_ns(Interval time) const;

  const Model& model_;
  TextId region_{};
  std::vector<bool> stacks_;  // by site
  bool is_sampled_ = false;
};

}  // namespace xferprof
