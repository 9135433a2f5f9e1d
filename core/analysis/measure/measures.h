// What one pass over every row of a trace measures. Nothing here rests on a model.
#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "core/analysis/measure/phases.h"
#include "core/analysis/measure/states.h"
#include "core/analysis/measure/trust.h"

namespace xferprof {

inline constexpr size_t kIdleCauses = code_count<IdleCause>();

// The finished transfers of one kind and direction: to one bank, or to all of them.
struct Traffic {
  TransferKind kind{};
  Direction direction{};
  TextId bank{};
  int64_t count = 0;
  int64_t bytes = 0;  // of a transfer that a window cuts, its share by time
  Ns busy_ns = 0;     // a union
  Ns median_ns = 0;
  Ns unsure_ns = 0;  // the sum of the times by which ends that are only bounds may be too late
  bool rate_is_a_bound() const { return unsure_ns > busy_ns / 4; }
  double bytes_per_second() const {
    return busy_ns > 0 ? 1e9 * static_cast<double>(bytes) / static_cast<double>(busy_ns) : 0;
  }
};

// A transfer takes latency_ns + bytes / bytes_per_second.
struct LinkFit {
  Direction direction{};
  Ns latency_ns = 0;
  double bytes_per_second = 0;
  // Below this size the latency is most of a transfer's time.
  double latency_bound_bytes() const { return static_cast<double>(latency_ns) * bytes_per_second / 1e9; }
};

// One CU, or the whole device where the runtime names none.
struct UnitUse {
  CuId cu{};
  TextId kernel{};
  int64_t runs = 0;          // finished, and with an end that somebody saw
  int64_t spacing_runs = 0;  // of those, the ones whose length is the spacing of completions
  int64_t continuous_runs = 0;
  int64_t continuous_iterations = kUnknown;  // that the host asked of those, if it always gave a number
  Ns continuous_ns = 0;                      // from their starts to the ends that were seen
  int64_t unseen_runs = 0;                   // nobody looked for their ends
  int64_t unfinished_runs = 0;
  Ns busy_ns = 0;
  Ns median_ns = 0;
  Ns sim_busy_ns = kUnknown;
  bool free_running = false;  // it needs no start, so the host sees nothing of its work
  bool linked = false;        // a stream joins it to another CU, so its runs include stalls
  std::array<Ns, kIdleCauses> idle_ns{};

  // If so, busy_ns and idle_ns add up to the span.
  bool observed() const {
    return !free_running && continuous_runs == 0 && (runs > 0 || (unseen_runs == 0 && unfinished_runs == 0));
  }
};

// The idle time that the calls of one site are behind.
struct IdleSite {
  Ns total_ns = 0;
  Interval longest;
  EventId call{};  // responsible for the longest piece
};

struct IdleShare {
  Ns total_ns = 0;
  std::vector<IdleSite> sites;  // those with the largest totals, the largest first
};

// A short stretch in equal cells, each with the share of it, from 0 to 1, that was busy.
struct Sketch {
  static constexpr size_t kCells = 72;
  Interval window;
  std::array<double, kCells> upload{};
  std::array<double, kCells> compute{};
  std::array<double, kCells> download{};
};

struct DeviceMeasures {
  OverlapRow overlap;  // as the view has it, but for its `reason`: what has no meaning is unknown
  NoRatio reason{};
  Ns link_ns = 0;  // transfer_ns and compute_ns as far as they were seen, and 0 where they have no meaning
  Ns running_ns = 0;
  Ns unrecorded_ns = 0;  // in the span, with nothing known to be in flight
  Interval span;
  Ns cache_ns = 0;  // unions, like transfer_ns
  Ns stream_ns = 0;
  Ns copy_ns = 0;
  Ns unsure_compute_ns = 0;  // the part of compute_ns by which the runs may have ended earlier
  std::vector<Traffic> directions;
  std::vector<Traffic> banks;
  std::vector<LinkFit> fits;
  std::vector<UnitUse> units;
  std::array<IdleShare, kIdleCauses> idle{};  // the time in the span when no CU ran
  Sketch sketch;
  int64_t unfinished = 0;
  int64_t failed = 0;
  int64_t processes = 0;
  int64_t unobserved_buffers = 0;  // P2P and host-only: their bytes cross the link without a call
};

// Each instant counts under the first of these that holds.
struct TimeSplit {
  Ns compute_ns = 0;
  Ns exposed_transfer_ns = 0;
  Ns stream_ns = 0;
  Ns cache_ns = 0;
  Ns unrecorded_ns = 0;
  Ns stuck_ns = 0;   // the host waits, and something fails or never finishes
  Ns unseen_ns = 0;  // the host waits for a kernel whose work it cannot see
  Ns setup_ns = 0;
  Ns mpi_ns = 0;
  Ns profiler_ns = 0;  // in its own calls, as for `run --hash`
  Ns waiting_ns = 0;   // all of the host's threads sleep, outside any wait for the device
  Ns host_ns = 0;
  Ns total_ns() const {
    return compute_ns + exposed_transfer_ns + stream_ns + cache_ns + unrecorded_ns + stuck_ns + unseen_ns +
           setup_ns + mpi_ns + profiler_ns + waiting_ns + host_ns;
  }
  Ns recorded_ns() const { return total_ns() - unrecorded_ns; }

  Ns hidden_transfer_ns = 0;  // the part of compute_ns with a transfer under way
};

struct CallTotal {
  int64_t count = 0;  // a burst counts as its accesses
  Ns total_ns = 0;
};

// Sums, for a process that called MPI.
struct RankUse {
  ProcessId process{};
  Ns mpi_ns = 0;
  Ns run_ns = 0;
  Ns transfer_ns = 0;
};

struct RunBlock {
  Interval time;
  int64_t runs = 0;
  Ns median_ns = 0;
};

// A kernel whose runs are not all alike.
struct UnevenRuns {
  DeviceId device{};
  TextId kernel{};
  std::vector<RunBlock> blocks;  // in order of time; none, or at least two
  // If `paused_runs` is not 0: runs are slow after the device has stood idle for this long, or longer.
  Ns pause_ns = 0;
  int64_t paused_runs = 0;
  Ns paused_median_ns = 0;
  Ns other_median_ns = 0;
};

// `exposed_ns` is the part of a time in which the device stood idle for the host's work.
struct StackTime {
  SiteId stack{};
  Ns exposed_ns = 0;
  Ns total_ns = 0;
};
struct RegionTime {
  TextId name{};
  Ns exposed_ns = 0;
  Ns waiting_ns = 0;
};

// The host's work while nothing was in flight.
struct HostTime {
  Ns work_ns = 0;
  Ns preempted_ns = kUnknown;  // parts of that, if the threads' states are known
  Ns gc_ns = kUnknown;
  int64_t exposed_samples = 0;
  std::vector<StackTime> stacks;  // both with the most exposed first
  std::vector<RegionTime> regions;

  Ns running_ns() const { return work_ns - std::max<Ns>(0, preempted_ns); }
};

// The preparation is the host's phase between the set-up and the first operation.
enum class HostScope : uint8_t { span, with_preparation, recording };
inline constexpr size_t kHostScopes = 3;
inline std::string_view name_of(HostScope scope) {
  return code_name("span, with_preparation, recording", static_cast<unsigned>(scope));
}

struct Measures {
  TimeSplit recording;
  TimeSplit span;  // from any device's first start to the last end
  std::vector<DeviceMeasures> devices;
  std::array<CallTotal, code_count<CallRole>()> calls{};  // by role, but not those that ask for operations
  std::vector<RankUse> ranks;
  std::vector<EventId> pending;         // the first few unfinished transfers, runs and calls
  std::vector<EventId> failed;          // the first few failed transfers and runs
  EventId stuck_wait{};                 // the wait with the longest stretch of `stuck_ns`
  std::vector<Phase> phases;            // of the whole trace
  std::vector<TimeSplit> phase_splits;  // of what is selected of each
  std::vector<UnevenRuns> uneven_runs;
  std::array<HostTime, kHostScopes> host;
  IntervalSet host_waits;  // what the splits count as `waiting_ns`

  const HostTime& host_in(HostScope scope) const { return host[static_cast<size_t>(scope)]; }
  template <class Holds>
  bool any_device(Holds holds) const {
    return std::any_of(devices.begin(), devices.end(), holds);
  }
  template <class Holds>
  bool any_unit(Holds holds) const {
    return any_device(
        [&](const DeviceMeasures& d) { return std::any_of(d.units.begin(), d.units.end(), holds); });
  }
  bool has_link() const {
    return any_device([](const DeviceMeasures& device) { return device.link_ns > 0; });
  }
  // Bytes cross the link without a call.
  bool has_unobserved_traffic() const {
    return any_device([](const DeviceMeasures& device) { return device.unobserved_buffers > 0; });
  }
  // Kernels ran, or could have, and the host saw none of their work.
  bool is_work_unseen() const {
    return span.compute_ns + span.stream_ns == 0 &&
           any_unit([](const UnitUse& unit) { return !unit.observed(); });
  }
};

using IdleGapSink = std::function<void(const IdleGap&)>;
// Gets what is selected of each device's span. Unless `runs_seen`, more may have been running than it says.
using StateSink = std::function<void(DeviceId, const DeviceState&, bool runs_seen)>;

// Takes n log n time at worst, and 32 bytes for each operation and each wait.
Measures measure(const TraceReader& trace, const Selection& selection = {}, const IdleGapSink& sink = {},
                 const StateSink& states = {});

// From the first start to the last end on any device.
Interval span_of_all(const Measures& measures);

// Whether a device that was used is emulated, so that wall times are no performance.
bool is_emulated(const Catalog& catalog, const Measures& measures);

// The measures of the whole trace are kept in it; those of a part are taken anew.
Measures measures_of(const TraceReader& trace, const Selection& selection = {});
std::optional<Measures> kept_measures(const Catalog& catalog);
void keep_measures(const Measures& measures, Catalog& catalog);

}  // namespace xferprof
