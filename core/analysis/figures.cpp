#include "core/analysis/figures.h"

#include "core/analysis/statistics.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

class FigureList {
 public:
  // While `why_untimed` is not empty, no time means anything.
  explicit FigureList(std::string why_untimed) : why_untimed_(std::move(why_untimed)) {}

  void add(const std::string& name, FigureUnit unit, std::optional<double> value,
           const std::string& why_none = "") {
    const bool timed = unit != FigureUnit::bytes && unit != FigureUnit::count;
    if (timed && !why_untimed_.empty()) return list.push_back({name, unit, std::nullopt, why_untimed_});
    list.push_back({name, unit, value, value ? "" : why_none});
  }
  void time(const std::string& name, Ns ns) { add(name, FigureUnit::ns, static_cast<double>(ns)); }
  void count(const std::string& name, int64_t count) {
    add(name, FigureUnit::count, static_cast<double>(count));
  }

  std::vector<Figure> list;

 private:
  std::string why_untimed_;
};

constexpr const char* kEmulatedTimes = "in emulation the wall clock does not measure hardware";

std::optional<double> value_if(bool known, double value) {
  return known ? std::optional(value) : std::nullopt;
}

}  // namespace

std::vector<Figure> figures_of(const Summary& summary) {
  const TimeSplit& recording = summary.measures.recording;
  const bool empty = summary.measures.span.total_ns() == 0;
  FigureList figures(emulated(summary) ? kEmulatedTimes : empty ? "no transfer or run finished" : "");
  figures.time("recording_ns", recording.total_ns());
  figures.time("setup_ns", recording.setup_ns);
  figures.time("host_ns", recording.host_ns);
  figures.add("period_ns", FigureUnit::ns,
              summary.loop ? std::optional<double>(summary.loop->period_ns) : std::nullopt,
              "the host has no loop");
  const size_t findings = (summary.projection ? summary.projection->findings : summary.findings).size();
  const bool searched = summary.projection || !(empty || emulated(summary));
  figures.add("findings", FigureUnit::count, value_if(searched, static_cast<double>(findings)),
              "the trace has no times to search for findings");
  return figures.list;
}

std::vector<Figure> figures_of(const Summary& summary, const DeviceMeasures& device) {
  const OverlapRow& row = device.overlap;
  const bool hardware =
      row.device == DeviceId::none || summary.catalog.devices[row.device].mode == DeviceMode::hw;
  FigureList figures(!hardware ? kEmulatedTimes : row.span_ns <= 0 ? "no transfer or run finished" : "");
  figures.time("span_ns", row.span_ns);
  figures.time("transfer_ns", row.transfer_ns);
  figures.time("compute_ns", row.compute_ns);
  figures.time("overlap_ns", row.overlap_ns);
  figures.time("exposed_ns", row.exposed_ns);
  figures.time("idle_ns", row.idle_ns);
  figures.add("hidden_fraction", FigureUnit::fraction, row.hidden_fraction, device.reason);
  figures.add("hidden_fraction_min", FigureUnit::fraction, row.hidden_fraction_min, device.reason);
  figures.add("hidden_fraction_max", FigureUnit::fraction, row.hidden_fraction_max, device.reason);
  figures.add("overlap_efficiency", FigureUnit::fraction, row.overlap_efficiency, device.reason);
  int64_t runs = 0;
  int used = 0;
  double shares = 0;
  for (const UnitUse& unit : device.units) {
    add_capped(runs, unit.runs + unit.unseen_runs);
    if (!unit.observed() || unit.runs == 0) continue;
    ++used;
    shares += ratio(unit.busy_ns, row.span_ns);
  }
  figures.add("utilisation", FigureUnit::fraction, value_if(used > 0, shares / std::max(used, 1)),
              "no run was seen to end");
  figures.count("runs", runs);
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
      if (traffic.kind == TransferKind::dma) rate = traffic.bytes_per_second();
    }
    const std::string name(name_of(direction));
    figures.add(name + "_bytes", FigureUnit::bytes,
                value_if(bytes > 0 || count == 0, static_cast<double>(bytes)), "the trace has no sizes");
    figures.add(name + "_rate", FigureUnit::rate, value_if(rate > 0, rate),
                "no transfer of a known size crossed a link that way");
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

std::string figure_text(FigureUnit unit, std::optional<double> value) {
  if (!value) return "-";
  switch (unit) {
    case FigureUnit::ns:
      return format_duration(*value);
    case FigureUnit::bytes:
      return format_bytes(*value);
    case FigureUnit::rate:
      return format_rate(*value);
    case FigureUnit::fraction:
      return format_percent(*value);
    default:
      return format_count(capped(*value));
  }
}

}  // namespace xferprof
