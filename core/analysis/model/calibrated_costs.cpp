#include "core/analysis/model/calibrated_costs.h"

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// A device's times drift by this much from one process to the next, which one calibration does not show.
constexpr double kDrift = 0.05;
// An operation that takes less than this part of its calibrated time was not on the calibrated card.
constexpr double kImpossibleShare = 0.5;
// At 1 the two directions gain nothing from each other. A driver that copies for both can do worse.
constexpr double kWorstSlowdown = 2;

Cost drifting(double low, double likely, double high) {
  return {std::min(low, likely) * (1 - kDrift), likely, std::max(high, likely) * (1 + kDrift),
          Source::calibrated};
}

Cost cost_of(const Measurement& each) {
  return drifting(static_cast<double>(each.low_ns), static_cast<double>(each.median_ns),
                  static_cast<double>(each.high_ns));
}

std::optional<Cost> only_cost_of(const Calibration& calibration, Quantity quantity) {
  const std::vector<Measurement> found = calibration.of(quantity);
  return found.empty() ? std::nullopt : std::optional(cost_of(found.front()));
}

// Whether most transfers, or most runs that were alone, beat what was calibrated by far.
bool belies(const Catalog& catalog, const Calibration& calibration, const std::vector<const Graph*>& graphs) {
  const std::optional<Cost> dispatch_ns = calibrated_dispatch_ns(calibration);
  std::array<int64_t, 2> majorities{};  // of transfers, and of runs
  for (const Graph* graph : graphs) {
    for (const Task& task : graph->program.tasks) {
      if (!calibration.is_of(catalog, graph->operation(task).device)) continue;
      const auto length_ns = static_cast<double>(task.service_ns);
      if (task.crosses_link() && task.bytes > 0) {
        const double least_ns = calibration.transfer_ns(graph->transfers[task.row].direction, {}, task.bytes);
        majorities[0] += length_ns < kImpossibleShare * least_ns ? 1 : -1;
      } else if (dispatch_ns && task.pool != kNoIndex && !task.queued &&
                 holds_dispatch(graph->runs[task.row]) == (calibration.api == Api::xrt)) {
        majorities[1] += length_ns < kImpossibleShare * dispatch_ns->low ? 1 : -1;
      }
    }
  }
  return majorities[0] > 0 || majorities[1] > 0;
}

}  // namespace

// The line through the smallest size and the largest.
Platform::Link calibrated_link(const Calibration& calibration, Direction direction, HostMemory memory) {
  const std::vector<Measurement> sizes = calibration.sizes_of(direction, memory);
  const Cost small_ns = cost_of(sizes.front());
  const Cost large_ns = cost_of(sizes.back());
  const auto small_bytes = static_cast<double>(sizes.front().bytes);
  const auto large_bytes = static_cast<double>(sizes.back().bytes);
  const double rate = large_bytes > small_bytes && large_ns.likely > small_ns.likely
                          ? (large_bytes - small_bytes) / (large_ns.likely - small_ns.likely)
                          : large_bytes / large_ns.likely;
  const auto latency_ns = [&](End end) { return std::max(0.0, small_ns.at(end) - small_bytes / rate); };
  return {{latency_ns(End::low), latency_ns(End::likely), latency_ns(End::high), Source::calibrated},
          {rate * large_ns.likely / large_ns.high, rate, rate * large_ns.likely / large_ns.low,
           Source::calibrated}};
}

std::optional<Cost> calibrated_dispatch_ns(const Calibration& calibration) {
  return only_cost_of(calibration, Quantity::dispatch);
}

std::optional<Cost> calibrated_queued_share(const Calibration& calibration) {
  const std::optional<Cost> alone_ns = calibrated_dispatch_ns(calibration);
  const std::optional<Cost> queued_ns = only_cost_of(calibration, Quantity::queued_dispatch);
  if (!alone_ns || !queued_ns || alone_ns->likely <= 0) return std::nullopt;
  const auto share = [&](End end) { return std::min(1.0, queued_ns->at(end) / alone_ns->likely); };
  return Cost{share(End::low), share(End::likely), share(End::high), Source::calibrated};
}

std::optional<Cost> calibrated_wake_ns(const Calibration& calibration) {
  return only_cost_of(calibration, Quantity::wake);
}

// Both are slowed until the shorter has ended, so together they outlast the longer by that one's loss.
std::optional<Cost> calibrated_link_slowdown(const Calibration& calibration, HostMemory memory) {
  const std::vector<Measurement> sizes = calibration.of(Quantity::both_ways, memory);
  if (sizes.empty()) return std::nullopt;
  const auto [shorter_ns, longer_ns] =
      std::minmax({calibration.transfer_ns(Direction::h2d, memory, sizes.back().bytes),
                   calibration.transfer_ns(Direction::d2h, memory, sizes.back().bytes)});
  const Cost both_ns = cost_of(sizes.back());
  std::array<double, 3> slowdowns = {both_ns.low, both_ns.likely, both_ns.high};
  for (double& each : slowdowns) each = std::clamp((each - longer_ns) / shorter_ns, 0.0, kWorstSlowdown);
  return Cost{slowdowns[0], slowdowns[1], slowdowns[2], Source::calibrated};
}

void apply_calibration(const Catalog& catalog, const std::vector<const Graph*>& graphs, Platform& platform) {
  platform.calibration = calibration_in(catalog);
  if (!platform.calibration) return;
  const Calibration& calibration = *platform.calibration;
  platform.belies_calibration = belies(catalog, calibration, graphs);
  for (const Device& device : catalog.devices) {
    if (!calibration.is_of(catalog, device.id)) continue;
    for (const Direction direction : {Direction::h2d, Direction::d2h}) {
      platform.links[{device.id, direction}] = calibrated_link(calibration, direction);
      platform.pageable_links[{device.id, direction}] =
          calibrated_link(calibration, direction, HostMemory::pageable);
    }
  }
  for (const Graph* graph : graphs) {
    for (const Task& task : graph->program.tasks) {
      if (!calibration.is_of(catalog, graph->operation(task).device)) return;
    }
  }
  const auto take = [](const std::optional<Cost>& measured, Cost& cost) { cost = measured.value_or(cost); };
  take(calibrated_link_slowdown(calibration), platform.link_slowdown);
  take(calibrated_wake_ns(calibration), platform.wake_ns);
  take(calibrated_dispatch_ns(calibration), platform.dispatch_ns);
  if (calibration.api == Api::opencl) {
    take(calibrated_dispatch_ns(calibration), platform.timed_dispatch_ns);
    platform.run_after_transfer_ns = only_cost_of(calibration, Quantity::run_after_transfer);
    platform.transfer_after_run_ns = only_cost_of(calibration, Quantity::transfer_after_run);
    platform.pageable_slowdown = calibrated_link_slowdown(calibration, HostMemory::pageable);
  } else {
    take(calibrated_queued_share(calibration), platform.queued_dispatch_share);
  }
}

}  // namespace xferprof
