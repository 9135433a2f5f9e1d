#include "core/ingest/overhead.h"

#include "core/journal/clock.h"

namespace xferprof::ingest {
namespace {

// Timing a hook would double its cost, so these were measured once, and are scaled to this processor.
// `scripts/bench` compares the outcome with the truth.
constexpr double kCyclesPerRecord = 35;
// Following one to its end takes locks, and our thread makes the runtime's own locks dearer.
constexpr double kCyclesPerRunOrCommand = 450;
constexpr double kCyclesPerPythonLine = 600;
// The kernel notes two switches, and stops and starts the sampling timer.
constexpr double kCyclesPerSleep = 8000;

// The fastest of a few attempts, since one may be interrupted.
template <class Step>
double time_of_step_ns(Step step) {
  constexpr int kAttempts = 5;
  constexpr int kSteps = 500;
  Ns fastest_ns = INT64_MAX;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Ns start_ns = journal::read_clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < kSteps; ++i) step();
    fastest_ns = std::min(fastest_ns, journal::read_clock_ns(CLOCK_MONOTONIC) - start_ns);
  }
  return static_cast<double>(fastest_ns) / kSteps;
}

double cycle_ns() {
  // Each needs the one before, and takes one cycle on any processor.
  constexpr int kOperations = 16;
  uintptr_t value = 1;
  return time_of_step_ns([&] {
#pragma GCC unroll kOperations
           for (int i = 0; i < kOperations; ++i) {
             value += value;
             asm volatile("" : "+r"(value));
           }
         }) /
         kOperations;
}

double clock_read_ns(const journal::Session& session) {
  journal::CounterLine line;
  session.counter_fit.read(line);
  if (line.valid_ticks != 0) return time_of_step_ns(journal::read_counter);
  return time_of_step_ns([] { journal::read_clock_ns(CLOCK_MONOTONIC); });
}

Ns hooks_ns(const journal::Session& session, const Overhead& overhead) {
  const double cycles = kCyclesPerRecord * static_cast<double>(overhead.records) +
                        kCyclesPerRunOrCommand * static_cast<double>(overhead.runs_and_commands) +
                        kCyclesPerSleep * static_cast<double>(overhead.sleeps) +
                        kCyclesPerPythonLine * static_cast<double>(overhead.python_calls);
  return static_cast<Ns>(cycles * cycle_ns() +
                         2 * static_cast<double>(overhead.calls) * clock_read_ns(session)) +
         std::max<Ns>(0, amount_of(session.logging_ns));
}

// Nothing unless it is known for every device.
std::optional<Ns> drivers_ns(const Catalog& catalog, const Overhead& overhead,
                             const DriverCostSource& source) {
  Ns total_ns = overhead.collecting_ns;
  for (const auto& [device, commands] : overhead.timed_by_driver) {
    if (commands.with_profiling_added == 0 && commands.with_event_added == 0) continue;
    const std::optional<DriverCosts> costs =
        source ? source(catalog.text(catalog.devices[device].name), commands.all) : std::nullopt;
    if (!costs) return std::nullopt;
    total_ns +=
        commands.with_profiling_added * costs->profiling_ns + commands.with_event_added * costs->event_ns;
  }
  return total_ns;
}

}  // namespace

void describe_overhead(Context& context, const Overhead& overhead, int64_t operations,
                       const DriverCostSource& driver_costs) {
  const Ns in_hooks_ns = hooks_ns(context.session, overhead);
  const Ns first_uses_ns = std::max<Ns>(0, amount_of(context.session.first_uses_ns));
  const std::optional<Ns> in_drivers_ns = drivers_ns(context.catalog, overhead, driver_costs);
  auto& info = context.catalog.info;
  info["overhead_ns"] = std::to_string(in_hooks_ns + first_uses_ns + overhead.hashing_ns +
                                       in_drivers_ns.value_or(overhead.collecting_ns));
  info["call_overhead_ns"] = std::to_string(in_hooks_ns / std::max<int64_t>(overhead.calls, 1));
  info["first_use_overhead_ns"] = std::to_string(first_uses_ns);
  info["collection_overhead_ns"] = std::to_string(overhead.collecting_ns / std::max<int64_t>(operations, 1));
  if (in_drivers_ns)
    info["operation_overhead_ns"] = std::to_string(*in_drivers_ns / std::max<int64_t>(operations, 1));
}

}  // namespace xferprof::ingest
