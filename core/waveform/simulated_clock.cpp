#include "core/waveform/simulated_clock.h"

#include <algorithm>
#include <set>

#include "core/common/error.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// A damaged trace's times must not overflow.
bool is_plausible(Ns simulated_ns) { return simulated_ns >= 0 && simulated_ns < Ns{1} << 56; }

// Each process has a simulator of its own, and each xclbin that is loaded starts it anew.
void require_one_simulation(const TraceReader& trace) {
  const Catalog& catalog = trace.catalog();
  std::set<std::pair<DeviceId, TextId>> designs;
  for (const ComputeUnit& unit : catalog.compute_units) {
    if (catalog.devices[unit.device].is_simulated()) designs.emplace(unit.device, unit.xclbin_uuid);
  }
  if (designs.empty()) {
    fail(
        "{} is not of hardware emulation, so no waveform is of the same run: record with "
        "XCL_EMULATION_MODE=hw_emu",
        trace.database().label());
  }
  if (designs.size() > 1) {
    fail(
        "{} holds {} simulations, one for each emulated device and xclbin, and a waveform is of one: record "
        "a "
        "program that loads one xclbin",
        trace.database().label(), designs.size());
  }
}

}  // namespace

SimulatedClock::SimulatedClock(const TraceReader& trace) {
  require_one_simulation(trace);
  const Catalog& catalog = trace.catalog();
  const auto add = [&](Ns wall_ns, Ns simulated_ns, Ns error_ns) {
    if (known(wall_ns) && is_plausible(simulated_ns) && is_plausible(error_ns))
      readings_.push_back({wall_ns, simulated_ns, simulated_ns - error_ns});
  };
  trace.for_each<Call>({}, Order::stored, [&](const Call& call) {
    if (catalog.text(catalog.functions[call.function].name) == kSimulatorClockCall)
      add(call.end_ns, call.result, 0);
  });
  // OpenCL transfers on threads of its own, whose readings are no calls.
  trace.for_each<Transfer>({}, Order::stored, [&](const Transfer& transfer) {
    add(transfer.start_ns, transfer.sim_start_ns, transfer.sim_error_ns);
    add(transfer.end_ns, transfer.sim_end_ns, transfer.sim_error_ns);
  });
  put_in_order();
}

void SimulatedClock::reached(const std::vector<std::pair<Ns, Ns>>& wall_and_simulated_ns) {
  std::vector<Reading> added;
  for (const auto& [wall_ns, simulated_ns] : wall_and_simulated_ns) {
    if (estimate_ns(wall_ns) < simulated_ns) added.push_back({wall_ns, simulated_ns, simulated_ns});
  }
  readings_.insert(readings_.end(), added.begin(), added.end());
  put_in_order();
}

void SimulatedClock::put_in_order() {
  std::stable_sort(readings_.begin(), readings_.end(),
                   [](const Reading& a, const Reading& b) { return a.wall_ns < b.wall_ns; });
  for (size_t at = 1; at < readings_.size(); ++at) {
    readings_[at].simulated_ns = std::max(readings_[at].simulated_ns, readings_[at - 1].simulated_ns);
    readings_[at].least_ns = std::max(readings_[at].least_ns, readings_[at - 1].least_ns);
  }
}

Interval SimulatedClock::readings() const {
  return readings_.empty() ? Interval{} : Interval{readings_.front().wall_ns, readings_.back().wall_ns};
}

std::vector<SimulatedClock::Reading>::const_iterator SimulatedClock::first_after(Ns wall_ns) const {
  return std::partition_point(readings_.begin(), readings_.end(),
                              [&](const Reading& each) { return each.wall_ns <= wall_ns; });
}

Ns SimulatedClock::estimate_ns(Ns wall_ns) const {
  if (readings_.empty()) return 0;
  const auto next = first_after(wall_ns);
  if (next == readings_.begin()) return next->simulated_ns;
  const Reading& last = next[-1];
  if (next == readings_.end()) return last.simulated_ns;
  const double part =
      static_cast<double>(wall_ns - last.wall_ns) / static_cast<double>(next->wall_ns - last.wall_ns);
  return last.simulated_ns +
         static_cast<Ns>(part * static_cast<double>(next->simulated_ns - last.simulated_ns));
}

Ns SimulatedClock::at_least_ns(Ns wall_ns) const {
  const auto next = first_after(wall_ns);
  return next == readings_.begin() ? 0 : next[-1].least_ns;
}

}  // namespace xferprof
