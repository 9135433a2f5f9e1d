// Sums what a waveform or Vitis' monitors saw inside each CU.
#pragma once

#include <array>
#include <optional>

#include "core/store/reader.h"

namespace xferprof {

// An amount, and the CU's running time over which it was counted.
struct Counted {
  int64_t amount = kUnknown;
  // Of the rows that have both. What a port moves between runs has no rate.
  int64_t timed_amount = 0;
  Ns running_ns = 0;

  void add(int64_t more, Ns more_running_ns);
  // Of a time, this is its share.
  std::optional<double> per_ns() const;
};

struct PortUse {
  TextId port{};
  PortDirection direction{};
  TextId bank{};  // none if it led to several
  Counted bursts;
  Counted bytes;
  Counted active_ns;
  int64_t peak_bytes_per_second = kUnknown;

  std::optional<double> burst_bytes() const;
  // While the CU runs.
  std::optional<double> bytes_per_second() const;
  std::optional<double> share_of_peak() const;
};

struct KernelUse {
  CuId cu{};
  int64_t counted_runs = 0;  // those with cycles
  int64_t cycles = 0;
  std::array<Counted, code_count<StallKind>()> stalled_ns;
  bool memory_stall_is_inferred = false;
  std::vector<PortUse> ports;

  std::optional<double> stalled_share(StallKind kind) const {
    return stalled_ns[static_cast<size_t>(kind)].per_ns();
  }
};

// For the CUs that have traffic or stalls. A window takes the runs that it touches whole, and no totals.
std::vector<KernelUse> kernel_use_of(const TraceReader& trace, const Selection& selection);

}  // namespace xferprof
