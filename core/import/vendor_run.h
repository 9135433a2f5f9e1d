// What the files of one profiled program hold, before their layers are reduced to one.
#pragma once

#include <optional>

#include "core/import/kernel_records.h"
#include "core/import/summary_counts.h"
#include "core/store/catalog.h"
#include "core/store/rows.h"

namespace xferprof {

// Who saw an event, from the host's own API inwards.
enum class VendorLayer : uint8_t { opencl, low_overhead, native, hal };

struct VendorCall {
  Ns start_ns = 0;
  Ns end_ns = kUnknown;
  TextId name{};
  VendorLayer layer{};
  std::optional<CallRole> role;  // if its times show another than its name does
};

// `call` and `wait` are positions among the run's calls, from 1. `event` and `end_event` are the file's own
// ids.
struct VendorOperation {
  Ns queued_ns = kUnknown;
  Ns submit_ns = kUnknown;
  Ns start_ns = kUnknown;
  Ns end_ns = kUnknown;
  int64_t event = kUnknown;
  int64_t end_event = kUnknown;
  uint32_t call = 0;
  uint32_t wait = 0;
  VendorLayer layer{};
};

struct VendorTransfer : VendorOperation {
  Direction direction{};
  TextId bank{};
  TextId src_bank{};
  int64_t bytes = kUnknown;
  // XRT gives a migration of several buffers the size and bank of the first one.
  bool first_buffer_only = false;
};

// Where a kernel runs. Any part may be unknown.
struct VendorPlace {
  TextId device{};
  int64_t card = kUnknown;  // tells cards of the same name apart
  TextId xclbin{};
  TextId kernel{};
  TextId cu{};
};

struct VendorKernelRun : VendorOperation {
  VendorPlace place;
  Ns end_error_ns = kUnknown;
  Ns sim_start_ns = kUnknown;
  Ns sim_end_ns = kUnknown;
  int64_t cycles = kUnknown;
  Timing start_timing = Timing::inferred;
  Timing end_timing = Timing::host;
  CuSource cu_source{};
};

inline constexpr std::string_view kTraceBufferFull =
    "The device's trace buffer ran full, so that later runs have no monitor times";

struct VendorRun {
  // Holds the texts, the diagnostics and trace_info.
  Catalog catalog;
  int64_t pid = kUnknown;
  TextId command{};
  TextId device{};  // from a summary, for traces that name none
  std::optional<DeviceMode> mode;
  bool shared_memory = false;
  bool several_cards = false;  // by the summary; the traces show it only with a device trace of each
  bool cut = false;
  std::map<Direction, double> summary_bytes;  // of OpenCL's transfers, to six digits
  SummaryCounts counts;
  KernelRecords inside_cus;

  std::vector<VendorCall> calls;
  std::vector<VendorTransfer> transfers;
  std::vector<VendorKernelRun> host_runs;
  std::vector<VendorKernelRun> monitor_runs;    // timed by the device's monitors
  std::vector<VendorKernelRun> simulated_runs;  // from timeline_kernels.csv
  std::vector<VendorPlace> compute_units;
  std::vector<Range> ranges;
  std::vector<std::pair<int64_t, int64_t>> dependencies;  // an `end_event`, then an `event`

  void note(std::string_view kind, std::string_view message, int64_t count = 1) {
    if (count > 0) catalog.diagnose(Severity::info, kind, message, count);
  }
  void warn(std::string_view kind, std::string_view message, int64_t count = 1) {
    if (count > 0) catalog.diagnose(Severity::warning, kind, message, count);
  }
};

}  // namespace xferprof
