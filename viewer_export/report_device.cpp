#include "viewer_export/report_device.h"

#include <fmt/core.h>

#include <numeric>

#include "core/analysis/advice/figures.h"
#include "core/analysis/advice/policy.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "core/store/overlap_reasons.h"

namespace xferprof {
namespace {

// Beyond these, rows are grouped, so that the report stays one screen.
constexpr size_t kMostBankRows = 4;
constexpr size_t kMostUnitRows = 6;
constexpr size_t kMostFullDevices = 2;

std::string hidden_text(const OverlapRow& row) {
  if (row.hidden_fraction) return format_percent(*row.hidden_fraction);
  if (!row.hidden_fraction_min || !row.hidden_fraction_max) return "-";
  return format_percent(*row.hidden_fraction_min) + " to " + format_percent(*row.hidden_fraction_max);
}

class DeviceWriter {
 public:
  DeviceWriter(Page& page, const Summary& summary, const DeviceMeasures& device)
      : page_(page),
        summary_(summary),
        catalog_(summary.catalog),
        device_(device),
        row_(device.overlap),
        described_(catalog_.devices[row_.device]),
        timed_(described_.is_timed()) {}

  void write() {
    page_.heading(
        joined({fmt::format("Device {}: {}", number(row_.device),
                            described_.name != TextId::none ? catalog_.text(described_.name) : "unnamed"),
                catalog_.text(described_.pci_address), timed_ ? "" : std::string(name_of(described_.mode))},
               ", "));
    if (timed_ && row_.span_ns > 0) {
      write_sketch();
      write_overlap();
      write_idle();
    }
    write_loads();
    write_units();
    write_traffic();
  }

 private:
  void write_sketch() {
    const Sketch& sketch = device_.sketch;
    std::vector<std::string> lines;
    const auto strip = [&](const char* label, const std::array<double, Sketch::kCells>& cells) {
      std::string line;
      for (const double share : cells) line += share >= 0.5 ? '#' : share > 0.02 ? '.' : ' ';
      if (line.find_first_not_of(' ') != std::string::npos)
        lines.push_back(fmt::format("{:<9} |{}|", label, line));
    };
    strip("h2d", sketch.upload);
    strip("compute", sketch.compute);
    strip("d2h", sketch.download);
    if (lines.empty()) return;
    const bool whole = sketch.window.length_ns() == device_.span.length_ns();
    lines.push_back(fmt::format("{:<10} {} from {}{}", "", duration_text(sketch.window.length_ns()),
                                duration_text(sketch.window.start_ns),
                                whole ? ": the whole span" : ", in the middle of the span"));
    page_.drawing(lines);
  }

  void write_overlap() {
    if (row_.overlap_efficiency) {
      page_.item("Overlap",
                 fmt::format("{} of {} of transfers is hidden behind {} of compute; efficiency {}",
                             hidden_text(row_), duration_text(row_.transfer_ns),
                             duration_text(row_.compute_ns), format_percent(*row_.overlap_efficiency)));
    } else if (row_.hidden_fraction_min) {
      page_.item("Overlap", fmt::format("{} of {} of transfers is hidden: {}", hidden_text(row_),
                                        duration_text(row_.transfer_ns), reason_text(device_.reason)));
    } else {
      page_.item("Overlap", fmt::format("no figure ({})", reason_text(device_.reason)));
    }
    if (device_.stream_ns > 0) {
      page_.item("Streams",
                 fmt::format("data is in flight for {} ({} of the span)", duration_text(device_.stream_ns),
                             format_percent(ratio(device_.stream_ns, row_.span_ns))));
    }
  }

  void write_idle() {
    const TimeSplit& span = summary_.measures.span;
    const char* host = span.waiting_ns > span.host_ns / 10 ? "host work or waiting" : "host work";
    const char* words[kIdleCauses] = {"input",        "output",         "other cards", host,
                                      "late waits",   "launches",       "set-up",      "MPI",
                                      "not recorded", "failed or hung", "the profiler"};
    std::array<size_t, kIdleCauses> causes{};
    std::iota(causes.begin(), causes.end(), 0);
    std::stable_sort(causes.begin(), causes.end(),
                     [&](size_t a, size_t b) { return device_.idle[a].total_ns > device_.idle[b].total_ns; });
    Ns total_ns = 0;
    // What the CUs did during a pause is unknown.
    const auto unrecorded = static_cast<size_t>(IdleCause::unrecorded);
    for (const size_t cause : causes) total_ns += cause == unrecorded ? 0 : device_.idle[cause].total_ns;
    if (total_ns == 0 || device_.running_ns == 0) return;
    std::vector<std::string> parts;
    for (const size_t cause : causes) {
      const IdleShare& share = device_.idle[cause];
      if (cause == unrecorded || ratio(share.total_ns, total_ns) < 0.02) continue;
      const auto largest = summary_.idle_places.find({row_.device, static_cast<IdleCause>(cause)});
      std::string where = largest != summary_.idle_places.end() && ratio(share.total_ns, total_ns) >= 0.1
                              ? largest->second.place.where()
                              : "";
      if (!where.empty()) {
        const Ns own_ns = largest->second.time.total_ns;
        const bool before = static_cast<IdleCause>(cause) == IdleCause::host;
        const bool all = ratio(own_ns, share.total_ns) >= 0.95;
        where = " (" +
                joined({all ? "" : duration_text(own_ns),
                        before ? "before"
                        : all  ? ""
                               : "at",
                        where},
                       " ") +
                ")";
      }
      parts.push_back(fmt::format("{} {}{}", words[cause], duration_text(share.total_ns), where));
    }
    page_.item("CUs idle", fmt::format("{}: {}", duration_text(total_ns), joined(parts, ", ")));
  }

  void write_loads() {
    int64_t loads = 0;
    Ns total_ns = 0;
    for (const XclbinLoad& load : catalog_.xclbin_loads) {
      if (load.device != row_.device || !known(load.start_ns) || !known(load.end_ns)) continue;
      if (!summary_.selection.touches(load.start_ns, load.end_ns)) continue;
      ++loads;
      add_capped(total_ns, capped(static_cast<double>(load.end_ns) - static_cast<double>(load.start_ns)));
    }
    if (loads < 2 || !timed_) return;
    page_.item("xclbins",
               fmt::format("loaded {} times, which took {}", format_count(loads), duration_text(total_ns)));
  }

  std::string unit_remark(const UnitUse& unit) const {
    if (unit.free_running) return "free-running: not observed";
    if (unit.continuous_runs > 0) return "restarts itself: not measured";
    return joined({unit.unseen_runs > 0 ? format_count(unit.unseen_runs, "end") + " not seen" : "",
                   unit.unfinished_runs > 0 ? format_count(unit.unfinished_runs) + " unfinished" : "",
                   unit.linked ? "stream-linked: includes stalls" : "",
                   2 * unit.spacing_runs > unit.runs ? "back to back: spacing, not latency" : "",
                   unit.observed() && unit.runs == 0 ? "unused" : ""},
                  "; ");
  }

  // One CU, or several with their mean utilisation.
  Page::Row unit_row(const std::vector<const UnitUse*>& units) const {
    const std::string name = unit_name(units);
    UnitUse all = *units.front();
    size_t used = all.runs > 0 ? 1 : 0;
    for (size_t at = 1; at < units.size(); ++at) {
      const UnitUse& unit = *units[at];
      used += unit.runs > 0 ? 1 : 0;
      all.runs += unit.runs;
      all.spacing_runs += unit.spacing_runs;
      all.unseen_runs += unit.unseen_runs;
      all.unfinished_runs += unit.unfinished_runs;
      add_capped(all.busy_ns, unit.busy_ns);
      if (known(unit.sim_busy_ns))
        add_capped(all.sim_busy_ns = std::max<Ns>(all.sim_busy_ns, 0), unit.sim_busy_ns);
    }
    // The median of the CUs' medians, each weighing as much as it ran.
    std::vector<const UnitUse*> by_median = units;
    std::stable_sort(by_median.begin(), by_median.end(),
                     [](const UnitUse* a, const UnitUse* b) { return a->median_ns < b->median_ns; });
    int64_t counted = 0;
    for (auto unit = by_median.begin(); unit != by_median.end() && 2 * counted < all.runs;
         counted += (*unit++)->runs)
      all.median_ns = (*unit)->median_ns;
    const UnitUse& slowest = *by_median.back();
    const bool one_is_slow =
        used > 1 && slowest.cu != CuId::none && ratio(slowest.median_ns, all.median_ns) >= Policy::kSlowCu;
    const std::string runs =
        all.free_running ? "-" : format_count(all.runs + all.unseen_runs + all.continuous_runs);
    const std::string remark =
        joined({used > 0 && used < units.size() ? fmt::format("{} unused", units.size() - used) : "",
                one_is_slow ? catalog_.text(catalog_.compute_units[slowest.cu].name) + " takes " +
                                  duration_text(slowest.median_ns)
                            : "",
                unit_remark(all)},
               "; ");
    if (!timed_) return {name, runs, duration_text(all.sim_busy_ns), remark};
    if (!all.observed() || all.runs == 0) return {name, runs, "-", "-", "-", remark};
    const double utilisation =
        ratio(all.busy_ns, row_.span_ns - device_.unrecorded_ns) / static_cast<double>(units.size());
    return {
        name,  runs, duration_text(all.busy_ns), duration_text(all.median_ns), format_percent(utilisation),
        remark};
  }

  std::string unit_name(const std::vector<const UnitUse*>& units) const {
    const UnitUse& first = *units.front();
    const std::string& kernel = catalog_.text(first.kernel);
    if (first.cu == CuId::none) return kernel.empty() ? "all kernels" : kernel;
    const ComputeUnit& unit = catalog_.compute_units[first.cu];
    const bool other_xclbins = std::any_of(
        catalog_.compute_units.begin(), catalog_.compute_units.end(), [&](const ComputeUnit& other) {
          return other.device == unit.device && other.kernel == unit.kernel &&
                 other.xclbin_uuid != unit.xclbin_uuid;
        });
    return (units.size() > 1 ? fmt::format("{} ({} CUs)", kernel, units.size()) : catalog_.text(unit.name)) +
           (other_xclbins ? " of " + catalog_.text(unit.xclbin_uuid).substr(0, 8) : "");
  }

  void write_units() {
    std::map<std::pair<TextId, TextId>, std::vector<const UnitUse*>> kernels;  // by xclbin and name
    for (const UnitUse& unit : device_.units) {
      kernels[{unit.cu == CuId::none ? TextId::none : catalog_.compute_units[unit.cu].xclbin_uuid,
               unit.kernel}]
          .push_back(&unit);
    }
    std::vector<std::vector<const UnitUse*>> groups;
    std::vector<std::string> never_run;
    for (const auto& [key, units] : kernels) {
      if (std::all_of(units.begin(), units.end(),
                      [](const UnitUse* unit) { return unit->observed() && unit->runs == 0; })) {
        never_run.push_back(unit_name(units));
      } else {
        groups.push_back(units);
      }
    }
    size_t count = 0;
    for (const auto& units : groups) count += units.size();
    if (groups.size() > kMostUnitRows) {
      std::stable_sort(groups.begin(), groups.end(),
                       [](const auto& a, const auto& b) { return a[0]->busy_ns > b[0]->busy_ns; });
    }
    std::vector<Page::Row> rows = {timed_ ? Page::Row{"CU", "runs", "busy", "median", "of span"}
                                          : Page::Row{"CU", "runs", "simulated"}};
    for (size_t at = 0; at < std::min(groups.size(), kMostUnitRows); ++at) {
      if (count > kMostUnitRows) {
        rows.push_back(unit_row(groups[at]));
        continue;
      }
      for (const UnitUse* unit : groups[at]) rows.push_back(unit_row({unit}));
    }
    if (groups.size() > kMostUnitRows)
      rows.push_back({fmt::format("and {} more", groups.size() - kMostUnitRows)});
    page_.table(rows, timed_ ? "lrrrrl" : "lrrl");
    if (never_run.size() > kMostUnitRows)
      never_run = {format_count(static_cast<int64_t>(never_run.size()), "kernel")};
    if (!never_run.empty()) page_.item("Never run", joined(never_run, ", "));
  }

  Page::Row traffic_row(const std::string& name, const Traffic& traffic) const {
    Page::Row row = {name, format_count(traffic.count), traffic.bytes > 0 ? bytes_text(traffic.bytes) : "-"};
    if (!timed_) return row;
    const bool has_rate = traffic.kind != TransferKind::cache && traffic.bytes_per_second() > 0;
    row.insert(
        row.end(),
        {duration_text(traffic.busy_ns), duration_text(traffic.median_ns),
         has_rate ? (traffic.rate_is_a_bound() ? ">" : "") + format_rate(traffic.bytes_per_second()) : "-"});
    return row;
  }

  void write_traffic() {
    std::vector<Page::Row> rows = {{"Transfers", "count", "bytes"}};
    if (timed_) rows[0].insert(rows[0].end(), {"busy", "median", "rate"});
    std::vector<Traffic> directions = device_.directions;
    std::sort(directions.begin(), directions.end(), [](const Traffic& a, const Traffic& b) {
      return std::pair(a.kind, a.direction) < std::pair(b.kind, b.direction);
    });
    for (const Traffic& direction : directions) {
      std::vector<Traffic> banks;
      std::copy_if(device_.banks.begin(), device_.banks.end(), std::back_inserter(banks),
                   [&](const Traffic& bank) {
                     return bank.kind == direction.kind && bank.direction == direction.direction;
                   });
      const std::string label =
          joined({direction.kind == TransferKind::dma ? "" : std::string(name_of(direction.kind)),
                  std::string(name_of(direction.direction)),
                  banks.size() == 1 ? catalog_.text(banks[0].bank) : fmt::format("({} banks)", banks.size())},
                 " ");
      rows.push_back(traffic_row(label, direction));
      if (banks.size() < 2 || banks.size() > kMostBankRows) continue;
      for (const Traffic& bank : banks) {
        rows.push_back(
            traffic_row("  " + (bank.bank == TextId::none ? "unknown" : catalog_.text(bank.bank)), bank));
      }
    }
    page_.table(rows, timed_ ? "lrrrrr" : "lrr");
    for (const LinkFit& fit : device_.fits) {
      page_.item(fmt::format("{} fit", name_of(fit.direction)),
                 fit.latency_ns > 0
                     ? fmt::format("{} + size at {}: latency-bound below {}", duration_text(fit.latency_ns),
                                   format_rate(fit.bytes_per_second), format_bytes(fit.latency_bound_bytes()))
                     : format_rate(fit.bytes_per_second) + "; these transfers do not show a latency");
    }
  }

  Page& page_;
  const Summary& summary_;
  const Catalog& catalog_;
  const DeviceMeasures& device_;
  const OverlapRow& row_;
  const Device& described_;
  bool timed_;
};

}  // namespace

void write_devices(Page& page, const Summary& summary) {
  const std::vector<const DeviceMeasures*> used = used_devices(summary);
  if (used.size() <= kMostFullDevices) {
    for (const DeviceMeasures* device : used) DeviceWriter(page, summary, *device).write();
    return;
  }
  page.heading("Devices (--device ID shows one in full)");
  std::vector<Page::Row> rows = {{"id", "name", "host", "span", "transfer", "compute", "idle", "hidden"}};
  for (const DeviceMeasures* device : used) {
    const OverlapRow& row = device->overlap;
    const Device& described = summary.catalog.devices[row.device];
    const auto time = [&](Ns ns) { return duration_text(described.is_timed() ? ns : kUnknown); };
    rows.push_back({std::to_string(number(row.device)), summary.catalog.text(described.name),
                    summary.catalog.text(described.host), time(row.span_ns), time(row.transfer_ns),
                    time(row.compute_ns), time(row.idle_ns), hidden_text(row)});
  }
  page.table(rows, "rllrrrrr");
}

}  // namespace xferprof
