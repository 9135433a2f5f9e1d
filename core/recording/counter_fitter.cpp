#include "core/recording/counter_fitter.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/journal/files.h"

namespace xferprof {
namespace {

// The first line is ready before a host has loaded its runtime. Later ones rest on longer stretches.
constexpr Ns kFirstStepNs = 500'000;
constexpr Ns kLongestStepNs = 50'000'000;
// A line outlasts the next step, which may be twice the last and come late.
constexpr int kStepsCovered = 4;

bool kernel_trusts_counter() {
  return journal::kHasCounter &&
         journal::read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
             "tsc\n";
}

// The counter between two readings of the clock. Nothing if each attempt was interrupted.
std::optional<CounterReading> read_counter_and_clock() {
  constexpr int kAttempts = 8;
  Ns narrowest_ns = 500;
  std::optional<CounterReading> best;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Ns before_ns = journal::read_clock_ns(CLOCK_MONOTONIC);
    const uint64_t ticks = journal::read_counter();
    const Ns width_ns = journal::read_clock_ns(CLOCK_MONOTONIC) - before_ns;
    if (width_ns >= narrowest_ns) continue;
    narrowest_ns = width_ns;
    best = {ticks, before_ns + width_ns / 2};
  }
  return best;
}

}  // namespace

journal::CounterLine next_counter_line(const journal::CounterLine& present, CounterReading earlier,
                                       CounterReading later) {
  const Ns step_ns = later.time_ns - earlier.time_ns;
  if (later.ticks <= earlier.ticks || step_ns <= 0) return {};
  const double ns_per_tick = static_cast<double>(step_ns) / static_cast<double>(later.ticks - earlier.ticks);
  // Over a suspension the counter may run on while the clock stands. NTP changes a rate by a tenth at most.
  constexpr double kMostChange = 0.25;
  const double present_ns_per_tick =
      std::ldexp(static_cast<double>(present.ns_per_tick), -journal::CounterLine::kFractionBits);
  if (present.ns_per_tick != 0 && std::abs(ns_per_tick / present_ns_per_tick - 1) > kMostChange) return {};

  const Ns valid_ns = kStepsCovered * std::min(step_ns, kLongestStepNs);
  const double valid_ticks = static_cast<double>(valid_ns) / ns_per_tick;
  const Ns ahead_ns =
      present.covers(later.ticks) ? std::max<Ns>(0, present.time_ns(later.ticks) - later.time_ns) : 0;
  if (ahead_ns >= valid_ns) return {};
  const double slope = static_cast<double>(valid_ns - ahead_ns) / valid_ticks;
  return {later.ticks, static_cast<uint64_t>(valid_ticks), later.time_ns + ahead_ns,
          static_cast<uint64_t>(std::ldexp(slope, journal::CounterLine::kFractionBits))};
}

CounterFitter::CounterFitter(journal::CounterFit& fit) {
  if (!kernel_trusts_counter()) return;
  thread_.start([this, &fit] {
    journal::CounterLine line;
    std::optional<CounterReading> earlier = read_counter_and_clock();
    for (Ns step_ns = kFirstStepNs; thread_.sleep(step_ns); step_ns = std::min(2 * step_ns, kLongestStepNs)) {
      const std::optional<CounterReading> later = read_counter_and_clock();
      if (!later) continue;
      if (earlier) fit.publish(line = next_counter_line(line, *earlier, *later));
      earlier = later;
    }
  });
}

}  // namespace xferprof
