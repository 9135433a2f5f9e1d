// Places the operations of hardware emulation on the simulator's clock.
#pragma once

#include "core/ingest/context.h"

namespace xferprof::ingest {

// A run as the simulator itself has logged it.
struct ExactRun {
  std::string kernel;
  std::string cu;
  Ns start_ns;
  Ns end_ns;
};

// Holds the operations until all samples are in. An emulation has few.
class SimulatedTime {
 public:
  explicit SimulatedTime(Context& context) : context_(context) {}

  // The simulator's clock was read at some instant of `wall`. Each process has a simulator of its own.
  void sample(ProcessId process, DeviceId device, Interval wall, Ns simulated_ns);
  void hold(const Transfer& transfer) { transfers_.push_back(transfer); }
  void hold(const Run& run) { runs_.push_back(run); }
  bool has_runs() const { return !runs_.empty(); }
  void finish(std::vector<ExactRun> exact_runs);

 private:
  struct Sample {
    Interval wall;
    Ns simulated_ns;
  };
  struct Estimate {
    Ns time_ns = kUnknown;
    Ns error_ns = kUnknown;
  };
  static Estimate estimate(const std::vector<Sample>& samples, Ns wall_ns, Interval possible);
  void sample_beyond(const Run& run);
  void place(Operation& operation);
  void replace_with(std::vector<ExactRun> exact_runs);

  Context& context_;
  std::map<std::pair<ProcessId, DeviceId>, std::vector<Sample>> samples_;
  std::vector<Transfer> transfers_;
  std::vector<Run> runs_;
};

}  // namespace xferprof::ingest
