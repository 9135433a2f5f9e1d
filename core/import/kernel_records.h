// What Vitis' files say of the inside of CUs. Summaries give amounts without times, and traces times without
// bytes.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/store/codes.h"
#include "core/store/ids.h"

namespace xferprof {

class TraceWriter;

// Times are on the monitors' own clock, and shares are of the CU's running time.
struct PortRecord {
  std::string port;
  std::string bank;
  PortDirection direction{};
  int64_t bursts = kUnknown;
  int64_t bytes = kUnknown;
  int64_t peak_bytes_per_second = kUnknown;
  std::optional<double> active_share;
  std::vector<Interval> events;  // each burst; or in a coarse trace, all of a run's as one
};

struct StallRecord {
  std::optional<double> share;
  std::vector<Interval> events;
};

struct UnitRecord {
  double cycles_per_ns = 0;
  Ns running_ns = kUnknown;    // that the totals cover
  std::vector<Interval> runs;  // as the monitors timed them
  std::deque<PortRecord> ports;
  std::array<StallRecord, code_count<StallKind>()> stalls;

  // Finds or adds one. `name` may end in its bank, as m_axi_gmem-DDR[1] does.
  PortRecord& port(std::string_view name, PortDirection direction);
  StallRecord& stall(StallKind kind) { return stalls[static_cast<size_t>(kind)]; }
  bool has_activity() const;
};

// By the CU's name.
using KernelRecords = std::map<std::string, UnitRecord>;

bool has_activity(const KernelRecords& records);

// Adds the rows of kernel_traffic and stalls to a trace that has its runs already.
void write_kernel_records(const KernelRecords& records, TraceWriter& writer);

}  // namespace xferprof
