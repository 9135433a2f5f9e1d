#include "core/waveform/waveform.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/common/error.h"
#include "core/import/sources.h"

namespace xferprof {

bool Waveform::shows_runs_of(CuId cu) const {
  return std::any_of(units.begin(), units.end(),
                     [&](const UnitSignals& unit) { return unit.cu == cu && unit.shows_runs(); });
}

Waveform read_waveform(const std::string& path, Catalog& catalog) {
  VcdReader vcd(path, "Reading " + source_name(path));
  Waveform waveform{path};
  waveform.units = find_unit_signals(vcd, catalog);
  waveform.timescale = vcd.timescale();
  SignalValues values;
  std::deque<UnitMonitor> monitors;
  for (const UnitSignals& unit : waveform.units)
    monitors.emplace_back(unit, vcd.timescale(), values, catalog);

  Ticks now = 0;
  const auto end_instant = [&] {
    for (UnitMonitor& monitor : monitors) {
      monitor.sample(now);
      if (monitor.has_lost_cycles())
        vcd.fail_here("ap_clk stands still within a run, so a part of the waveform is missing");
    }
    values.settle();
    now = vcd.now();
  };
  bool dumping = true;
  while (const VcdChange* change = vcd.next_change()) {
    if (change->kind == VcdChange::Kind::value) {
      values.change(change->code, change->text);
    } else if (change->kind == VcdChange::Kind::time) {
      end_instant();
    } else if (change->text == "$dumpoff") {
      dumping = false;
    } else if (change->text == "$dumpon" && !std::exchange(dumping, true) &&
               std::any_of(monitors.begin(), monitors.end(), std::mem_fn(&UnitMonitor::is_running))) {
      vcd.fail_here("dumping was off ($dumpoff) for a part of a run, whose cycles and bursts are lost");
    }
  }
  end_instant();

  waveform.end_ns = vcd.timescale().to_ns(now);
  for (UnitMonitor& monitor : monitors) monitor.finish(waveform.runs, waveform.outside_runs);
  std::stable_sort(
      waveform.runs.begin(), waveform.runs.end(),
      [](const WaveformRun& a, const WaveformRun& b) { return a.time.start_ns < b.time.start_ns; });
  return waveform;
}

}  // namespace xferprof
