// Sweeps through a trace's activity once, for each device's overlap and for the split of the whole recording.
#include <tuple>

#include "core/analysis/measure/host_time.h"
#include "core/analysis/measure/idle_gaps.h"
#include "core/analysis/measure/run_lengths.h"
#include "core/analysis/measure/sweep.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr unsigned kLinkMask = mask_of(Doing::upload, Doing::download);
constexpr unsigned kInFlightMask = kLinkMask | mask_of(Doing::copy, Doing::cache, Doing::stream, Doing::run);
constexpr double kWidestUsefulRange = 0.05;
constexpr size_t kSketchedRuns = 6;

// Calls visit(piece) for what is selected of the part of `time` within `bounds`.
template <class Visit>
void for_selected(const Selection& selection, Interval bounds, Interval time, Visit&& visit) {
  time = {std::max(time.start_ns, bounds.start_ns), std::min(time.end_ns, bounds.end_ns)};
  if (time.length_ns() <= 0) return;
  if (selection.windows.empty()) return visit(time);
  for (const Interval piece : selection.clip(time)) visit(piece);
}

// The whole span if it has few runs; otherwise some from the middle, since a thousand would be one grey bar.
Interval sketch_window(const Activity& activity, size_t device, const DeviceMeasures& measures) {
  size_t units = 0;
  size_t runs = 0;
  for (const UnitUse& unit : measures.units) {
    units += unit.runs > 0 ? 1 : 0;
    runs += unit.runs;
  }
  size_t transfers = 0;
  for (const Traffic& traffic : measures.directions) transfers += traffic.count;
  const size_t count = runs > 0 ? runs : transfers;
  const size_t shown = kSketchedRuns * (runs > 0 ? std::min<size_t>(units, 3) : 2);
  if (count <= 2 * shown) return measures.span;
  Interval window = measures.span;
  size_t position = 0;
  for (const Busy& busy : runs > 0 ? activity.runs : activity.transfers) {
    if (activity.lanes[busy.lane].device != device || busy.doing() == Doing::unseen_run) continue;
    if (position == count / 2) window.start_ns = busy.start_ns;
    if (position++ < count / 2 + shown) continue;
    window.end_ns = busy.start_ns;
    break;
  }
  return window.length_ns() > 0 ? window : measures.span;
}

InFlight in_flight_of(Doing doing) {
  switch (doing) {
    case Doing::upload:
      return InFlight::upload;
    case Doing::download:
      return InFlight::download;
    case Doing::run:
      return InFlight::run;
    case Doing::unseen_run:
      return InFlight::unseen_run;
    default:
      return InFlight::other_traffic;
  }
}

// Whether the host saw some run, or else has no sign of work that it could not see.
bool sees_runs(const DeviceMeasures& device) {
  const auto streams = [](const Traffic& traffic) { return traffic.kind == TransferKind::stream; };
  const auto ran = [](const UnitUse& unit) { return unit.runs > 0 && unit.unseen_runs == 0; };
  return std::any_of(device.units.begin(), device.units.end(), ran) ||
         (std::all_of(device.units.begin(), device.units.end(), std::mem_fn(&UnitUse::observed)) &&
          std::none_of(device.directions.begin(), device.directions.end(), streams));
}

class DeviceSweep {
 public:
  DeviceSweep(const Activity& activity, const CallSites& sites, size_t device, const Selection& selection,
              DeviceMeasures& measures, const IdleGapSink& sink, const StateSink& state_sink)
      : activity_(activity),
        selection_(selection),
        measures_(measures),
        sweep_(measures.span.start_ns),
        states_([this](const DeviceState& state) { add(state); }),
        state_sink_(state_sink),
        sees_runs_(sees_runs(measures)),
        gaps_(activity, sites, device, measures, sink),
        units_(measures.units.size()),
        banks_(measures.banks.size()),
        directions_(measures.directions.size()) {
    OverlapRow& row = measures.overlap;
    row.span_ns = row.transfer_ns = row.compute_ns = row.overlap_ns = row.idle_ns = 0;
    measures.sketch.window = sketch_window(activity, device, measures);
  }

  void add(const Busy& busy) {
    advance(std::min(busy.start_ns, measures_.span.end_ns), &busy);
    if (sweep_.cover(busy.kind, busy.end_ns)) holders_[busy.kind] = &busy;
    if (busy.is_call()) return;
    const ActivityLane& lane = activity_.lanes[busy.lane];
    states_.add({in_flight_of(busy.doing()),
                 {busy.start_ns, busy.end_ns},
                 static_cast<Ns>(busy.error_ns),
                 busy.bound != 0,
                 busy.asked_ns(),
                 busy.lane});
    if (busy.doing() == Doing::run) {
      units_[lane.row].add(busy.start_ns, busy.end_ns);
      gaps_.start(busy);
    } else if (busy.doing() != Doing::unseen_run) {
      banks_[lane.row].add(busy.start_ns, busy.end_ns);
      directions_[lane.direction].add(busy.start_ns, busy.end_ns);
      const Direction direction = measures_.banks[lane.row].direction;
      if (direction != Direction::d2d)
        draw({busy.start_ns, busy.end_ns},
             direction == Direction::h2d ? measures_.sketch.upload : measures_.sketch.download);
    }
  }

  void add_from_elsewhere(const Busy& busy) {
    constexpr auto kElsewhere = static_cast<size_t>(Doing::elsewhere);
    advance(std::min(busy.start_ns, measures_.span.end_ns), &busy);
    if (sweep_.cover(kElsewhere, busy.end_ns)) holders_[kElsewhere] = &busy;
  }

  void finish(const Device& device) {
    advance(measures_.span.end_ns, nullptr);
    states_.finish();
    gaps_.finish();
    for (size_t at = 0; at < units_.size(); ++at) measures_.units[at].busy_ns = units_[at].length_ns();
    for (size_t at = 0; at < banks_.size(); ++at) measures_.banks[at].busy_ns = banks_[at].length_ns();
    for (size_t at = 0; at < directions_.size(); ++at)
      measures_.directions[at].busy_ns = directions_[at].length_ns();
    OverlapRow& row = measures_.overlap;
    row.exposed_ns = row.transfer_ns - row.overlap_ns;
    measures_.unsure_compute_ns = std::max<Ns>(0, row.compute_ns - time_with(kSureRun, kSureRun, true));
    measures_.link_ns = row.transfer_ns;
    measures_.running_ns = row.compute_ns;
    measures_.reason = why_no_ratios(device);
    if (measures_.reason != NoRatio::unknown) return forget_meaningless(device);
    // The fraction is hidden / (hidden + exposed): least with the least hidden and the most exposed.
    const Ns least_hidden_ns = time_with(kSureTransfer, kSureRun, true);
    const Ns most_hidden_ns = time_with(kPossibleTransfer, kPossibleRun, true);
    const double low =
        ratio(least_hidden_ns, least_hidden_ns + time_with(kPossibleTransfer, kSureRun, false));
    const double high = ratio(most_hidden_ns, most_hidden_ns + time_with(kSureTransfer, kPossibleRun, false));
    const double fraction = ratio(row.overlap_ns, row.transfer_ns);
    row.hidden_fraction_min = std::min(low, fraction);
    row.hidden_fraction_max = std::max(high, fraction);
    if (high - low > kWidestUsefulRange) {
      measures_.reason = NoRatio::uncertain_ends;
      return;
    }
    row.hidden_fraction = fraction;
    row.overlap_efficiency = ratio(row.overlap_ns, std::min(row.transfer_ns, row.compute_ns));
  }

 private:
  enum Bound { kSureTransfer, kPossibleTransfer, kSureRun, kPossibleRun };

  Ns time_with(Bound transfer, Bound run, bool running) const {
    Ns total_ns = 0;
    for (unsigned mask = 0; mask < bounds_ns_.size(); ++mask) {
      if ((mask >> transfer & 1) != 0 && ((mask >> run & 1) != 0) == running) total_ns += bounds_ns_[mask];
    }
    return total_ns;
  }

  template <class Holds>
  bool any_unit(Holds holds) const {
    return std::any_of(measures_.units.begin(), measures_.units.end(), holds);
  }

  NoRatio why_no_link(const Device& device) const {
    if (measures_.link_ns > 0) return NoRatio::unknown;
    if (measures_.stream_ns > 0) return NoRatio::streams;
    if (device.shared_memory) return NoRatio::shared_memory;
    if (measures_.unobserved_buffers > 0) return NoRatio::unobserved_link;
    return measures_.cache_ns > 0 ? NoRatio::shared_memory : NoRatio::unknown;
  }

  NoRatio why_work_is_unseen() const {
    if (measures_.running_ns > 0) return NoRatio::unknown;
    if (any_unit([](const UnitUse& unit) { return unit.continuous_runs > 0; })) return NoRatio::restarts;
    if (any_unit([](const UnitUse& unit) { return unit.unseen_runs > 0; })) return NoRatio::no_end_seen;
    if (any_unit([](const UnitUse& unit) { return unit.free_running; })) return NoRatio::free_running;
    if (any_unit([](const UnitUse& unit) { return unit.unfinished_runs > 0; }))
      return NoRatio::no_run_finished;
    return measures_.stream_ns > 0 ? NoRatio::streams : NoRatio::unknown;
  }

  NoRatio why_no_ratios(const Device& device) const {
    if (!device.is_timed()) return device.is_simulated() ? NoRatio::hw_emu : NoRatio::sw_emu;
    if (why_no_link(device) != NoRatio::unknown) return why_no_link(device);
    if (measures_.link_ns == 0) return NoRatio::no_transfer;
    if (measures_.running_ns > 0 || why_work_is_unseen() != NoRatio::unknown) return why_work_is_unseen();
    return measures_.unfinished + measures_.failed > 0 ? NoRatio::no_run_finished : NoRatio::no_run;
  }

  // A 0 would say that nothing of the kind happened, where nothing of the kind can be measured.
  void forget_meaningless(const Device& device) {
    OverlapRow& row = measures_.overlap;
    const bool no_link = !device.is_timed() || why_no_link(device) != NoRatio::unknown;
    const bool no_compute = !device.is_timed() || why_work_is_unseen() != NoRatio::unknown;
    if (no_link) row.transfer_ns = kUnknown;
    if (no_compute) row.compute_ns = kUnknown;
    if (no_link || no_compute) row.overlap_ns = row.exposed_ns = kUnknown;
    if (no_compute && (measures_.stream_ns == 0 || !device.is_timed())) row.idle_ns = kUnknown;
  }

  void add(const DeviceState& state) {
    const auto bit = [&](InFlight kind, Bound bound) { return state[kind] > 0 ? 1U << bound : 0; };
    bounds_ns_[bit(InFlight::sure_transfer, kSureTransfer) |
               bit(InFlight::possible_transfer, kPossibleTransfer) | bit(InFlight::sure_run, kSureRun) |
               bit(InFlight::possible_run, kPossibleRun)] += state.time.length_ns();
    if (!state_sink_) return;
    for_selected(selection_, measures_.span, state.time, [&](Interval time) {
      state_sink_(measures_.overlap.device, {time, state.counts},
                  sees_runs_ && state[InFlight::unseen_run] == 0);
    });
  }

  void advance(Ns to_ns, const Busy* next) {
    sweep_.advance(to_ns, [&](Interval whole, unsigned mask) {
      for_selected(selection_, measures_.span, whole, [&](Interval time) {
        count(time.length_ns(), mask);
        if ((mask & mask_of(Doing::run)) != 0) draw(time, measures_.sketch.compute);
        gaps_.add({time, mask, holders_, next});
      });
    });
  }

  void count(Ns length_ns, unsigned mask) {
    OverlapRow& row = measures_.overlap;
    const bool link = (mask & kLinkMask) != 0;
    const bool run = (mask & mask_of(Doing::run)) != 0;
    row.span_ns += length_ns;
    if (link) row.transfer_ns += length_ns;
    if (run) row.compute_ns += length_ns;
    if (link && run) row.overlap_ns += length_ns;
    if ((mask & kInFlightMask) == 0)
      ((mask & mask_of(Doing::unrecorded)) != 0 ? measures_.unrecorded_ns : row.idle_ns) += length_ns;
    if ((mask & mask_of(Doing::cache)) != 0) measures_.cache_ns += length_ns;
    if ((mask & mask_of(Doing::stream)) != 0) measures_.stream_ns += length_ns;
    if ((mask & mask_of(Doing::copy)) != 0) measures_.copy_ns += length_ns;
  }

  void draw(Interval time, std::array<double, Sketch::kCells>& cells) const {
    const Interval window = measures_.sketch.window;
    if (time.end_ns <= window.start_ns || time.start_ns >= window.end_ns) return;
    const auto cell_at = [&](Ns at_ns) {
      return Sketch::kCells * std::clamp(ratio(at_ns - window.start_ns, window.length_ns()), 0.0, 1.0);
    };
    const double from = cell_at(time.start_ns);
    const double to = cell_at(time.end_ns);
    for (auto cell = static_cast<size_t>(from); static_cast<double>(cell) < to; ++cell) {
      cells[cell] =
          std::min(1.0, cells[cell] + std::min<double>(to, cell + 1) - std::max<double>(from, cell));
    }
  }

  const Activity& activity_;
  const Selection& selection_;
  DeviceMeasures& measures_;
  Sweep<kDoings> sweep_;
  std::array<const Busy*, kDoings> holders_{};
  StateSweep states_;
  const StateSink& state_sink_;
  bool sees_runs_;
  std::array<Ns, 16> bounds_ns_{};
  IdleGaps gaps_;
  std::vector<UnionLength> units_;
  std::vector<UnionLength> banks_;
  std::vector<UnionLength> directions_;
};

Ns& share_of(TimeSplit& split, unsigned mask) {
  if ((mask & mask_of(Doing::run)) != 0) return split.compute_ns;
  if ((mask & (kLinkMask | mask_of(Doing::copy))) != 0) return split.exposed_transfer_ns;
  if ((mask & mask_of(Doing::stream)) != 0) return split.stream_ns;
  if ((mask & mask_of(Doing::cache)) != 0) return split.cache_ns;
  if ((mask & mask_of(Doing::unrecorded)) != 0) return split.unrecorded_ns;
  if ((mask & mask_of(Doing::wait)) != 0) {
    if ((mask & mask_of(Doing::unfinished)) != 0) return split.stuck_ns;
    if ((mask & mask_of(Doing::unseen_run, Doing::restarting)) != 0) return split.unseen_ns;
  }
  if ((mask & mask_of(Doing::setup)) != 0) return split.setup_ns;
  if ((mask & mask_of(Doing::mpi)) != 0) return split.mpi_ns;
  return (mask & mask_of(Doing::profiler)) != 0 ? split.profiler_ns : split.host_ns;
}

void add_to_split(const Selection& selection, Interval bounds, Interval time, unsigned mask,
                  TimeSplit& split) {
  for_selected(selection, bounds, time, [&](Interval piece) {
    share_of(split, mask) += piece.length_ns();
    if ((mask & mask_of(Doing::run)) != 0 && (mask & kLinkMask) != 0)
      split.hidden_transfer_ns += piece.length_ns();
  });
}

// For each device, the others that a process of its own uses too.
std::vector<std::set<size_t>> neighbours_of(const Activity& activity, size_t devices) {
  std::vector<std::set<size_t>> neighbours(devices);
  for (const std::set<size_t>& used : activity.devices_of_process) {
    for (const size_t device : used) neighbours[device].insert(used.begin(), used.end());
  }
  for (size_t device = 0; device < devices; ++device) neighbours[device].erase(device);
  return neighbours;
}

}  // namespace

Interval span_of_all(const Measures& measures) {
  Interval all;
  for (const DeviceMeasures& device : measures.devices) {
    if (device.span.length_ns() == 0) continue;
    if (all.length_ns() == 0) all = device.span;
    all = {std::min(all.start_ns, device.span.start_ns), std::max(all.end_ns, device.span.end_ns)};
  }
  return all;
}

bool is_emulated(const Catalog& catalog, const Measures& measures) {
  return measures.any_device([&](const DeviceMeasures& device) {
    return device.processes > 0 && !catalog.devices[device.overlap.device].is_timed();
  });
}

Measures measure(const TraceReader& trace, const Selection& selection, const IdleGapSink& sink,
                 const StateSink& states) {
  Measures measures;
  const CallSites sites(trace);
  const std::optional<Measures> kept = kept_measures(trace.catalog());
  measures.phases = kept ? kept->phases : find_phases(trace, sites);
  measures.phase_splits.resize(measures.phases.size());
  const Activity activity = read_activity(trace, selection, unrecorded_time(trace), measures);
  std::deque<DeviceSweep> devices;
  for (DeviceMeasures& device : measures.devices)
    devices.emplace_back(activity, sites, devices.size(), selection, device, sink, states);

  const Interval span = span_of_all(measures);
  const Interval recording = {std::min<Ns>(0, span.start_ns), std::max(trace.duration_ns(), span.end_ns)};
  Sweep<kDoings> whole(recording.start_ns);
  size_t phase = 0;
  EventId wait{};
  Ns longest_stuck_ns = 0;
  const bool explains_host = tells_of_host(trace);
  IntervalSet idle;
  const auto split = [&](Interval time, unsigned mask) {
    if (explains_host && &share_of(measures.recording, mask) == &measures.recording.host_ns &&
        (mask & mask_of(Doing::wait)) == 0)
      for_selected(selection, recording, time, [&](Interval piece) { idle.append(piece); });
    if (&share_of(measures.recording, mask) == &measures.recording.stuck_ns &&
        time.length_ns() > longest_stuck_ns)
      std::tie(measures.stuck_wait, longest_stuck_ns) = std::pair(wait, time.length_ns());
    add_to_split(selection, recording, time, mask, measures.recording);
    add_to_split(selection, span, time, mask, measures.span);
    for (; phase < measures.phases.size(); ++phase) {
      add_to_split(selection, measures.phases[phase].time, time, mask, measures.phase_splits[phase]);
      if (measures.phases[phase].time.end_ns > time.end_ns) break;
    }
  };
  const std::vector<std::set<size_t>> neighbours = neighbours_of(activity, devices.size());
  activity.for_each([&](const Busy& busy) {
    whole.advance(busy.start_ns, split);
    if (whole.cover(busy.kind, busy.end_ns) && busy.doing() == Doing::wait) wait = busy.call;
    if (busy.is_call()) {
      for (const size_t device : activity.devices_of_process[busy.lane]) devices[device].add(busy);
      return;
    }
    const size_t own = activity.lanes[busy.lane].device;
    devices[own].add(busy);
    for (const size_t other : neighbours[own]) devices[other].add_from_elsewhere(busy);
  });
  whole.advance(recording.end_ns, split);
  if (explains_host) measure_host(trace, selection, idle, measures);
  for (size_t at = 0; at < devices.size(); ++at) {
    devices[at].finish(trace.catalog().devices[measures.devices[at].overlap.device]);
  }
  if (!is_emulated(trace.catalog(), measures)) measures.uneven_runs = find_uneven_runs(activity, measures);
  return measures;
}

}  // namespace xferprof
