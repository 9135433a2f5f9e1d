// One device as a calibration drives it. Each method does its thing once, and throws Error if that fails.
#pragma once

#include <chrono>
#include <memory>

#include "core/calibrate/calibrate.h"

namespace xferprof {

class Probe {
 public:
  struct TransferTimes {
    Ns length_ns;           // as a trace would show it
    Ns call_ns = kUnknown;  // of the call that asked not to block, where the runtime has one
  };
  struct Handovers {
    Ns to_run_ns = kUnknown;
    Ns to_transfer_ns = kUnknown;
  };

  virtual ~Probe() = default;

  // With no measurements.
  virtual Calibration identity() const = 0;
  // Makes buffers of this size, in the place of the last. False if there is no room for them.
  virtual bool allocate(size_t bytes) = 0;
  virtual TransferTimes transfer(Direction direction, HostMemory memory) = 0;
  // kUnknown if the two did not set off together.
  virtual Ns transfer_both_ways(HostMemory memory) = 0;

  virtual bool has_kernel() const = 0;
  // From the first start to the last end of so many runs with no work, all asked for at once.
  virtual Ns run(int count) = 0;
  // By how much one such run seems longer to a host that waits for it; kUnknown if that cannot be seen.
  virtual Ns wake() = 0;
  // The pauses between an upload, such a run and a download that are queued behind each other. Unknown where
  // the runtime has no queues.
  virtual Handovers handovers() { return {}; }
};

inline constexpr int kMostQueuedRuns = 16;

std::unique_ptr<Probe> xrt_probe(const CalibrationOptions& options);
std::unique_ptr<Probe> opencl_probe(const CalibrationOptions& options);

inline Ns probe_clock_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace xferprof
