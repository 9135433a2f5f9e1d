#include "core/import/kernel_records.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cmath>

#include "core/store/writer.h"

namespace xferprof {
namespace {

// A trace's stalls are taken for all of them if they come this close to the counters' total.
constexpr double kStallsAgree = 0.01;

// What a damaged file made up must not overflow.
Ns rounded_ns(double time_ns) { return std::llround(std::clamp(time_ns, -0x1p56, 0x1p56)); }

double total_length_ns(const std::vector<Interval>& intervals) {
  double total_ns = 0;
  for (const Interval& each : intervals) total_ns += static_cast<double>(each.length_ns());
  return total_ns;
}

// A file that is there twice gives each event twice.
std::vector<Interval> in_order(std::vector<Interval> events) {
  const auto key = [](const Interval& each) { return std::pair(each.start_ns, each.end_ns); };
  std::sort(events.begin(), events.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });
  const auto same = [&](const auto& a, const auto& b) { return key(a) == key(b); };
  events.erase(std::unique(events.begin(), events.end(), same), events.end());
  return events;
}

struct EventSum {
  int64_t count = 0;
  Interval hull;
  Ns union_ns = 0;

  // In order of their starts.
  void add(Interval event) {
    if (count++ == 0) hull = {event.start_ns, event.start_ns};
    union_ns += std::max<Ns>(0, event.end_ns - std::max(event.start_ns, hull.end_ns));
    hull.end_ns = std::max(hull.end_ns, event.end_ns);
  }
};

// The trace's runs may have been moved and stretched to fit the host's clock. Events go with their run.
class UnitRowWriter {
 public:
  // `runs` are the CU's that have the device's own times, in order.
  UnitRowWriter(const UnitRecord& record, const ComputeUnit& unit, std::vector<Run> runs, TraceWriter& writer)
      : record_(record),
        unit_(unit),
        simulated_(writer.catalog().devices[unit.device].is_simulated()),
        runs_(std::move(runs)),
        seen_(in_order(record.runs)),
        writer_(writer) {
    if (runs_.size() != seen_.size() || total_length_ns(seen_) <= 0) {
      seen_.clear();
      return;
    }
    double length_ns = 0;
    for (const Run& run : runs_) length_ns += static_cast<double>(times_of(run).length_ns());
    stretch_ = length_ns / total_length_ns(seen_);
  }

  void write() {
    for (const PortRecord& port : record_.ports) write_port(port);
    for (size_t kind = 0; kind < record_.stalls.size(); ++kind)
      write_stalls(static_cast<StallKind>(kind), record_.stalls[kind]);
  }

 private:
  Interval times_of(const Run& run) const {
    return simulated_ ? Interval{run.sim_start_ns, run.sim_end_ns} : Interval{run.start_ns, run.end_ns};
  }
  Ns stretched(double length_ns) const { return rounded_ns(length_ns * stretch_); }

  // One for each run; none if there are no events, or no runs to give them to.
  std::vector<EventSum> sums_by_run(const std::vector<Interval>& events) const {
    if (events.empty()) return {};
    std::vector<EventSum> sums(seen_.size());
    size_t at = 0;
    int64_t left_out = 0;
    for (const Interval& event : in_order(events)) {
      while (at < seen_.size() && seen_[at].end_ns <= event.start_ns) ++at;
      if (at < seen_.size() && event.end_ns >= seen_[at].start_ns) {
        sums[at].add(event);
      } else {
        ++left_out;
      }
    }
    if (left_out > 0) {
      writer_.catalog().diagnose(Severity::info, "not_imported",
                                 "Bursts and stalls outside the runs that the device timed were left out",
                                 left_out);
    }
    return sums;
  }

  KernelActivity total_row() const {
    KernelActivity row{unit_.device, unit_.id};
    if (record_.running_ns > 0) row.running_ns = stretched(static_cast<double>(record_.running_ns));
    return row;
  }

  KernelActivity run_row(size_t at, const EventSum& sum) const {
    const Interval run = times_of(runs_[at]);
    KernelActivity row{unit_.device, unit_.id, runs_[at].id};
    row.running_ns = run.length_ns();
    if (sum.count == 0) return row;
    const auto moved = [&](Ns time_ns) {
      return run.start_ns + stretched(static_cast<double>(time_ns - seen_[at].start_ns));
    };
    (simulated_ ? row.sim_start_ns : row.start_ns) = moved(sum.hull.start_ns);
    (simulated_ ? row.sim_end_ns : row.end_ns) = moved(sum.hull.end_ns);
    return row;
  }

  // Each figure stands in the total or in the runs' rows, never in both, so that every column can be summed.
  void write_port(const PortRecord& port) {
    Catalog& catalog = writer_.catalog();
    const auto row_of = [&](const KernelActivity& activity) {
      KernelTraffic row{activity, catalog.intern(port.port), catalog.intern(port.bank), port.direction};
      row.peak_bytes_per_second = port.peak_bytes_per_second;
      return row;
    };
    const std::vector<EventSum> sums = sums_by_run(port.events);
    const bool shows_bursts =
        std::any_of(sums.begin(), sums.end(), [](const EventSum& sum) { return sum.count > 1; });
    for (size_t at = 0; at < sums.size(); ++at) {
      if (sums[at].count == 0) continue;
      KernelTraffic row = row_of(run_row(at, sums[at]));
      // A coarse trace has one event from a run's first burst to its last, with all the pauses between.
      if (shows_bursts) row.active_ns = stretched(static_cast<double>(sums[at].union_ns));
      if (shows_bursts && !known(port.bursts)) row.bursts = sums[at].count;
      writer_.add(row);
    }
    KernelTraffic total = row_of(total_row());
    total.bursts = port.bursts;
    total.bytes = port.bytes;
    if (!shows_bursts && port.active_share && known(total.running_ns))
      total.active_ns = rounded_ns(*port.active_share * static_cast<double>(total.running_ns));
    if (total.bursts > 0 || total.bytes > 0 || total.active_ns > 0) writer_.add(total);
  }

  void write_stalls(StallKind kind, const StallRecord& stall) {
    const std::vector<EventSum> sums = sums_by_run(stall.events);
    double traced_ns = 0;
    for (const EventSum& sum : sums) traced_ns += static_cast<double>(sum.union_ns);
    const KernelActivity total = total_row();
    if (stall.share && known(total.running_ns)) {
      const double counted_ns = *stall.share * static_cast<double>(total.running_ns);
      if (sums.empty() || std::abs(traced_ns * stretch_ - counted_ns) > kStallsAgree * counted_ns)
        return writer_.add(Stall{total, kind, StallSource::kernel, rounded_ns(counted_ns)});
    }
    for (size_t at = 0; at < sums.size(); ++at) {
      const Ns total_ns = stretched(static_cast<double>(sums[at].union_ns));
      writer_.add(Stall{run_row(at, sums[at]), kind, StallSource::kernel, total_ns});
    }
  }

  const UnitRecord& record_;
  const ComputeUnit& unit_;
  bool simulated_;
  std::vector<Run> runs_;
  std::vector<Interval> seen_;  // each of those on the monitors' clock; none if they cannot be paired
  TraceWriter& writer_;
  double stretch_ = 1;
};

}  // namespace

PortRecord& UnitRecord::port(std::string_view name, PortDirection direction) {
  const size_t dash = std::min(name.find('-'), name.size());
  const std::string port(name.substr(0, dash));
  const std::string bank(name.substr(std::min(dash + 1, name.size())));
  for (PortRecord& each : ports) {
    // Older traces write a port's name in lower case.
    if (each.direction != direction || strcasecmp(each.port.c_str(), port.c_str()) != 0) continue;
    if (each.bank.empty()) each.bank = bank;
    if (bank.empty() || each.bank == bank) return each;
  }
  return ports.emplace_back(PortRecord{port, bank, direction});
}

bool UnitRecord::has_activity() const {
  return !ports.empty() || std::any_of(stalls.begin(), stalls.end(), [](const StallRecord& each) {
    return each.share || !each.events.empty();
  });
}

bool has_activity(const KernelRecords& records) {
  return std::any_of(records.begin(), records.end(),
                     [](const auto& each) { return each.second.has_activity(); });
}

void write_kernel_records(const KernelRecords& records, TraceWriter& writer) {
  if (!has_activity(records)) return;
  Catalog& catalog = writer.catalog();
  std::map<CuId, std::vector<Run>> timed_runs;
  for (const Run& run : writer.read().all<Run>()) {
    const bool simulated = catalog.devices[run.device].is_simulated();
    if (simulated ? run.sim_error_ns == 0 && known(run.sim_end_ns) : run.end_timing == Timing::device)
      timed_runs[run.cu].push_back(run);
  }
  for (const auto& [name, record] : records) {
    if (!record.has_activity()) continue;
    const auto is_named = [&, &name = name](const ComputeUnit& unit) {
      return catalog.text(unit.name) == name;
    };
    const auto& units = catalog.compute_units;
    if (std::count_if(units.begin(), units.end(), is_named) != 1) {
      catalog.diagnose(
          Severity::info, "not_imported",
          fmt::format("The bursts and stalls of {} were left out: no one CU has that name", name));
      continue;
    }
    const ComputeUnit& unit = *std::find_if(units.begin(), units.end(), is_named);
    std::vector<Run>& runs = timed_runs[unit.id];
    std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) {
      return std::pair(a.sim_start_ns, a.start_ns) < std::pair(b.sim_start_ns, b.start_ns);
    });
    UnitRowWriter(record, unit, std::move(runs), writer).write();
  }
}

}  // namespace xferprof
