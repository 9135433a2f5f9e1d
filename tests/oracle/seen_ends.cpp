#include "tests/oracle/seen_ends.h"

#include <algorithm>

namespace oracle {
namespace {

// As in core/capture: how the watcher spaces its looks.
constexpr int64_t kShortestStepNs = 50'000;
constexpr int64_t kStepsInAnAge = 40;

}  // namespace

Looks::Looks(const Outcome& outcome) {
  for (const Happening& call : outcome.calls)
    if (call.step->verb == Verb::upload || call.step->verb == Verb::download)
      hosts_looks_ns_.insert(hosts_looks_ns_.end(), {call.call.start_ns, call.call.end_ns});
  std::sort(hosts_looks_ns_.begin(), hosts_looks_ns_.end());
}

Sighting Looks::end_of(const Happening& run) const {
  const int64_t submit_ns = run.call.start_ns;
  const Times& wait = run.wait->call;
  // The watcher leaves a run to a waiter that wakes promptly, so nothing shows how long waking takes.
  if (wait.start_ns <= run.told_ns) return {wait.start_ns, wait.end_ns, true};

  // The same times for all runs, so that those of one CU are not seen out of order.
  int64_t step_ns = kShortestStepNs;
  while (2 * step_ns * kStepsInAnAge < run.told_ns - run.operation.start_ns) step_ns *= 2;
  const int64_t polled_ns = run.told_ns / step_ns * step_ns;
  Sighting sighting{std::max(submit_ns, polled_ns), std::min(polled_ns + step_ns, wait.end_ns)};
  const auto after = std::lower_bound(hosts_looks_ns_.begin(), hosts_looks_ns_.end(), run.told_ns);
  if (after != hosts_looks_ns_.end()) sighting.seen_ns = std::min(sighting.seen_ns, *after);
  if (after != hosts_looks_ns_.begin()) sighting.last_busy_ns = std::max(sighting.last_busy_ns, after[-1]);
  return sighting;
}

}  // namespace oracle
