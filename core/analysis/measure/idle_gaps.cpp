#include "core/analysis/measure/idle_gaps.h"

namespace xferprof {
namespace {

// The few instructions between two calls are not worth a row: they count with what follows them.
constexpr Ns kSliverNs = 2'000;
// With more runs on other CUs than this in one gap, they are its cause. Otherwise each idle CU would repeat
// the whole story of the busy ones, and rows would grow with CUs times operations.
constexpr size_t kRunsElsewhere = 2;
constexpr size_t kMostSitesOfACause = 16;

}  // namespace

IdleGaps::IdleGaps(const Activity& activity, const CallSites& sites, size_t device, DeviceMeasures& measures,
                   const IdleGapSink& sink)
    : activity_(activity),
      sites_(sites),
      device_(device),
      measures_(measures),
      sink_(sink),
      units_(measures.units.size()) {
  for (const Busy& run : activity.runs) {
    const ActivityLane& lane = activity.lanes[run.lane];
    if (lane.device != device || run.doing() != Doing::run) continue;
    units_[lane.row].runs.push_back(static_cast<uint32_t>(runs_.size()));
    runs_.push_back(&run);
  }
  for (size_t row = 0; row < units_.size(); ++row) {
    if (measures.units[row].observed()) observed_.push_back(row);
    open_gap(units_[row]);
  }
}

const Busy* IdleGaps::next_run(const Unit& unit) const {
  return unit.next < unit.runs.size() ? runs_[unit.runs[unit.next]] : nullptr;
}

void IdleGaps::open_gap(Unit& unit) const {
  const size_t last = unit.next < unit.runs.size() ? unit.runs[unit.next] : runs_.size();
  const auto first = std::partition_point(
      runs_.begin() + static_cast<ptrdiff_t>(started_), runs_.begin() + static_cast<ptrdiff_t>(last),
      [&](const Busy* run) { return run->start_ns < unit.busy_until_ns; });
  const bool many = last - static_cast<size_t>(first - runs_.begin()) > kRunsElsewhere;
  unit.elsewhere = many ? Interval{(*first)->start_ns, runs_[last - 1]->start_ns} : Interval{};
}

void IdleGaps::start(const Busy& run) {
  Unit& unit = units_[activity_.lanes[run.lane].row];
  ++started_;
  ++unit.next;
  unit.busy_until_ns = std::max(unit.busy_until_ns, run.end_ns);
  open_gap(unit);
}

IdleGap IdleGaps::explain(const Stretch& stretch, const Busy* next_run) const {
  const auto gap = [&](IdleCause cause, const Busy* by) {
    return IdleGap{
        {}, {}, by != nullptr ? by->call : EventId::none, cause, stretch.time.start_ns, stretch.time.end_ns};
  };
  const auto under_way = [&](Doing doing) {
    return (stretch.mask & mask_of(doing)) != 0 ? stretch.holders[static_cast<size_t>(doing)] : nullptr;
  };
  const auto asked = [&](const Busy* operation) {
    return operation != nullptr && !operation->is_call() &&
           activity_.lanes[operation->lane].device == device_ &&
           operation->asked_ns() <= stretch.time.start_ns;
  };
  for (const Doing doing : {Doing::upload, Doing::download, Doing::copy, Doing::cache, Doing::stream}) {
    if (const Busy* transfer = under_way(doing)) {
      const Direction direction = measures_.banks[activity_.lanes[transfer->lane].row].direction;
      return gap(direction == Direction::d2h ? IdleCause::output : IdleCause::input, transfer);
    }
  }
  const Busy* wait = under_way(Doing::wait);
  const Busy* other = under_way(Doing::run);
  if (other != nullptr && (wait != nullptr || asked(next_run))) return gap(IdleCause::kernel, other);
  if (under_way(Doing::unrecorded) != nullptr) return gap(IdleCause::unrecorded, nullptr);
  if (wait != nullptr && under_way(Doing::unfinished) != nullptr) return gap(IdleCause::stuck, wait);
  if (const Busy* call = under_way(Doing::profiler)) return gap(IdleCause::profiler, call);
  if (asked(stretch.next)) return gap(IdleCause::launch, stretch.next);
  if (const Busy* call = under_way(Doing::setup)) return gap(IdleCause::setup, call);
  if (const Busy* call = under_way(Doing::mpi)) return gap(IdleCause::mpi, call);
  if (const Busy* call = under_way(Doing::registers)) return gap(IdleCause::launch, call);
  if (const Busy* call = under_way(Doing::host_copy)) return gap(IdleCause::host, call);
  if (const Busy* elsewhere = under_way(Doing::elsewhere);
      elsewhere != nullptr && (wait != nullptr || elsewhere->doing() < Doing::run))
    return gap(IdleCause::kernel, elsewhere);
  if (wait != nullptr) return gap(IdleCause::late_wait, wait);
  const bool before_wait =
      other == nullptr && stretch.next != nullptr && stretch.next->doing() == Doing::wait;
  return gap(before_wait ? IdleCause::late_wait : IdleCause::host, stretch.next);
}

// The host may ask for the next operation in the middle of a stretch: from then on it is not the cause.
void IdleGaps::explain_into(IdleGap& open, UnitUse* use, const Stretch& stretch, const Busy* next_run) {
  Stretch rest = stretch;
  std::array<Ns, 2> cuts_ns = {stretch.next != nullptr ? stretch.next->asked_ns() : kUnknown,
                               next_run != nullptr ? next_run->asked_ns() : kUnknown};
  if (cuts_ns[1] < cuts_ns[0]) std::swap(cuts_ns[0], cuts_ns[1]);
  for (const Ns cut_ns : cuts_ns) {
    if (cut_ns <= rest.time.start_ns || cut_ns >= stretch.time.end_ns) continue;
    rest.time.end_ns = cut_ns;
    append(open, use, explain(rest, next_run));
    rest.time = {cut_ns, stretch.time.end_ns};
  }
  append(open, use, explain(rest, next_run));
}

void IdleGaps::add(const Stretch& stretch) {
  if (observed_.empty()) return;
  if ((stretch.mask & mask_of(Doing::run)) == 0) explain_into(all_idle_, nullptr, stretch, nullptr);
  for (const size_t row : observed_) {
    Unit& unit = units_[row];
    if (unit.busy_until_ns >= stretch.time.end_ns) continue;
    UnitUse* use = &measures_.units[row];
    Stretch idle = stretch;
    idle.time.start_ns = std::max(idle.time.start_ns, unit.busy_until_ns);
    if (idle.time.start_ns < unit.elsewhere.start_ns || idle.time.start_ns >= unit.elsewhere.end_ns) {
      explain_into(unit.open, use, idle, next_run(unit));
    } else if (unit.open.cause == IdleCause::kernel && unit.open.end_ns == idle.time.start_ns) {
      unit.open.end_ns = idle.time.end_ns;
    } else {
      append(unit.open, use,
             {{}, {}, runs_[started_ - 1]->call, IdleCause::kernel, idle.time.start_ns, idle.time.end_ns});
    }
  }
}

void IdleGaps::append(IdleGap& open, UnitUse* use, IdleGap piece) {
  if (open.end_ns == piece.start_ns && open.end_ns > open.start_ns) {
    const bool between_calls = open.cause == IdleCause::host || open.cause == IdleCause::late_wait ||
                               open.cause == IdleCause::launch;
    const bool sliver = between_calls && open.end_ns - open.start_ns < kSliverNs;
    if (sliver || (open.cause == piece.cause && open.call == piece.call)) {
      piece.start_ns = open.start_ns;
      open = piece;
      return;
    }
  }
  close(open, use);
  open = piece;
}

void IdleGaps::close(IdleGap& gap, UnitUse* use) {
  const Interval time = {gap.start_ns, gap.end_ns};
  if (time.length_ns() <= 0) return;
  const auto cause = static_cast<size_t>(gap.cause);
  if (use == nullptr) {
    measures_.idle[cause].total_ns += time.length_ns();
    IdleSite& site = by_site_[cause][sites_[gap.call]];
    site.total_ns += time.length_ns();
    if (time.length_ns() > site.longest.length_ns()) site = {site.total_ns, time, gap.call};
    return;
  }
  use->idle_ns[cause] += time.length_ns();
  gap.device = measures_.overlap.device;
  gap.cu = use->cu;
  if (sink_) sink_(gap);
}

void IdleGaps::finish() {
  close(all_idle_, nullptr);
  for (const size_t row : observed_) close(units_[row].open, &measures_.units[row]);
  for (size_t cause = 0; cause < kIdleCauses; ++cause) {
    std::vector<IdleSite>& sites = measures_.idle[cause].sites;
    for (const auto& [id, site] : by_site_[cause]) sites.push_back(site);
    std::stable_sort(sites.begin(), sites.end(),
                     [](const IdleSite& a, const IdleSite& b) { return a.total_ns > b.total_ns; });
    sites.resize(std::min(sites.size(), kMostSitesOfACause));
  }
}

}  // namespace xferprof
