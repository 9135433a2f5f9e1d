// Describes the loop from its iterations: period, stages and warm-up.
#include <numeric>
#include <set>
#include <tuple>

#include "core/analysis/model/passes.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr double kWarmUpFactor = 1.5;

struct Lap {
  Index pass = kNoIndex;
  Interval time = {INT64_MAX, kUnknown};  // of its operations
  Interval held = {INT64_MAX, kUnknown};  // from the host's first asking to its last waiting
  Ns beat_ns = kUnknown;                  // the end of its last run: the most regular instant of a pipeline
  Ns work_ns = 0;
  int64_t bytes = 0;
};

std::vector<Lap> list_iterations(const Graph& graph, const Passes& passes) {
  std::vector<Lap> all(passes.count);
  for (size_t at = 0; at < graph.program.tasks.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    if (task.pass == kNoIndex || !passes.looped[task.pass]) continue;
    const Interval served = graph.recorded.tasks[at].served;
    Lap& iteration = all[task.pass];
    iteration.pass = task.pass;
    iteration.time = {std::min(iteration.time.start_ns, served.start_ns),
                      std::max(iteration.time.end_ns, served.end_ns)};
    if (task.kind == TaskKind::run || graph.runs.empty())
      iteration.beat_ns = std::max(iteration.beat_ns, served.end_ns);
    add_capped(iteration.work_ns, task.service_ns + task.lag_ns);
    add_capped(iteration.bytes, task.bytes);
  }
  for (size_t at = 0; at < graph.program.steps.size(); ++at) {
    const Step& step = graph.program.steps[at];
    if (step.pass == kNoIndex || step.row == kNoIndex) continue;
    if (step.issues.empty() && step.awaits.empty()) continue;
    Interval& held = all[step.pass].held;
    held = {std::min(held.start_ns, graph.recorded.steps[at].start_ns),
            std::max(held.end_ns, graph.recorded.steps[at].end_ns)};
  }
  for (Lap& lap : all) lap.held = known(lap.held.end_ns) ? lap.held : lap.time;
  all.erase(std::remove_if(all.begin(), all.end(), [](const Lap& each) { return !known(each.beat_ns); }),
            all.end());
  std::stable_sort(all.begin(), all.end(), [](const Lap& a, const Lap& b) { return a.beat_ns < b.beat_ns; });
  return all;
}

int typical_at_once(const std::vector<Lap>& iterations, Interval Lap::*interval) {
  std::vector<Ns> starts_ns;
  std::vector<Ns> ends_ns;
  for (const Lap& iteration : iterations) {
    starts_ns.push_back((iteration.*interval).start_ns);
    ends_ns.push_back((iteration.*interval).end_ns);
  }
  std::sort(starts_ns.begin(), starts_ns.end());
  std::sort(ends_ns.begin(), ends_ns.end());
  std::vector<int> depths;
  for (size_t at = 0, ended = 0; at < starts_ns.size(); ++at) {
    while (ended < at && ends_ns[ended] <= starts_ns[at]) ++ended;
    depths.push_back(static_cast<int>(at + 1 - ended));
  }
  return quantile(depths, 0.75);
}

// Kernels that streams join work only while all of them run, so the shortest has the fewest stalls.
void join_linked_stages(const Catalog& catalog, std::vector<LoopStage>& stages) {
  std::map<std::pair<DeviceId, TextId>, CuId> leaders;
  for (const auto& [cu, leader] : stream_leaders(catalog))
    leaders[{catalog.compute_units[cu].device, catalog.compute_units[cu].kernel}] = leader;
  const auto leader = [&](const LoopStage& stage) {
    return stage.kind == StageKind::compute ? leaders[{stage.device, stage.kernel}] : CuId::none;
  };
  std::vector<LoopStage> joined;
  for (const LoopStage& stage : stages) {
    const auto same = std::find_if(joined.begin(), joined.end(), [&](const LoopStage& other) {
      return leader(stage) != CuId::none && leader(other) == leader(stage);
    });
    if (same == joined.end()) {
      joined.push_back(stage);
      continue;
    }
    if (stage.bound_ns < same->bound_ns) *same = stage;
    same->linked = true;
  }
  stages = std::move(joined);
}

// What the host does at the end of an iteration may fall outside the loop for the last, and what it does at
// the start for the first. Those two count as no less than a typical one.
Ns total_with_whole_ends(const std::map<Index, Ns>& passes_ns) {
  std::vector<Ns> lengths_ns;
  lengths_ns.reserve(passes_ns.size());
  for (const auto& [pass, length_ns] : passes_ns) lengths_ns.push_back(length_ns);
  const Ns typical_ns = lengths_ns.size() > 2 ? median(lengths_ns) : 0;
  Ns total_ns = 0;
  for (size_t at = 0; at < lengths_ns.size(); ++at)
    add_capped(total_ns, std::max(lengths_ns[at], at == 0 || at + 1 == lengths_ns.size() ? typical_ns : 0));
  return total_ns;
}

void add_stages(const Graph& graph, const std::vector<bool>& steady, int64_t count, Loop& loop) {
  const Program& program = graph.program;
  struct Total {
    Ns busy_ns = 0;
    std::set<Index> lanes;
    std::map<Index, Ns> pools_ns;
  };
  // Where the runtime names no CUs, the device does one thing at a time, whichever kernel that is.
  std::map<Index, std::set<TextId>> kernels_of_lane;
  for (const Task& task : program.tasks) {
    if (task.pool != kNoIndex) kernels_of_lane[task.lane].insert(graph.runs[task.row].kernel);
  }
  std::map<std::tuple<StageKind, DeviceId, TextId>, Total> totals;
  Total& host = totals[{StageKind::host, DeviceId::none, TextId::none}];
  for (const Task& task : program.tasks) {
    if (task.pass == kNoIndex || !steady[task.pass]) continue;
    const DeviceId device = graph.operation(task).device;
    if (task.kind == TaskKind::cache) {
      add_capped(host.busy_ns, task.service_ns);
    } else if (task.kind != TaskKind::run) {
      const StageKind kind = graph.goes(task, Direction::d2h) ? StageKind::download : StageKind::upload;
      add_capped(totals[{kind, device, TextId::none}].busy_ns, task.service_ns);
    } else if (task.pool != kNoIndex) {
      const TextId kernel =
          kernels_of_lane[task.lane].size() > 1 ? TextId::none : graph.runs[task.row].kernel;
      Total& total = totals[{StageKind::compute, device, kernel}];
      add_capped(total.busy_ns, task.service_ns);
      add_capped(total.pools_ns[task.pool], task.service_ns);
      total.lanes.insert(program.pools[task.pool].begin(), program.pools[task.pool].end());
    }
  }
  Ns between_ns = 0;  // n iterations have only n - 1 stretches between them
  int64_t betweens = 0;
  std::vector<bool> begun(steady.size());
  for (const std::vector<Index>& thread : program.threads) {
    // A runtime's callback thread only sleeps between its calls.
    if (std::all_of(thread.begin(), thread.end(), [&](Index at) {
          return program.steps[at].issues.empty() || program.steps[at].row == kNoIndex;
        }))
      continue;
    bool in_loop = false;
    std::map<Index, Ns> passes_ns;
    for (const Index at : thread) {
      const Step& step = program.steps[at];
      if (step.pass == kNoIndex) continue;
      const bool first = !in_loop;
      in_loop = true;
      if (!steady[step.pass]) continue;
      add_capped(passes_ns[step.pass], step.own_ns + (begun[step.pass] ? step.think_ns : 0));
      if (!begun[step.pass] && !first) {
        add_capped(between_ns, step.think_ns);
        ++betweens;
      }
      begun[step.pass] = true;
      host.lanes.insert(step.thread);
      if (loop.call == EventId::none && !step.issues.empty() && step.row != kNoIndex)
        loop.call = graph.calls[step.row].id;
    }
    add_capped(host.busy_ns, total_with_whole_ends(passes_ns));
  }
  loop.between_ns = between_ns / std::max<int64_t>(1, betweens);
  loop.threads = std::max<int>(1, static_cast<int>(host.lanes.size()));
  for (const auto& [key, total] : totals) {
    const auto [kind, device, kernel] = key;
    LoopStage stage = {kind, device, kernel, total.busy_ns / count};
    if (kind == StageKind::host)
      stage.busy_ns = std::max(stage.busy_ns + loop.between_ns, loop.pace ? loop.pace->period_ns : 0);
    stage.lanes =
        kind == StageKind::host && loop.pace ? 1 : std::max<int>(1, static_cast<int>(total.lanes.size()));
    stage.bound_ns = stage.busy_ns / stage.lanes;
    // Runs that are tied to some of the CUs cannot be spread over the others.
    for (const auto& [pool, busy_ns] : total.pools_ns)
      stage.bound_ns =
          std::max(stage.bound_ns, busy_ns / count / static_cast<Ns>(program.pools[pool].size()));
    loop.stages.push_back(stage);
  }
}

// Laps end in bunches: those that are in flight together, and those that a stage serves side by side. So this
// measures between like members of two bunches.
Ns mean_beat_ns(const std::vector<Lap>& laps, int in_flight, int lanes) {
  Ns beats = static_cast<Ns>(laps.size()) - 1;
  const int both = std::lcm(in_flight, std::min(in_flight, lanes));
  const int bunch = beats > both ? both : in_flight;
  if (beats > bunch) beats -= beats % bunch;
  return (laps[beats].beat_ns - laps[0].beat_ns) / beats;
}

}  // namespace

std::string_view name_of(StageKind kind) {
  return code_name("upload, compute, download, host", static_cast<unsigned>(kind));
}

std::optional<Loop> describe_loop(const Catalog& catalog, const Graph& graph, const Passes& passes,
                                  const std::optional<Pace>& pace) {
  std::vector<Lap> iterations = list_iterations(graph, passes);
  if (iterations.size() < 2) return std::nullopt;
  Loop loop;
  loop.pace = pace;
  loop.iterations = static_cast<int64_t>(iterations.size());
  std::vector<Ns> work_ns;
  std::vector<int64_t> bytes;
  for (const Lap& iteration : iterations) {
    work_ns.push_back(iteration.work_ns);
    bytes.push_back(iteration.bytes);
  }
  loop.uneven = static_cast<double>(quantile(bytes, 0.9)) > 1.1 * static_cast<double>(quantile(bytes, 0.1));
  const double slow_ns = kWarmUpFactor * static_cast<double>(quantile(work_ns, loop.uneven ? 0.75 : 0.5));
  size_t warm = 0;
  while (!graph.sampled && 4 * (warm + 1) <= iterations.size() &&
         static_cast<double>(iterations[warm].work_ns) > slow_ns)
    ++warm;
  loop.warm_up_iterations = static_cast<int64_t>(warm);
  const Ns begin_ns = iterations[0].time.start_ns;
  iterations.erase(iterations.begin(), iterations.begin() + static_cast<ptrdiff_t>(warm));

  std::vector<bool> steady(passes.count);
  loop.steady = iterations.front().time;
  for (const Lap& iteration : iterations) {
    steady[iteration.pass] = true;
    loop.steady = {std::min(loop.steady.start_ns, iteration.time.start_ns),
                   std::max(loop.steady.end_ns, iteration.time.end_ns)};
  }
  loop.warm_up_ns = warm > 0 ? std::max<Ns>(0, loop.steady.start_ns - begin_ns) : 0;
  loop.in_flight = typical_at_once(iterations, &Lap::time);
  loop.depth = std::max(loop.in_flight, typical_at_once(iterations, &Lap::held));
  const auto count = static_cast<int64_t>(iterations.size());
  add_stages(graph, steady, count, loop);
  join_linked_stages(catalog, loop.stages);
  loop.limiting_stage = loop.slowest_stage();
  loop.period_ns = mean_beat_ns(iterations, loop.in_flight, loop.stages[loop.limiting_stage].lanes);
  // A host that uploads everything, then runs everything, has no steady beat: only its mean says anything.
  if (count < 2 * loop.in_flight || ratio(loop.period_ns, loop.stages[loop.limiting_stage].bound_ns) < 0.9)
    loop.period_ns = loop.steady.length_ns() / count;
  loop.period_ns = capped(static_cast<double>(loop.period_ns) *
                          (1 - ratio(graph.holes_ns, graph.recorded.span.length_ns())));
  loop.fit_stages_to_period();
  loop.feedback = find_feedback(catalog, graph);
  return loop;
}

std::optional<Loop> describe_requests(const Catalog& catalog, const Graph& graph, Passes passes) {
  constexpr int kFewestRounds = 3;
  std::map<Index, std::vector<TextId>> kernels;  // by pass
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::run && task.pass != kNoIndex)
      kernels[task.pass].push_back(graph.runs[task.row].kernel);
  }
  const auto is_like_first = [&](const auto& entry) { return entry.second == kernels.begin()->second; };
  if (kernels.empty() || !std::all_of(kernels.begin(), kernels.end(), is_like_first)) return std::nullopt;
  passes.looped.assign(passes.count, true);
  std::optional<Loop> loop = describe_loop(catalog, graph, passes, std::nullopt);
  if (!loop || loop->iterations < int64_t{kFewestRounds} * loop->depth) return std::nullopt;
  loop->threads = loop->depth;
  for (LoopStage& stage : loop->stages) {
    if (stage.kind != StageKind::host) continue;
    stage.lanes = loop->threads;
    stage.bound_ns = stage.busy_ns / stage.lanes;
  }
  loop->fit_stages_to_period();
  loop->limiting_stage = loop->slowest_stage();
  return loop;
}

}  // namespace xferprof
