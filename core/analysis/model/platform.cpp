#include "core/analysis/model/platform.h"

#include <numeric>

#include "core/analysis/model/calibrated_costs.h"
#include "core/analysis/model/pageable.h"
#include "core/analysis/model/sharing.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// On any link that a card has, a transfer this small is nearly all latency.
constexpr int64_t kSmallTransferBytes = 16'384;
// Up to this size a real link is slower than its latency and its rate make it, which a calibration shows.
constexpr int64_t kBendingBytes = 262'144;
// A stall longer than this is no jitter of a dispatch.
constexpr Ns kLongestJitterNs = 10'000'000;
// The median of a size's jittery lengths is not known better than this, nor one direction's latency from the
// other's.
constexpr double kMedianError = 0.1;
constexpr double kDirectionsDiffer = 0.3;
// Of a kernel's runs, queued and not, before their difference says anything.
constexpr size_t kFewestToCompare = 8;

Cost spread_of(const std::vector<double>& values) {
  return {quantile(values, 0.1), median(values), quantile(values, 0.9), Source::fitted};
}

template <class Visit>
void for_each_task(const std::vector<const Graph*>& graphs, Visit visit) {
  for (const Graph* graph : graphs) {
    for (const Task& task : graph->program.tasks) visit(*graph, task);
  }
}

// The typical transfers of a direction's smallest and largest sizes.
struct Extremes {
  struct Point {
    double bytes;
    double ns;
  };
  Point small;
  Point large;
};

std::map<std::pair<DeviceId, Direction>, Extremes> extremes_of(const std::vector<const Graph*>& graphs,
                                                               double slowdown) {
  std::map<std::pair<DeviceId, Direction>, std::map<int, std::vector<std::pair<double, double>>>> by_size;
  for (const Graph* graph : graphs) {
    const std::vector<Ns> alone_ns = lengths_alone(*graph, slowdown, 0);
    for (size_t at = 0; at < alone_ns.size(); ++at) {
      const Task& task = graph->program.tasks[at];
      if (!task.crosses_link() || task.bytes <= 0 || alone_ns[at] <= 0) continue;
      const Transfer& row = graph->transfers[task.row];
      const auto bytes = static_cast<double>(task.bytes);
      by_size[{row.device, row.direction}][std::ilogb(bytes)].emplace_back(
          static_cast<double>(alone_ns[at]) / bytes, bytes);
    }
  }
  std::map<std::pair<DeviceId, Direction>, Extremes> extremes;
  for (const auto& [link, sizes] : by_size) {
    const auto typical = [](const std::vector<std::pair<double, double>>& samples) {
      const auto [ns_per_byte, bytes] = quantile(samples, 0.5);
      return Extremes::Point{bytes, ns_per_byte * bytes};
    };
    extremes[link] = {typical(sizes.begin()->second), typical(sizes.rbegin()->second)};
  }
  return extremes;
}

Cost within(Cost cost, double least, double most) {
  for (double* end : {&cost.low, &cost.likely, &cost.high})
    *end = std::clamp(*end, std::min(least, most), most);
  return cost;
}

// What is left of the smallest transfers without their bytes, at the rate that larger ones show or at any.
Cost latency_from(const Extremes& extremes) {
  const auto [small, large] = extremes;
  const auto left_ns = [small = small](double bytes_per_ns) { return small.ns - small.bytes / bytes_per_ns; };
  const Cost& usual_rate = usual::kBytesPerNs;
  Cost cost = {left_ns(std::max(usual_rate.low, large.bytes / large.ns)), left_ns(usual_rate.likely),
               left_ns(usual_rate.high), Source::fitted};
  if (large.bytes >= 4 * small.bytes && large.ns > 1.5 * small.ns) {
    const double latency_ns = left_ns((large.bytes - small.bytes) / (large.ns - small.ns));
    cost = {latency_ns - kMedianError * small.ns, latency_ns, latency_ns + kMedianError * small.ns,
            Source::fitted};
  }
  const bool shown = small.bytes <= kSmallTransferBytes ||
                     cost.high - cost.low < usual::kLatencyNs.high - usual::kLatencyNs.low;
  return within(shown ? cost : usual::kLatencyNs, 0, small.ns - small.bytes / usual_rate.high);
}

void fit_links(const std::vector<const Graph*>& graphs, Platform& platform) {
  const auto all = extremes_of(graphs, platform.link_slowdown.likely);
  for (const auto& [key, extremes] : all) {
    Cost latency_ns = latency_from(extremes);
    const auto opposite =
        all.find({key.first, key.second == Direction::h2d ? Direction::d2h : Direction::h2d});
    if (opposite != all.end()) {
      const Cost other = latency_from(opposite->second);
      const Cost lent = {other.low * (1 - kDirectionsDiffer), other.likely,
                         other.high * (1 + kDirectionsDiffer), other.source};
      if (other.source == Source::fitted && lent.high - lent.low < latency_ns.high - latency_ns.low)
        latency_ns = within(lent, 0, extremes.small.ns - extremes.small.bytes / usual::kBytesPerNs.high);
    }
    const Extremes::Point large = extremes.large;
    const auto rate = [&](End end) { return large.bytes / std::max(large.ns - latency_ns.at(end), 1.0); };
    platform.links[key] = {latency_ns, {rate(End::low), rate(End::likely), rate(End::high), Source::fitted}};
  }
}

void fit_dispatch(const std::vector<const Graph*>& graphs, Platform& platform) {
  std::map<std::pair<const Graph*, TextId>, std::array<std::vector<double>, 2>>
      lengths_ns;  // alone, and queued
  size_t runs = 0;
  size_t timed_by_device = 0;
  for_each_task(graphs, [&](const Graph& graph, const Task& task) {
    if (task.pool == kNoIndex) return;
    const Run& run = graph.runs[task.row];
    ++runs;
    timed_by_device += holds_dispatch(run) ? 0 : 1;
    if (holds_dispatch(run))
      lengths_ns[{&graph, run.kernel}][task.queued ? 1 : 0].push_back(static_cast<double>(task.service_ns));
  });
  Cost& dispatch = platform.dispatch_ns;
  if (2 * timed_by_device > runs) dispatch = usual::kTimedDispatchNs;
  for (const auto& [kernel, lengths] : lengths_ns) {
    const Cost alone_ns = spread_of(lengths[0]);
    if (lengths[0].empty() || alone_ns.likely > usual::kDispatchNs.high) continue;
    // No run is shorter than its dispatch, and one that is barely longer is taken for nothing else.
    if (alone_ns.low <= 2 * usual::kDispatchNs.likely) {
      dispatch.likely =
          dispatch.source == Source::fitted ? std::min(dispatch.likely, alone_ns.low) : alone_ns.low;
      dispatch.source = Source::fitted;
    }
    dispatch.low = std::min(dispatch.low, alone_ns.low);
    dispatch.high = std::min(dispatch.high, alone_ns.likely);
    // What a queued run saves is a part of its dispatch.
    if (std::min(lengths[0].size(), lengths[1].size()) < kFewestToCompare) continue;
    const double saved_ns = alone_ns.likely - std::accumulate(lengths[1].begin(), lengths[1].end(), 0.0) /
                                                  static_cast<double>(lengths[1].size());
    if (saved_ns > dispatch.likely) {
      dispatch = {saved_ns, saved_ns, dispatch.high, Source::fitted};
      platform.queued_dispatch_share = {0, 0, 1 - saved_ns / alone_ns.likely, Source::fitted};
    }
  }
  dispatch.high = std::max(dispatch.high, dispatch.likely);
}

void fit_wake(const std::vector<const Graph*>& graphs, Platform& platform) {
  std::vector<double> wakes_ns;
  for (const Graph* graph : graphs) {
    for (const Step& step : graph->program.steps) {
      if (waits(step.role) && step.blocked) wakes_ns.push_back(static_cast<double>(step.wake_ns));
    }
  }
  if (!wakes_ns.empty()) platform.wake_ns = spread_of(wakes_ns);
}

// A device that compiles its own kernels has room for more work beside that of a run which is barely longer
// than an empty one. With no calibration that is only a possibility.
Ns timed_dispatch_of(const Cost& dispatch_ns, End end, const Graph& graph, const Task& task) {
  const auto median_ns = static_cast<double>(graph.run_lengths.at(graph.runs[task.row].kernel).median_ns);
  const bool nearly_empty =
      task.service_ns <= kLongestJitterNs && median_ns <= kBarelyLongerThanDispatch * dispatch_ns.high;
  const End from = dispatch_ns.source == Source::calibrated ? End::likely : End::high;
  return nearly_empty && end >= from ? task.service_ns : capped(dispatch_ns.at(end));
}

Ns dispatch_of(const Platform& platform, End end, const Graph& graph, const Task& task) {
  const Run& run = graph.runs[task.row];
  if (!holds_dispatch(run)) return timed_dispatch_of(platform.timed_dispatch_ns, end, graph, task);
  const double dispatch_ns =
      platform.dispatch_ns.at(end) * (task.queued ? platform.queued_dispatch_share.at(end) : 1);
  // Where all of a kernel's runs are short, one that takes longer than its like has met jitter, not more
  // work.
  const RunLengths& like = graph.run_lengths.at(run.kernel);
  const double short_ns = platform.longest_tiny_run_ns();
  const bool all_short =
      static_cast<double>(like.median_ns) <= short_ns && static_cast<double>(like.long_ns) <= 2 * short_ns;
  if (!all_short || task.service_ns > kLongestJitterNs) return capped(dispatch_ns);
  return capped(dispatch_ns) +
         std::max<Ns>(0, task.service_ns - (end == End::low ? like.median_ns : like.short_ns));
}

Ns latency_of(const Platform& platform, End end, const Transfer& row, const Task& task) {
  const Platform::Link& link = platform.link_of(row, task.pageable);
  if (task.bytes > kSmallTransferBytes) {
    const bool bends =
        platform.calibration && link.latency_ns.source == Source::calibrated && task.bytes <= kBendingBytes;
    if (!bends) return capped(link.latency_ns.at(end));
    const HostMemory memory = task.pageable ? HostMemory::pageable : HostMemory::pinned;
    return capped(platform.calibration->transfer_ns(row.direction, memory, task.bytes) -
                  static_cast<double>(task.bytes) / link.bytes_per_ns.at(end));
  }
  // Whatever a small transfer takes beyond its bytes is latency, however much that varies.
  return task.service_ns - capped(static_cast<double>(task.bytes) / link.bytes_per_ns.at(end));
}

// A host that is slower than its device never sees these pauses, but would after a change. So that the
// program still replays as it ran, each is only as long as fits before its task's recorded start.
Ns handover_of(const Platform& platform, End end, const Graph& graph, size_t at) {
  const Task& task = graph.program.tasks[at];
  const bool is_run = task.kind == TaskKind::run;
  const std::optional<Cost>& pause_ns =
      is_run ? platform.run_after_transfer_ns : platform.transfer_after_run_ns;
  if (!pause_ns || task.after_in_queue.size() != 1) return 0;
  const Index before = task.after_in_queue.front();
  if ((graph.program.tasks[before].kind == TaskKind::run) == is_run) return 0;
  const Ns room_ns = graph.recorded.tasks[at].served.start_ns - graph.recorded.tasks[before].served.end_ns;
  return std::max<Ns>(0, std::min(capped(pause_ns->at(end)), room_ns) - task.lag_ns);
}

// Sets how much of a run's dispatch could pass while its CU is busy. One that was queued for less than a
// dispatch has hidden only that much so far, and a deeper queue would hide the rest.
void hide_dispatch(const Platform& platform, Guess guess, const Graph& graph, size_t at, Task& task) {
  const double hidden_share = 1 - platform.queued_dispatch_share.at(guess.sharing);
  if (!task.queued) {
    task.hidden_ns = scaled(task.fixed_ns, hidden_share);
    return;
  }
  const Schedule::TaskTime& time = graph.recorded.tasks[at];
  const Ns queued_ns = time.served.start_ns - time.issued_ns - task.lag_ns;
  const Ns rest_ns = std::min(capped(platform.dispatch_ns.at(guess.fixed)) - queued_ns, task.service_ns);
  const bool waited_for_cu_alone = task.after.empty() && task.after_in_queue.empty() && task.gate == kNoIndex;
  if (hidden_share == 0 || rest_ns <= 0 || !waited_for_cu_alone || !holds_dispatch(graph.runs[task.row]))
    return;
  task.lag_ns += queued_ns;
  task.fixed_ns = std::max(task.fixed_ns, rest_ns);
  task.hidden_ns = scaled(rest_ns, hidden_share);
}

}  // namespace

std::string_view name_of(Source source) {
  return code_name("calibrated, fitted, published, assumed", static_cast<unsigned>(source));
}

const Platform::Link& Platform::link_of(const Transfer& transfer, bool pageable) const {
  static const Link usual_link;
  const auto& all = pageable ? pageable_links : links;
  const auto found = all.find({transfer.device, transfer.direction});
  return found == all.end() ? usual_link : found->second;
}

double Platform::longest_tiny_run_ns() const {
  const bool shown =
      dispatch_ns.source == Source::calibrated && timed_dispatch_ns.source != Source::calibrated;
  return shown ? 2 * dispatch_ns.high : usual::kDispatchNs.high;
}

Platform fit_platform(const Catalog& catalog, const std::vector<const Graph*>& graphs) {
  Platform platform;
  platform.link_slowdown = fit_slowdown(graphs, Sharing::link, usual::kLinkSlowdown);
  platform.cu_slowdown = fit_slowdown(graphs, Sharing::cus, usual::kCuSlowdown);
  fit_links(graphs, platform);
  fit_dispatch(graphs, platform);
  fit_wake(graphs, platform);
  apply_calibration(catalog, graphs, platform);
  return platform;
}

Program program_on(const Platform& platform, Guess guess, const Graph& graph) {
  Program program = graph.program;
  mark_pageable(platform, graph, program);
  const Cost& link_slowdown = platform.link_slowdown;
  program.link_slowdown =
      (is_mostly_pageable(program) ? platform.pageable_slowdown.value_or(link_slowdown) : link_slowdown)
          .at(guess.sharing);
  program.cu_slowdown = platform.cu_slowdown.at(guess.sharing);
  program.first_ready_cu = guess.sharing == End::low;
  const std::vector<Ns> alone_ns = lengths_alone(graph, program.link_slowdown, program.cu_slowdown);
  for (size_t at = 0; at < program.tasks.size(); ++at) {
    Task& task = program.tasks[at];
    task.service_ns = alone_ns[at];
    task.handover_ns = handover_of(platform, guess.fixed, graph, at);
    const Operation& row = graph.operation(task);
    if (guess.fixed == End::high && row.end_timing == Timing::bound)
      task.service_ns -= std::clamp<Ns>(row.end_error_ns, 0, task.service_ns);
    if (task.kind == TaskKind::cache) continue;
    const Ns fixed_ns = task.kind == TaskKind::run
                            ? dispatch_of(platform, guess.fixed, graph, task)
                            : latency_of(platform, guess.fixed, graph.transfers[task.row], task);
    task.fixed_ns = std::clamp<Ns>(fixed_ns, 0, task.service_ns);
    if (task.kind == TaskKind::run) hide_dispatch(platform, guess, graph, at, task);
  }
  return program;
}

}  // namespace xferprof
