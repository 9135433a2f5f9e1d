// The repeating iteration of a host, and what limits it.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/analysis/remark.h"

namespace xferprof {

enum class StageKind { upload, compute, download, host };
std::string_view name_of(StageKind kind);

struct LoopStage {
  StageKind kind{};
  DeviceId device{};    // none for the host
  TextId kernel{};      // compute only
  Ns busy_ns = 0;       // in a mean steady iteration
  bool linked = false;  // it stands for several kernels that are joined by streams
  int lanes = 1;        // the CUs that its runs were allowed, or the host's threads
  Ns bound_ns = 0;      // the shortest period that this stage allows
};

// Input that comes at its own rate.
struct Pace {
  Ns period_ns = 0;
  Ns waiting_ns = 0;    // in each iteration
  EventId call{};       // that follows the wait
  bool sleeps = false;  // the threads' states show the wait
};

// As in the view `iterations`.
struct Iteration {
  int64_t number = 0;
  Interval time;
  Ns duration_ns = 0;
  std::string slow_because;
};

// How long the iterations take.
struct Tail {
  Ns p50_ns = 0;
  Ns p99_ns = 0;
  Iteration slowest;
};

struct Loop {
  int64_t iterations = 0;  // of all threads, warm-up included; at least 2
  int threads = 1;
  int64_t warm_up_iterations = 0;  // at the start, and clearly slower than the rest
  Ns warm_up_ns = 0;
  Interval steady;
  Ns period_ns = 0;  // from one steady iteration to the next, of any thread
  std::vector<LoopStage> stages;
  size_t limiting_stage = 0;  // index of the stage with the largest bound
  int in_flight = 1;          // iterations under way at once, typically; 1 is a serial loop
  bool uneven = false;        // iterations move different numbers of bytes

  int depth = 1;      // the iterations that the host leaves open at once; a quick device has fewer in flight
  Ns between_ns = 0;  // the host's own time before an iteration's first call
  std::optional<Remark> feedback;  // how an iteration is seen to use the result of an earlier one
  std::optional<Pace> pace;
  std::optional<Tail> tail;  // only in a Summary
  EventId call{};            // the first call of a steady iteration that asks for a transfer or a run

  // Two alike passes are as often two different jobs: they can be rewritten when asked, but are not reported.
  bool evident() const { return iterations >= 3; }

  // A host that sleeps looks like one that works.
  bool may_be_paced() const { return !pace && between_ns >= period_ns / 4; }

  // Means over other iterations than the period's can come out a little longer than it, which no stage is.
  void fit_stages_to_period() {
    for (LoopStage& stage : stages) {
      stage.bound_ns = std::min(stage.bound_ns, period_ns);
      stage.busy_ns = std::min(stage.busy_ns, period_ns * stage.lanes);
    }
  }

  size_t slowest_stage() const {
    const auto is_faster = [](const LoopStage& a, const LoopStage& b) { return a.bound_ns < b.bound_ns; };
    return static_cast<size_t>(std::max_element(stages.begin(), stages.end(), is_faster) - stages.begin());
  }

  // The period of a perfect pipeline.
  Ns perfect_period_ns() const { return stages[limiting_stage].bound_ns; }
};

}  // namespace xferprof
