// Adds up what each iteration did, and writes its row.
#pragma once

#include "core/analysis/derive/busy_clock.h"
#include "core/analysis/statistics.h"
#include "core/store/packed_tables.h"
#include "core/store/selection.h"

namespace xferprof {

enum class Share : uint8_t { upload, download, compute, copy, profiler, host, blocked };

// An operation, a call, or the host's own work before a call.
struct Contribution {
  Interval time;
  Share share{};
  DeviceId device{};
  Ns late_ns = 0;  // by how much an end that is only a bound may be too late
};

class IterationRows {
 public:
  // Only the time in `counted` goes into a row's figures. `clocks` must outlive this.
  IterationRows(const Database& database, const std::string& prefix, Selection counted, const Clocks& clocks)
      : counted_(std::move(counted)),
        clocks_(clocks),
        iterations_(database, prefix + "_iterations"),
        loops_(database, prefix + "_loops") {}

  // In order of id. `parts` is not empty, and gets reordered.
  void add(uint32_t id, DeviceId device, std::vector<Contribution>& parts);
  void end_phase(size_t phase);
  void finish();

 private:
  Selection counted_;
  const Clocks& clocks_;
  IntegerTable iterations_;
  IntegerTable loops_;
  uint32_t first_id_ = 0;
  uint32_t last_id_ = 0;
  std::array<Reservoir<Ns>, 6> usual_;  // in the order of the columns of _loops
};

}  // namespace xferprof
