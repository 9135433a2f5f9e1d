#include "core/analysis/measure/activity.h"

#include <tuple>
#include <utility>

#include "core/analysis/measure/link_fit.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

constexpr size_t kMostPending = 8;

Doing doing_of(const Transfer& transfer) {
  if (transfer.kind == TransferKind::cache) return Doing::cache;
  if (transfer.kind == TransferKind::stream) return Doing::stream;
  if (transfer.direction == Direction::d2d) return Doing::copy;
  return transfer.direction == Direction::h2d ? Doing::upload : Doing::download;
}

// Without its wait behind the transfer before it.
Ns served_length_ns(const Transfer& row, Ns& link_free_ns) {
  const Ns from_ns = link_free_ns < row.end_ns ? std::max(row.start_ns, link_free_ns) : row.start_ns;
  link_free_ns = std::max(link_free_ns, row.end_ns);
  return row.end_ns - from_ns;
}

// The calls that ask for operations need no entry: the operations stand for them.
std::optional<Doing> doing_of(CallRole role) {
  switch (role) {
    case CallRole::setup:
    case CallRole::load:
    case CallRole::alloc:
    case CallRole::free:
      return Doing::setup;
    case CallRole::mpi:
      return Doing::mpi;
    case CallRole::registers:
      return Doing::registers;
    case CallRole::wait:
    case CallRole::poll:
      return Doing::wait;
    case CallRole::host_read:
    case CallRole::host_write:
      return Doing::host_copy;
    default:
      return std::nullopt;
  }
}

class ActivityReader {
 public:
  ActivityReader(const TraceReader& trace, const Selection& selection, Measures& measures)
      : trace_(trace), catalog_(trace.catalog()), selection_(selection), measures_(measures) {
    for (const Device& device : catalog_.devices) {
      device_index_.push_back(measures_.devices.size());
      if (selection.has(device.id)) measures_.devices.emplace_back().overlap.device = device.id;
    }
    extras_.resize(measures_.devices.size());
    activity_.devices_of_process.resize(catalog_.processes.size() + 1);
    ranks_.resize(catalog_.processes.size() + 1);
    for (const ComputeUnit& unit : catalog_.compute_units) {
      if (!selection.has(unit.device)) continue;
      UnitUse& use = unit_of(lane_of(index_of(unit.device), unit.id));
      use.kernel = unit.kernel;
      use.free_running = catalog_.text(unit.protocol) == "ap_ctrl_none";
      use.linked = std::any_of(catalog_.streams.begin(), catalog_.streams.end(), [&](const Stream& stream) {
        return stream.from == unit.id || stream.to == unit.id;
      });
    }
  }

  Activity read(const IntervalSet& unrecorded) {
    add_all<Transfer>(
        {{"thread", "queue", "submit_dt", "sim_start_ns", "sim_end_ns", "sim_error_ns", "api", "start_timing",
          "implicit", "buffer", "src_device", "src_buffer", "src_bank", "offset_bytes", "hash"}});
    add_all<Run>({{"thread", "queue", "submit_dt", "sim_error_ns", "api", "start_timing", "cu_source",
                   "allowed_cus"}});
    settle_unseen_runs();
    add_all<Call>({{"thread", "buffer", "detail", "result", "bytes"},
                   "end_dt is null or function not in (" + functions_where(catalog_, asks) + ")"});
    for (const Interval time : unrecorded.intervals()) {
      for (uint32_t process = 0; process < ranks_.size(); ++process)
        note(Doing::unrecorded, time, {}, process);
    }
    trace_.for_each<Buffer>(selection_, Order::stored, [&](const Buffer& row) {
      const bool unobserved = row.memory_kind == MemoryKind::p2p || row.memory_kind == MemoryKind::host_only;
      if (unobserved && row.device != DeviceId::none)
        ++measures_.devices[index_of(row.device)].unobserved_buffers;
    });
    const auto earlier = [](const Busy& a, const Busy& b) {
      return std::tie(a.start_ns, a.end_ns) < std::tie(b.start_ns, b.end_ns);
    };
    for (auto* list : {&activity_.transfers, &activity_.runs, &activity_.calls}) {
      if (!std::is_sorted(list->begin(), list->end(), earlier))
        std::sort(list->begin(), list->end(), earlier);
    }
    conclude();
    return std::move(activity_);
  }

 private:
  struct DeviceExtra {
    std::array<LinkFitter, 2> fitters;
    std::deque<Reservoir<Ns>> direction_lengths;
    std::array<Ns, 2> link_free_ns = {kUnknown, kUnknown};
    bool started = false;
  };

  template <class Row>
  void add_all(const Narrowing& narrowing) {
    Cursor<Row> cursor = trace_.rows<Row>(selection_, Order::stored, narrowing);
    while (const Row* row = cursor.next()) add(*row);
  }

  size_t index_of(DeviceId id) const { return device_index_[number(catalog_.devices[id].id) - 1]; }
  size_t index_of(ProcessId id) const {
    return id == ProcessId::none ? 0 : number(catalog_.processes[id].id);
  }
  UnitUse& unit_of(uint32_t lane) {
    return measures_.devices[activity_.lanes[lane].device].units[activity_.lanes[lane].row];
  }

  uint32_t new_lane(ActivityLane lane) {
    activity_.lanes.push_back(lane);
    lengths_.emplace_back();
    return static_cast<uint32_t>(activity_.lanes.size() - 1);
  }

  uint32_t lane_of(size_t device, CuId cu) {
    const auto [at, added] = unit_lanes_.try_emplace({device, cu});
    if (added) {
      std::vector<UnitUse>& units = measures_.devices[device].units;
      at->second = new_lane({device, units.size()});
      units.emplace_back().cu = cu;
    }
    return at->second;
  }

  uint32_t lane_of(size_t device, const Transfer& row) {
    const auto [at, added] = bank_lanes_.try_emplace({device, row.kind, row.direction, row.bank});
    if (!added) return at->second;
    DeviceMeasures& measures = measures_.devices[device];
    const auto same =
        std::find_if(measures.directions.begin(), measures.directions.end(),
                     [&](const Traffic& t) { return t.kind == row.kind && t.direction == row.direction; });
    const auto direction = static_cast<size_t>(same - measures.directions.begin());
    if (same == measures.directions.end()) {
      measures.directions.push_back({row.kind, row.direction});
      extras_[device].direction_lengths.emplace_back();
    }
    measures.banks.push_back({row.kind, row.direction, row.bank});
    return at->second = new_lane({device, measures.banks.size() - 1, direction});
  }

  // Counts what every operation has. False if it did not end well.
  bool admit(const Operation& row, size_t device) {
    activity_.devices_of_process[index_of(row.process)].insert(device);
    if (row.status == Status::error) {
      ++measures_.devices[device].failed;
      if (measures_.failed.size() < kMostPending) measures_.failed.push_back(row.id);
    }
    if (row.status != Status::ok) note(Doing::unfinished, row);
    if (row.status == Status::unfinished) {
      ++measures_.devices[device].unfinished;
      if (measures_.pending.size() < kMostPending) measures_.pending.push_back(row.id);
    }
    return row.status == Status::ok;
  }

  // Returns the selected length.
  Ns keep(std::deque<Busy>& list, Busy busy) {
    if (selection_.windows.empty()) return list.emplace_back(busy).end_ns - busy.start_ns;
    Ns kept_ns = 0;
    for (const Interval piece : selection_.clip({busy.start_ns, busy.end_ns})) {
      Busy& part = list.emplace_back(busy);
      part.error_ns = std::max(0.0F, busy.error_ns - static_cast<float>(busy.end_ns - piece.end_ns));
      part.start_ns = piece.start_ns;
      part.end_ns = piece.end_ns;
      kept_ns += piece.length_ns();
    }
    return kept_ns;
  }

  // For what is no operation of a device's own. An unknown end is the recording's.
  Ns note(Doing doing, Interval time, EventId call, size_t process) {
    if (!known(time.end_ns)) time.end_ns = trace_.duration_ns();
    if (!known(time.start_ns) || time.end_ns < time.start_ns) return 0;
    return keep(activity_.calls, {time.start_ns, time.end_ns, 0, 0, call, static_cast<uint32_t>(process),
                                  static_cast<uint32_t>(doing), 0});
  }
  Ns note(Doing doing, const Operation& row) {
    return note(doing, {known(row.start_ns) ? row.start_ns : row.queued_ns, row.end_ns}, row.call,
                index_of(row.process));
  }

  Ns keep(std::deque<Busy>& list, const Operation& row, uint32_t lane, Doing doing) {
    const size_t before = list.size();
    const Ns lead_ns = known(row.queued_ns) ? std::max<Ns>(0, row.start_ns - row.queued_ns) : 0;
    const Ns error_ns = std::clamp<Ns>(row.end_error_ns, 0, Ns{1} << 58);
    const Ns kept_ns =
        keep(list, {row.start_ns, row.end_ns, static_cast<float>(error_ns), static_cast<float>(lead_ns),
                    row.call, lane, static_cast<uint32_t>(doing), row.end_timing == Timing::bound});
    if (list.size() == before) return 0;
    extend_span(lane, {list[before].start_ns,
                       doing == Doing::unseen_run ? list[before].start_ns : list.back().end_ns});
    return kept_ns;
  }

  void extend_span(uint32_t lane, Interval time) {
    const size_t device = activity_.lanes[lane].device;
    Interval& span = measures_.devices[device].span;
    if (!std::exchange(extras_[device].started, true)) span = time;
    span = {std::min(span.start_ns, time.start_ns), std::max(span.end_ns, time.end_ns)};
  }

  void settle_unseen_runs() {
    for (const auto& [key, lane] : unit_lanes_) {
      UnitUse& use = unit_of(lane);
      if (use.unseen_runs <= use.runs) use.runs += std::exchange(use.unseen_runs, 0);
    }
    for (Busy& run : activity_.runs) {
      if (run.doing() != Doing::unseen_run || unit_of(run.lane).unseen_runs > 0) continue;
      run.kind = static_cast<uint32_t>(Doing::run);
      extend_span(run.lane, {run.start_ns, run.end_ns});
    }
  }

  void add(const Transfer& row) {
    if (row.device == DeviceId::none) return;
    const size_t device = index_of(row.device);
    if (!admit(row, device)) return;
    const uint32_t lane = lane_of(device, row);
    const ActivityLane where = activity_.lanes[lane];
    int64_t bytes = std::max<int64_t>(0, row.bytes);
    Ns unsure_ns = 0;
    if (finished(row)) {
      const Doing doing = doing_of(row);
      const Ns length_ns = row.end_ns - row.start_ns;
      const Ns kept_ns = keep(activity_.transfers, row, lane, doing);
      if (row.end_timing == Timing::bound) unsure_ns = std::clamp<Ns>(row.end_error_ns, 0, kept_ns);
      if (kept_ns < length_ns) bytes = capped(static_cast<double>(bytes) * ratio(kept_ns, length_ns));
      const Ns served_ns =
          doing <= Doing::download
              ? served_length_ns(row, extras_[device].link_free_ns[static_cast<size_t>(doing)])
              : length_ns;
      lengths_[lane].add(served_ns);
      extras_[device].direction_lengths[where.direction].add(served_ns);
      add_capped(ranks_[index_of(row.process)].transfer_ns, kept_ns);
      if (doing <= Doing::download && row.end_timing != Timing::bound) {
        extras_[device].fitters[static_cast<size_t>(doing)].add(row.bytes, {row.start_ns, row.end_ns});
      }
    }
    DeviceMeasures& measures = measures_.devices[device];
    for (Traffic* traffic : {&measures.banks[where.row], &measures.directions[where.direction]}) {
      ++traffic->count;
      add_capped(traffic->bytes, bytes);
      add_capped(traffic->unsure_ns, unsure_ns);
    }
  }

  void add(const Run& row) {
    if (row.device == DeviceId::none) return;
    const size_t device = index_of(row.device);
    const uint32_t lane = lane_of(device, row.cu);
    UnitUse& use = unit_of(lane);
    if (row.cu == CuId::none)
      use.kernel = use.runs == 0 || use.kernel == row.kernel ? row.kernel : TextId::none;
    if (row.kind == RunKind::continuous) {
      const bool counted = known(row.iterations) && finished(row) &&
                           (use.continuous_runs == 0 || known(use.continuous_iterations));
      use.continuous_iterations = counted ? std::max<int64_t>(0, use.continuous_iterations) : kUnknown;
      if (counted) add_capped(use.continuous_iterations, row.iterations);
      ++use.continuous_runs;
      const Ns kept_ns = note(Doing::restarting, row);
      if (finished(row)) add_capped(use.continuous_ns, kept_ns);
      return;
    }
    if (row.status == Status::unfinished) ++use.unfinished_runs;
    if (!admit(row, device)) return;
    if (known(row.sim_start_ns) && known(row.sim_end_ns)) {
      use.sim_busy_ns = std::max<Ns>(use.sim_busy_ns, 0);
      const Interval simulated = {row.sim_start_ns, row.sim_end_ns};
      // Windows are on the simulator's clock only where there is no other.
      for (const Interval piece : known(row.start_ns) ? std::vector{simulated} : selection_.clip(simulated))
        add_capped(use.sim_busy_ns,
                   capped(static_cast<double>(piece.end_ns) - static_cast<double>(piece.start_ns)));
    }
    const bool unseen = end_unseen(row);
    ++(unseen ? use.unseen_runs : use.runs);
    if (!finished(row)) return;
    const Ns kept_ns = keep(activity_.runs, row, lane, unseen ? Doing::unseen_run : Doing::run);
    lengths_[lane].add(row.end_ns - row.start_ns, row.end_error_ns);
    if (unseen) return;
    if (row.kind == RunKind::spacing) ++use.spacing_runs;
    add_capped(ranks_[index_of(row.process)].run_ns, kept_ns);
  }

  void add(const Call& row) {
    if (row.function == FunctionId::none || !known(row.start_ns)) return;
    const CallRole role = catalog_.functions[row.function].role;
    const size_t process = index_of(row.process);
    if (!known(row.end_ns) || row.end_ns < row.start_ns) {
      if (row.status != Status::unfinished) return;
      if (measures_.pending.size() < kMostPending) measures_.pending.push_back(row.id);
      // A program that ends well may leave a thread waiting for more.
      if (row.process != ProcessId::none && catalog_.processes[row.process].exit_status == 0) return;
      for (const Doing doing : {Doing::wait, Doing::unfinished})
        note(doing, {row.start_ns, kUnknown}, row.id, process);
      return;
    }
    // A loop that only polls is cut into bursts whenever its thread loses the processor.
    const bool spins = role == CallRole::poll && row.count > 1;
    if (spins && spinning_.site == row.site && spinning_.process == row.process &&
        number(spinning_.id) + 1 == number(row.id))
      note(Doing::wait, {spinning_.end_ns, row.start_ns}, spinning_.id, process);
    if (spins) spinning_ = row;
    if (role == CallRole::other && is_profilers_call(catalog_.text(catalog_.functions[row.function].name))) {
      note(Doing::profiler, {row.start_ns, row.end_ns}, row.id, process);
      return;
    }
    const std::optional<Doing> doing = doing_of(role);
    const Ns length_ns =
        doing ? note(*doing, {row.start_ns, row.end_ns}, row.id, process) : row.end_ns - row.start_ns;
    CallTotal& total = measures_.calls[static_cast<size_t>(role)];
    add_capped(total.count, row.count);
    add_capped(total.total_ns, length_ns);
    if (role != CallRole::mpi) return;
    ranks_[process].process = row.process;
    add_capped(ranks_[process].mpi_ns, length_ns);
  }

  void conclude() {
    for (const auto& [key, lane] : unit_lanes_) {
      if (unit_of(lane).unseen_runs == 0) unit_of(lane).median_ns = lengths_[lane].median_ns();
    }
    for (const auto& [key, lane] : bank_lanes_) {
      const ActivityLane& where = activity_.lanes[lane];
      measures_.devices[where.device].banks[where.row].median_ns = lengths_[lane].median_ns();
    }
    for (size_t index = 0; index < measures_.devices.size(); ++index) {
      DeviceMeasures& device = measures_.devices[index];
      for (size_t at = 0; at < device.directions.size(); ++at) {
        device.directions[at].median_ns = median(extras_[index].direction_lengths[at].values());
      }
      if (!catalog_.devices[device.overlap.device].is_timed()) continue;
      for (const Direction direction : {Direction::h2d, Direction::d2h}) {
        const auto fit = extras_[index].fitters[static_cast<size_t>(direction)].fit(direction);
        if (fit) device.fits.push_back(*fit);
      }
    }
    for (const std::set<size_t>& devices : activity_.devices_of_process) {
      for (const size_t device : devices) ++measures_.devices[device].processes;
    }
    std::copy_if(ranks_.begin(), ranks_.end(), std::back_inserter(measures_.ranks),
                 [](const RankUse& rank) { return rank.process != ProcessId::none; });
  }

  const TraceReader& trace_;
  const Catalog& catalog_;
  const Selection& selection_;
  Measures& measures_;
  Activity activity_;
  std::vector<size_t> device_index_;
  std::vector<DeviceExtra> extras_;
  std::vector<RankUse> ranks_;
  Call spinning_;
  std::deque<Lengths> lengths_;  // by lane
  std::map<std::pair<size_t, CuId>, uint32_t> unit_lanes_;
  std::map<std::tuple<size_t, TransferKind, Direction, TextId>, uint32_t> bank_lanes_;
};

}  // namespace

Activity read_activity(const TraceReader& trace, const Selection& selection, const IntervalSet& unrecorded,
                       Measures& measures) {
  return ActivityReader(trace, selection, measures).read(unrecorded);
}

}  // namespace xferprof
