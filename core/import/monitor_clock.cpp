#include "core/import/monitor_clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/common/units.h"

namespace xferprof {
namespace {

// XRT lines the two clocks up to about this.
constexpr double kClockSlackNs = 100'000;
// Runs that end together on several CUs may be paired the wrong way round.
constexpr double kMispairedShare = 0.05;
// A wrong frequency is off by more than this, and a crystal's drift by far less.
constexpr double kWrongRate = 0.02;
// Where the times would also fit as they are, so many ends must follow another rate so much more closely.
constexpr size_t kFewestEndsForARate = 8;
constexpr double kMuchCloser = 0.1;
// No kernel's clock is set so far from what XRT takes it for.
constexpr double kMostRateFactor = 16;

double value_at(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The offsets that put the runs within the host's. The least exceeds the most if there is none.
struct OffsetRange {
  OffsetRange(const std::vector<TwiceSeenRun>& runs, double rate, double ignored_share) {
    std::vector<double> leasts_ns;
    std::vector<double> mosts_ns;
    for (const TwiceSeenRun& run : runs) {
      leasts_ns.push_back(gap_ns(run.by_host.start_ns, run.by_monitor.start_ns, rate));
      mosts_ns.push_back(gap_ns(run.by_host.end_ns, run.by_monitor.end_ns, rate));
    }
    least_ns = value_at(leasts_ns, 1 - ignored_share);
    most_ns = value_at(mosts_ns, ignored_share);
  }
  static double gap_ns(Ns host_ns, Ns monitor_ns, double rate) {
    return static_cast<double>(host_ns) - rate * static_cast<double>(monitor_ns);
  }
  bool exists() const { return least_ns <= most_ns + kClockSlackNs; }

  double least_ns;
  double most_ns;
};

// The median slope between ends that lie half of the runs apart; 1 if there are no two.
double rate_of_ends(const std::vector<TwiceSeenRun>& runs) {
  std::vector<double> slopes;
  const size_t apart = (runs.size() + 1) / 2;
  for (size_t at = 0; at + apart < runs.size(); ++at) {
    const Ns monitor_ns = runs[at + apart].by_monitor.end_ns - runs[at].by_monitor.end_ns;
    const Ns host_ns = runs[at + apart].by_host.end_ns - runs[at].by_host.end_ns;
    if (monitor_ns > 0) slopes.push_back(static_cast<double>(host_ns) / static_cast<double>(monitor_ns));
  }
  const double rate = slopes.empty() ? 1 : value_at(slopes, 0.5);
  return rate > 1 / kMostRateFactor && rate < kMostRateFactor ? rate : 1;
}

// How much the host's delay in seeing an end varies.
double scatter_ns(const std::vector<TwiceSeenRun>& runs, double rate) {
  std::vector<double> delays_ns;
  delays_ns.reserve(runs.size());
  for (const TwiceSeenRun& run : runs)
    delays_ns.push_back(OffsetRange::gap_ns(run.by_host.end_ns, run.by_monitor.end_ns, rate));
  return value_at(delays_ns, 0.75) - value_at(delays_ns, 0.25);
}

}  // namespace

bool MonitorClock::has_wrong_rate() const { return std::abs(rate - 1) > kWrongRate; }

Ns MonitorClock::on_host(Ns monitor_ns) const {
  return known(monitor_ns) ? std::llround(rate * static_cast<double>(monitor_ns)) + offset_ns : kUnknown;
}

std::optional<MonitorClock> fit_monitor_clock(std::vector<TwiceSeenRun> runs) {
  if (runs.empty()) return MonitorClock{};
  std::sort(runs.begin(), runs.end(),
            [](const auto& a, const auto& b) { return a.by_monitor.end_ns < b.by_monitor.end_ns; });
  std::vector<TwiceSeenRun> prompt;
  std::copy_if(runs.begin(), runs.end(), std::back_inserter(prompt),
               [](const TwiceSeenRun& run) { return run.end_is_prompt; });
  const double fitted = rate_of_ends(prompt);
  const OffsetRange unscaled(runs, 1, kMispairedShare);
  // Behind a deep queue, runs fit within the host's however short they are.
  const bool evident = prompt.size() >= kFewestEndsForARate && std::abs(fitted - 1) > kWrongRate &&
                       scatter_ns(prompt, fitted) < kMuchCloser * scatter_ns(prompt, 1);
  const bool rescales =
      (evident || !unscaled.exists()) && OffsetRange(runs, fitted, kMispairedShare).exists();
  if (!rescales && !unscaled.exists()) return std::nullopt;
  if (!rescales && unscaled.least_ns <= kClockSlackNs && unscaled.most_ns >= -kClockSlackNs)
    return MonitorClock{};
  const double rate = rescales ? fitted : 1;
  OffsetRange range(runs, rate, 0);
  if (range.least_ns > range.most_ns) range = OffsetRange(runs, rate, kMispairedShare);
  return MonitorClock{rate, std::llround((range.least_ns + range.most_ns) / 2),
                      std::llround(std::abs(range.most_ns - range.least_ns) / 2)};
}

std::string describe_correction(const MonitorClock& clock) {
  const std::string error = format_duration(static_cast<double>(clock.error_ns));
  if (clock.has_wrong_rate()) {
    return fmt::format(
        "XRT took the monitors' clock for {:.3g} times as fast as it is. Their times were scaled by that, "
        "and "
        "placed on the host's clock to within {}",
        clock.rate, error);
  }
  if (clock.rate != 1)
    return fmt::format("The monitors' clock drifts. It was fitted to the host's, to within {}", error);
  return fmt::format("The monitors' clock is {} {} the host's. Their times were moved, to within {}",
                     format_duration(static_cast<double>(std::abs(clock.offset_ns))),
                     clock.offset_ns > 0 ? "behind" : "ahead of", error);
}

}  // namespace xferprof
