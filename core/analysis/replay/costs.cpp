#include "core/analysis/replay/costs.h"

#include <fmt/core.h>

#include "core/analysis/replay/projection.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr Ns kDefaultDispatchNs = 20'000;
constexpr Ns kLeastDispatchNs = 10'000;
constexpr Ns kMostDispatchNs = 100'000;
constexpr Ns kLongestJitterNs = 10'000'000;
// On any link that a card has, a transfer this small is nearly all latency.
constexpr int64_t kSmallTransferBytes = 16'384;

}  // namespace

FixedCosts::FixedCosts(const Graph& graph, const Measures& measures) : graph_(graph) {
  const LinkSpeed usual;
  std::vector<double> rates;
  for (const Task& task : graph.program.tasks) {
    const bool mostly_bytes = task.kind <= TaskKind::download && task.bytes > kSmallTransferBytes &&
                              task.service_ns > 4 * usual.latency_ns;
    if (mostly_bytes) rates.push_back(ratio(task.bytes, task.service_ns - usual.latency_ns));
  }
  rate_seen_ = !rates.empty();
  const double bytes_per_ns = rates.empty() ? usual.bytes_per_second / 1e9 : median(rates);
  std::vector<Ns> small_ns;
  std::map<TextId, std::vector<Ns>> runs_ns;
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::run && task.lane != kNoIndex)
      runs_ns[graph.runs[task.row].kernel].push_back(task.service_ns);
    if (task.kind <= TaskKind::download && task.bytes <= kSmallTransferBytes) {
      small_ns.push_back(
          std::max<Ns>(0, task.service_ns - capped(static_cast<double>(task.bytes) / bytes_per_ns)));
    }
  }
  const Link unfitted = {small_ns.empty() ? usual.latency_ns : median(small_ns), bytes_per_ns};
  transfer_assumption_ = fmt::format(
      "Each transfer has a latency of {}, {}.", format_duration(static_cast<double>(unfitted.latency_ns)),
      small_ns.empty() ? "a usual figure: the trace has no small transfer to show it"
                       : "the time of the small ones");
  for (const DeviceMeasures& device : measures.devices) {
    for (const Direction direction : {Direction::h2d, Direction::d2h, Direction::d2d}) {
      Link& link = links_[{device.overlap.device, direction}] = unfitted;
      for (const LinkFit& fit : device.fits) {
        if (&fit == &device.fits.front() || fit.direction == direction)
          link = {fit.latency_ns, fit.bytes_per_second / 1e9, true};
        transfer_assumption_ =
            "Each transfer has the latency that was fitted to the transfers of this trace.";
      }
    }
  }

  Ns shortest_ns = INT64_MAX;
  for (const auto& [kernel, lengths_ns] : runs_ns) {
    const ShortRuns runs = {quantile(lengths_ns, 0.1), median(lengths_ns)};
    shortest_ns = std::min(shortest_ns, runs.fastest_ns);
    if (runs.median_ns <= kMostDispatchNs) short_runs_[kernel] = runs;
  }
  const bool seen = shortest_ns <= 2 * kDefaultDispatchNs;
  dispatch_ns_ = seen ? shortest_ns : kDefaultDispatchNs;
  run_assumption_ = fmt::format(
      "{} of each run is its dispatch, {}.", format_duration(static_cast<double>(dispatch_ns_)),
      seen ? "as long as the shortest runs take" : "a usual figure: the trace has no short run to show it");
}

FixedCosts FixedCosts::guessing(Guess guess) const {
  FixedCosts costs = *this;
  costs.guess_ = guess;
  return costs;
}

Ns FixedCosts::of(const Task& task) const {
  return std::clamp<Ns>(task.kind == TaskKind::run ? of_run(task) : of_transfer(task), 0, task.service_ns);
}

Ns FixedCosts::of_run(const Task& task) const {
  const Ns dispatch_ns = guess_ == Guess::least  ? std::min(dispatch_ns_, kLeastDispatchNs)
                         : guess_ == Guess::most ? kMostDispatchNs
                                                 : dispatch_ns_;
  const auto like = short_runs_.find(graph_.runs[task.row].kernel);
  if (like == short_runs_.end() || task.service_ns > kLongestJitterNs) return dispatch_ns;
  // When a short run takes longer than its like, that is the dispatch's jitter and not more work.
  const Ns plain_ns = guess_ == Guess::least ? like->second.median_ns : like->second.fastest_ns;
  return dispatch_ns + std::max<Ns>(0, task.service_ns - plain_ns);
}

Ns FixedCosts::of_transfer(const Task& task) const {
  const Transfer& row = graph_.transfers[task.row];
  const auto found = links_.find({row.device, row.direction});
  if (task.kind == TaskKind::cache || found == links_.end()) return 0;
  const Link& link = found->second;
  const Guess guess = link.fitted ? Guess::likely : guess_;
  if (task.bytes > kSmallTransferBytes)
    return guess == Guess::least  ? link.latency_ns / 2
           : guess == Guess::most ? link.latency_ns * 2
                                  : link.latency_ns;
  // Whatever a small transfer takes beyond its bytes is latency, however much that varies.
  const double slowdown = guess == Guess::least && !rate_seen_ ? 10 : 1;
  return task.service_ns - capped(slowdown * static_cast<double>(task.bytes) / link.bytes_per_ns);
}

}  // namespace xferprof
