#include "core/analysis/advice/figures.h"

#include "core/analysis/statistics.h"
#include "core/store/overlap_reasons.h"

namespace xferprof {
namespace {

class FigureList {
 public:
  // With `why_untimed`, no time means anything.
  explicit FigureList(Obstacle why_untimed) : why_untimed_(std::move(why_untimed)) {}

  void add(const std::string& name, FigureUnit unit, std::optional<double> value,
           const Remark& why_none = {}) {
    const bool timed = unit != FigureUnit::bytes && unit != FigureUnit::count;
    if (timed && why_untimed_) return list.push_back({name, unit, std::nullopt, *why_untimed_});
    list.push_back({name, unit, value, why_none});
  }
  void time(const std::string& name, Ns ns, const Remark& why_none = {}) {
    add(name, FigureUnit::ns, known(ns) ? std::optional<double>(ns) : std::nullopt, why_none);
  }
  void count(const std::string& name, int64_t count) {
    add(name, FigureUnit::count, static_cast<double>(count));
  }

  std::vector<Figure> list;

 private:
  Obstacle why_untimed_;
};

Obstacle why_untimed(bool emulated, Ns span_ns) {
  return emulated ? Remark{"none.emulated"} : span_ns <= 0 ? Remark{"none.nothing_finished"} : Obstacle();
}

int64_t runs_of(const UnitUse& unit) {
  return unit.runs + unit.unseen_runs + std::max(unit.continuous_runs, unit.continuous_iterations);
}

std::optional<double> value_if(bool known, double value) {
  return known ? std::optional(value) : std::nullopt;
}

}  // namespace

Work work_of(const Summary& summary) {
  Work work;
  for (const DeviceMeasures& device : summary.measures.devices) {
    add_capped(work.troubles, device.unfinished + device.failed);
    for (const UnitUse& unit : device.units) add_capped(work.all_runs, runs_of(unit));
    for (const Traffic& traffic : device.directions) {
      add_capped(work.transfers, traffic.count);
      if (traffic.direction != Direction::d2d)
        add_capped(traffic.direction == Direction::h2d ? work.up_bytes : work.down_bytes, traffic.bytes);
    }
  }
  return work;
}

// A rewrite may regroup the work, which keeps the bytes and changes the counts of runs and transfers alike;
// or it may drop needless transfers of one direction, which keeps the runs. Another size or count changes
// more.
bool is_same_work(const Work& a, const Work& b) {
  const bool same_up = a.up_bytes == b.up_bytes;
  const bool same_down = a.down_bytes == b.down_bytes;
  if (a.all_runs != b.all_runs) {
    return same_up && same_down && a.transfers != b.transfers && std::min(a.all_runs, b.all_runs) > 0 &&
           (a.all_runs < b.all_runs) == (a.transfers < b.transfers);
  }
  return (same_up && same_down) ||
         (a.all_runs > 0 && ((same_up && a.up_bytes > 0) || (same_down && a.down_bytes > 0)));
}

bool has_measured_span(const Summary& summary) {
  const auto is_unmeasured = [](const DeviceMeasures& d) {
    return !known(d.overlap.compute_ns) && d.link_ns + d.stream_ns + d.cache_ns == 0 && d.processes > 0;
  };
  return !summary.emulated() && summary.measures.span.total_ns() > 0 &&
         !summary.measures.any_device(is_unmeasured);
}

std::vector<Figure> figures_of(const Summary& summary) {
  const TimeSplit& recording = summary.measures.recording;
  FigureList figures(why_untimed(summary.emulated(), summary.measures.span.total_ns()));
  figures.time("recording_ns", recording.total_ns());
  figures.time("setup_ns", recording.setup_ns);
  figures.time("host_ns", recording.host_ns);
  figures.time("waiting_ns", recording.waiting_ns);
  const PhaseSummary* main = summary.main_loop();
  figures.add("period_ns", FigureUnit::item_ns,
              main != nullptr && main->loop ? std::optional<double>(main->loop->period_ns) : std::nullopt,
              {"none.no_loop"});
  const std::optional<Tail> tail = main != nullptr && main->loop ? main->loop->tail : std::nullopt;
  for (const auto& [name, field] : {std::pair("p50_ns", &Tail::p50_ns), {"p99_ns", &Tail::p99_ns}})
    figures.add(name, FigureUnit::item_ns, tail ? std::optional<double>(*tail.*field) : std::nullopt,
                {"none.no_loop"});
  const Summary& searched = summary.projection ? *summary.projection : summary;
  const size_t findings = searched.advice.findings.size();
  figures.add("findings", FigureUnit::count,
              value_if(findings > 0 || searched.searched, static_cast<double>(findings)),
              {"none.not_searched"});
  return figures.list;
}

std::vector<Figure> figures_of(const Summary& summary, const DeviceMeasures& device) {
  const OverlapRow& row = device.overlap;
  FigureList figures(why_untimed(
      row.device != DeviceId::none && !summary.catalog.devices[row.device].is_timed(), row.span_ns));
  const Remark reason = {"none.reason", {{"reason", reason_text(device.reason)}}};
  const bool work_unseen = !known(row.compute_ns);
  // Unseen runs may have gone on after the last end that was seen.
  figures.time(
      "span_ns",
      work_unseen && device.link_ns + device.stream_ns + device.cache_ns == 0 ? kUnknown : row.span_ns,
      {"none.work_unseen"});
  figures.time("transfer_ns", row.transfer_ns, reason);
  figures.time("compute_ns", row.compute_ns, {"none.work_unseen"});
  figures.time("overlap_ns", row.overlap_ns, reason);
  figures.time("exposed_ns", row.exposed_ns, reason);
  figures.time("idle_ns", row.idle_ns, {"none.work_unseen"});
  figures.add("hidden_fraction", FigureUnit::fraction, row.hidden_fraction, reason);
  figures.add("hidden_fraction_min", FigureUnit::fraction, row.hidden_fraction_min, reason);
  figures.add("hidden_fraction_max", FigureUnit::fraction, row.hidden_fraction_max, reason);
  figures.add("overlap_efficiency", FigureUnit::fraction, row.overlap_efficiency, reason);
  int64_t runs = 0;
  bool counted = true;
  int used = 0;
  double shares = 0;
  for (const UnitUse& unit : device.units) {
    add_capped(runs, runs_of(unit));
    counted = counted && (unit.continuous_runs == 0 || known(unit.continuous_iterations));
    if (!unit.observed() || unit.runs == 0) continue;
    ++used;
    shares += ratio(unit.busy_ns, row.span_ns - device.unrecorded_ns);
  }
  figures.add("utilisation", FigureUnit::fraction, value_if(used > 0, shares / std::max(used, 1)),
              {"none.no_run_seen"});
  figures.add("runs", FigureUnit::count, value_if(counted, static_cast<double>(runs)), {"none.restarts"});
  int64_t transfers = 0;
  for (const Traffic& traffic : device.directions) add_capped(transfers, traffic.count);
  figures.count("transfers", transfers);
  for (const Direction direction : {Direction::h2d, Direction::d2h}) {
    int64_t bytes = 0;
    int64_t count = 0;
    double rate = 0;
    for (const Traffic& traffic : device.directions) {
      if (traffic.direction != direction) continue;
      add_capped(bytes, traffic.bytes);
      add_capped(count, traffic.count);
      if (traffic.kind == TransferKind::dma && !traffic.rate_is_a_bound()) rate = traffic.bytes_per_second();
    }
    const std::string name(name_of(direction));
    figures.add(name + "_bytes", FigureUnit::bytes,
                value_if(bytes > 0 || count == 0, static_cast<double>(bytes)), {"none.no_sizes"});
    figures.add(name + "_rate", FigureUnit::rate, value_if(rate > 0, rate), {"none.no_rate"});
  }
  figures.count("unfinished", device.unfinished);
  figures.count("failed", device.failed);
  return figures.list;
}

std::vector<const DeviceMeasures*> used_devices(const Summary& summary) {
  std::vector<const DeviceMeasures*> used;
  for (const DeviceMeasures& device : summary.measures.devices) {
    const auto restarts = [](const UnitUse& unit) { return unit.continuous_runs > 0; };
    if (device.processes > 0 || std::any_of(device.units.begin(), device.units.end(), restarts))
      used.push_back(&device);
  }
  return used;
}

std::vector<Figure> details_of(const Summary& summary, const DeviceMeasures& device) {
  FigureList figures(
      why_untimed(!summary.catalog.devices[device.overlap.device].is_timed(), device.overlap.span_ns));
  for (unsigned cause = 0; cause < kIdleCauses; ++cause) {
    figures.time("idle_" + std::string(name_of(static_cast<IdleCause>(cause))) + "_ns",
                 known(device.overlap.compute_ns) ? device.idle[cause].total_ns : kUnknown);
  }
  std::map<std::string, const UnitUse*> busiest;
  for (const UnitUse& unit : device.units) {
    if (unit.runs == 0 || !unit.observed()) continue;
    const UnitUse*& chosen = busiest[summary.catalog.text(unit.kernel)];
    if (chosen == nullptr || unit.runs > chosen->runs) chosen = &unit;
  }
  for (const auto& [kernel, unit] : busiest)
    figures.add(kernel + (kernel.empty() ? "" : " ") + "median_ns", FigureUnit::item_ns, unit->median_ns);
  return figures.list;
}

const Doubt* doubt_against_gates(const Trust& trust) {
  if (trust.fault() != nullptr) return trust.fault();
  const Doubt* projected = trust.find(DoubtKind::projected);
  return projected != nullptr && projected->misfit ? projected : trust.find(DoubtKind::predicted);
}

Obstacle why_incomparable(const Summary& a, const Summary& b) {
  for (const auto& [name, summary] : {std::pair("B", &b), {"A", &a}}) {
    if (summary->trust.fault() != nullptr) return Remark{"diff.not_whole", {{"side", name}}};
    if (!has_measured_span(*summary)) return Remark{"diff.no_span", {{"side", name}}};
  }
  const Work in_a = work_of(a);
  const Work in_b = work_of(b);
  if (in_a.troubles != in_b.troubles)
    return Remark{"diff.troubles", {{"side", in_a.troubles > in_b.troubles ? "A" : "B"}}};
  // A prediction does the work of its trace, however it groups it.
  const bool one_run =
      (a.trust.find(DoubtKind::predicted) != nullptr || b.trust.find(DoubtKind::predicted) != nullptr) &&
      !a.catalog.info_text("epoch").empty() && a.catalog.info_text("epoch") == b.catalog.info_text("epoch") &&
      a.selection.whole() && b.selection.whole();
  if (one_run || is_same_work(in_a, in_b)) return {};
  return Remark{"diff.other_work", {{"a", in_a.described()}, {"b", in_b.described()}}};
}

}  // namespace xferprof
