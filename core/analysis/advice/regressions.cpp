#include "core/analysis/advice/regressions.h"

#include "core/analysis/advice/policy.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Of the things that a figure is made of, the one that grew most.
class LargestGrowth {
 public:
  void consider(int64_t growth, const Remark& remark) {
    if (growth <= growth_) return;
    growth_ = growth;
    found_ = {remark};
  }
  const Remarks& found() const { return found_; }

 private:
  int64_t growth_ = 0;
  Remarks found_;
};

struct KernelTotals {
  int64_t runs = 0;
  Ns median_ns = 0;  // the mean of its CUs' medians, times `runs`
  Ns simulated_ns = 0;
};

std::map<std::string, KernelTotals> kernels_of(const Summary& summary, const DeviceMeasures& device) {
  std::map<std::string, KernelTotals> kernels;
  for (const UnitUse& unit : device.units) {
    KernelTotals& totals = kernels[summary.catalog.text(unit.kernel)];
    add_capped(totals.simulated_ns, unit.sim_busy_ns);
    if (!unit.observed()) continue;
    add_capped(totals.runs, unit.runs);
    add_capped(totals.median_ns, scaled(unit.median_ns, static_cast<double>(unit.runs)));
  }
  return kernels;
}

std::map<std::string, Traffic> banks_of(const Summary& summary, const DeviceMeasures& device,
                                        Direction direction) {
  std::map<std::string, Traffic> banks;
  for (const Traffic& traffic : device.banks) {
    if (traffic.direction != direction) continue;
    Traffic& bank = banks[summary.catalog.text(traffic.bank)];
    add_capped(bank.bytes, traffic.bytes);
    add_capped(bank.busy_ns, traffic.busy_ns);
  }
  return banks;
}

std::optional<double> value_named(const std::vector<Figure>& figures, const std::string& name) {
  const auto found =
      std::find_if(figures.begin(), figures.end(), [&](const Figure& each) { return each.name == name; });
  return found == figures.end() ? std::nullopt : found->value;
}

class Gate {
 public:
  Gate(const Summary& summary, const Summary& baseline, double allowed, std::vector<HeldFigure>& held)
      : now_(summary), before_(baseline), allowed_(allowed), held_(held) {}

  void hold_all() {
    if (!now_.emulated()) hold_totals();
    const std::vector<const DeviceMeasures*> devices = used_devices(now_);
    const std::vector<const DeviceMeasures*> baseline_devices = used_devices(before_);
    // The parts of two devices are not those of one.
    for (size_t at = 0; devices.size() == baseline_devices.size() && at < devices.size(); ++at) {
      device_ = devices.size() > 1 ? devices[at]->overlap.device : DeviceId::none;
      hold_kernels(*devices[at], *baseline_devices[at]);
      hold_link(*devices[at], *baseline_devices[at]);
      hold_device_times(*devices[at], *baseline_devices[at]);
    }
  }

 private:
  static double span_ns(const Summary& summary) {
    return static_cast<double>(summary.measures.span.recorded_ns());
  }

  // A part of the span has the time that it takes now; a total, or what is no time, has none.
  void hold(const std::string& name, FigureUnit unit, std::optional<double> value,
            std::optional<double> baseline, const Remarks& where = {}, std::optional<double> part_ns = {}) {
    if (!value || !baseline || (*value == 0 && *baseline == 0)) return;
    // A rate is judged by the time that a byte takes.
    const auto [cost, baseline_cost] =
        unit == FigureUnit::rate ? std::pair(1 / *value, 1 / *baseline) : std::pair(*value, *baseline);
    Standing standing = cost > baseline_cost * (1 + allowed_) ? Standing::regressed : Standing::within;
    if (standing == Standing::regressed && part_ns) {
      const double lost_ns = *part_ns * (1 - baseline_cost / cost);
      if (span_ns(now_) * (1 + allowed_) < span_ns(before_)) standing = Standing::outweighed;
      if (lost_ns <= Policy::kRegressionOfAPart * allowed_ * span_ns(before_))
        standing = Standing::negligible;
    }
    held_.push_back({name, unit, device_, is_projection(now_.catalog), *baseline, *value, standing,
                     standing == Standing::regressed ? where : Remarks()});
  }

  static Remarks part_that_grew(const TimeSplit& now, const TimeSplit& before) {
    LargestGrowth part;
    for (const auto& [code, field] : {std::pair("compute", &TimeSplit::compute_ns),
                                      {"transfers", &TimeSplit::exposed_transfer_ns},
                                      {"streams", &TimeSplit::stream_ns},
                                      {"cache", &TimeSplit::cache_ns},
                                      {"unseen", &TimeSplit::unseen_ns},
                                      {"setup", &TimeSplit::setup_ns},
                                      {"mpi", &TimeSplit::mpi_ns},
                                      {"waiting", &TimeSplit::waiting_ns},
                                      {"host", &TimeSplit::host_ns}}) {
      const Ns growth_ns = now.*field - before.*field;
      part.consider(
          growth_ns,
          {"grew.part", {{"part", Remarks{{std::string("part.") + code}}}, {"growth_ns", growth_ns}}});
    }
    return part.found();
  }

  // Phases have no names by which to pair them, so both traces must have as many.
  Remarks phase_that_grew() const {
    const auto working = [](const Summary& summary) {
      std::vector<const PhaseSummary*> phases;
      for (const PhaseSummary& each : summary.phases) {
        if (each.phase.kind == PhaseKind::work) phases.push_back(&each);
      }
      return phases;
    };
    const std::vector<const PhaseSummary*> now = working(now_);
    const std::vector<const PhaseSummary*> before = working(before_);
    LargestGrowth phase;
    for (size_t at = 0; now.size() == before.size() && now.size() > 1 && at < now.size(); ++at) {
      const Ns growth_ns = now[at]->length_ns - before[at]->length_ns;
      phase.consider(growth_ns,
                     {"grew.phase",
                      {{"phase", now[at]->index + 1}, {"place", now[at]->place}, {"growth_ns", growth_ns}}});
    }
    return phase.found();
  }

  void hold_totals() {
    Remarks where = part_that_grew(now_.measures.span, before_.measures.span);
    for (const Remark& phase : phase_that_grew()) where.push_back(phase);
    hold("span_ns", FigureUnit::ns, span_ns(now_), span_ns(before_), where);
    // A projection has no set-up.
    if (!is_projection(now_.catalog)) {
      const TimeSplit& now = now_.measures.recording;
      const TimeSplit& before = before_.measures.recording;
      hold("recording_ns", FigureUnit::ns, now.recorded_ns(), before.recorded_ns(),
           part_that_grew(now, before));
    }
    const PhaseSummary* phase = now_.main_loop();
    const PhaseSummary* baseline_phase = before_.main_loop();
    if (phase == nullptr || baseline_phase == nullptr || !phase->loop || !baseline_phase->loop ||
        phase->loop->iterations != baseline_phase->loop->iterations)
      return;
    hold("period_ns", FigureUnit::item_ns, phase->loop->period_ns, baseline_phase->loop->period_ns,
         {{"grew.loop", {{"phase", phase->index + 1}, {"place", phase->place}}}}, phase->length_ns);
  }

  void hold_kernels(const DeviceMeasures& device, const DeviceMeasures& baseline) {
    std::map<std::string, KernelTotals> before = kernels_of(before_, baseline);
    Ns simulated_ns = 0;
    LargestGrowth kernel;
    for (const auto& [name, now] : kernels_of(now_, device)) {
      const KernelTotals& was = before[name];
      const std::string prefix = name.empty() ? "" : name + " ";
      const Ns growth_ns = now.simulated_ns - was.simulated_ns;
      add_capped(simulated_ns, now.simulated_ns);
      kernel.consider(growth_ns, {"grew.kernel", {{"kernel", name}, {"growth_ns", growth_ns}}});
      if (now_.emulated() && was.simulated_ns > 0)
        hold(prefix + "simulated_ns", FigureUnit::ns, now.simulated_ns, was.simulated_ns);
      // Fewer runs that do the same work are longer.
      if (now_.emulated() || is_projection(now_.catalog) || now.runs != was.runs || now.runs == 0) continue;
      hold(prefix + "median_ns", FigureUnit::item_ns, ratio(now.median_ns, now.runs),
           ratio(was.median_ns, was.runs), {}, now.median_ns);
    }
    Ns baseline_ns = 0;
    for (const auto& [name, was] : before) add_capped(baseline_ns, was.simulated_ns);
    if (now_.emulated()) hold("simulated_ns", FigureUnit::ns, simulated_ns, baseline_ns, kernel.found());
  }

  void hold_link(const DeviceMeasures& device, const DeviceMeasures& baseline) {
    // Its bytes are the emulation's, and its link is assumed.
    if (is_projection(now_.catalog)) return;
    const std::vector<Figure> now = figures_of(now_, device);
    const std::vector<Figure> before = figures_of(before_, baseline);
    for (const Direction direction : {Direction::h2d, Direction::d2h}) {
      std::map<std::string, Traffic> were = banks_of(before_, baseline, direction);
      LargestGrowth by_bytes;
      LargestGrowth by_time;
      Ns busy_ns = 0;
      for (const auto& [name, bank] : banks_of(now_, device, direction)) {
        add_capped(busy_ns, bank.busy_ns);
        if (name.empty()) continue;
        const int64_t bytes = bank.bytes - were[name].bytes;
        const Ns growth_ns = bank.busy_ns - were[name].busy_ns;
        by_bytes.consider(bytes, {"grew.bank_bytes", {{"bank", name}, {"growth_bytes", bytes}}});
        by_time.consider(growth_ns, {"grew.bank_time", {{"bank", name}, {"growth_ns", growth_ns}}});
      }
      const std::string bytes = std::string(name_of(direction)) + "_bytes";
      const std::string rate = std::string(name_of(direction)) + "_rate";
      hold(bytes, FigureUnit::bytes, value_named(now, bytes), value_named(before, bytes), by_bytes.found());
      hold(rate, FigureUnit::rate, value_named(now, rate), value_named(before, rate), by_time.found(),
           busy_ns);
    }
  }

  // Of the causes for which no CU ran, a transfer or any other.
  Remarks idle_that_grew(const DeviceMeasures& device, const DeviceMeasures& baseline,
                         bool by_transfers) const {
    LargestGrowth idle;
    for (size_t at = 0; at < kIdleCauses; ++at) {
      const auto cause = static_cast<IdleCause>(at);
      const auto largest = now_.idle_places.find({device.overlap.device, cause});
      if (largest == now_.idle_places.end() ||
          by_transfers != (cause == IdleCause::input || cause == IdleCause::output))
        continue;
      const Ns growth_ns = device.idle[at].total_ns - baseline.idle[at].total_ns;
      idle.consider(growth_ns, {"grew.idle",
                                {{"cause", Remarks{{"waiting_for." + std::string(name_of(cause))}}},
                                 {"growth_ns", growth_ns},
                                 {"place", largest->second.place}}});
    }
    return idle.found();
  }

  void hold_device_times(const DeviceMeasures& device, const DeviceMeasures& baseline) {
    const std::vector<Figure> now = figures_of(now_, device);
    const std::vector<Figure> before = figures_of(before_, baseline);
    for (const auto& [name, where] : {std::pair("compute_ns", Remarks()),
                                      {"transfer_ns", {}},
                                      {"exposed_ns", idle_that_grew(device, baseline, true)},
                                      {"idle_ns", idle_that_grew(device, baseline, false)}})
      hold(name, FigureUnit::ns, value_named(now, name), value_named(before, name), where,
           value_named(now, name));
  }

  const Summary& now_;
  const Summary& before_;
  double allowed_;
  std::vector<HeldFigure>& held_;
  DeviceId device_{};
};

std::string_view mode_of(const Summary& summary) {
  const std::vector<const DeviceMeasures*> devices = used_devices(summary);
  return name_of(devices.empty() ? DeviceMode::hw
                                 : summary.catalog.devices[devices.front()->overlap.device].mode);
}

Ns simulated_ns_of(const Summary& summary) {
  Ns total_ns = 0;
  for (const DeviceMeasures& device : summary.measures.devices) {
    for (const UnitUse& unit : device.units) add_capped(total_ns, std::max<Ns>(0, unit.sim_busy_ns));
  }
  return total_ns;
}

// The errors of sampled times may be enough to turn a pass into a failure, or the reverse.
Obstacle why_too_vague(const Summary& summary, const Summary& baseline, double allowed) {
  const Ns excess_ns = simulated_ns_of(summary) - scaled(simulated_ns_of(baseline), 1 + allowed);
  Ns error_ns = summary.simulated_error_ns;
  add_capped(error_ns, baseline.simulated_error_ns);
  // A run has two ends.
  add_capped(error_ns, error_ns);
  if (std::abs(excess_ns) >= error_ns) return {};
  return Remark{"baseline.sampled_times",
                {{"simulated_ns", simulated_ns_of(summary)},
                 {"baseline_ns", simulated_ns_of(baseline)},
                 {"error_ns", error_ns}}};
}

}  // namespace

Obstacle why_no_baseline(const Summary& summary, const Summary& baseline, double allowed) {
  for (const auto& [code, each] : {std::pair("side.trace", &summary), {"side.baseline", &baseline}}) {
    const NamedValue side("side", Remarks{{code}});
    if (const Doubt* doubt = doubt_against_gates(each->trust))
      return Remark{"baseline.doubt", {side, {"doubt", Remarks{doubt->remark}}}};
    if (work_of(*each).troubles > 0) return Remark{"baseline.troubles", {side}};
    if (!each->emulated() && !has_measured_span(*each)) return Remark{"baseline.no_span", {side}};
    if (!each->projection && (summary.projection || baseline.projection) &&
        is_hardware_emulation(each->catalog))
      return Remark{"baseline.no_projection", {side}};
  }
  if (mode_of(summary) != mode_of(baseline))
    return Remark{"baseline.other_mode", {{"mode", mode_of(summary)}, {"baseline", mode_of(baseline)}}};
  const Work now = work_of(summary);
  const Work before = work_of(baseline);
  // More bytes for the same runs are a regression, and not other work.
  const bool moves_more = now.all_runs == before.all_runs && now.up_bytes >= before.up_bytes &&
                          now.down_bytes >= before.down_bytes;
  if (moves_more || is_same_work(now, before)) return why_too_vague(summary, baseline, allowed);
  return Remark{"baseline.other_work", {{"work", now.described()}, {"baseline", before.described()}}};
}

std::vector<HeldFigure> hold_against(const Summary& summary, const Summary& baseline, double allowed) {
  std::vector<HeldFigure> held;
  Gate(summary, baseline, allowed, held).hold_all();
  if (summary.projection && baseline.projection)
    Gate(*summary.projection, *baseline.projection, allowed, held).hold_all();
  return held;
}

}  // namespace xferprof
