#include "core/analysis/model/sharing.h"

#include <cmath>
#include <tuple>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// The candidates are steps of this part of the assumed range, up to twice its top.
constexpr int kStepsInRange = 6;
constexpr size_t kFewestLikeOperations = 4;
// A slowdown fits as well as the best if it leaves at most this much more scatter, and more with few samples.
constexpr double kTolerance = 0.1;
constexpr double kToleranceOfOneSample = 1.5;
// A stall says nothing about sharing, so no operation counts for more than this.
constexpr double kLargestDeviation = 0.7;

// Tasks that should take equally long: transfers of one size one way, or the runs that one line starts.
std::vector<std::vector<Index>> like_tasks(const Graph& graph, Sharing sharing) {
  std::map<std::tuple<DeviceId, TaskKind, int64_t, TextId, SiteId, bool>, std::vector<Index>> groups;
  for (Index at = 0; at < graph.program.tasks.size(); ++at) {
    const Task& task = graph.program.tasks[at];
    if (task.lane == kNoIndex || graph.program.lanes[task.lane].sharing != sharing || task.service_ns <= 0)
      continue;
    const Index call = graph.program.steps[task.step].row;
    const bool run = task.kind == TaskKind::run;
    groups[{graph.operation(task).device, task.kind, task.bytes,
            run ? graph.runs[task.row].kernel : TextId::none,
            run && call != kNoIndex ? graph.calls[call].site : SiteId::none, run && task.queued}]
        .push_back(at);
  }
  std::vector<std::vector<Index>> likes;
  for (auto& [key, tasks] : groups) {
    if (tasks.size() >= kFewestLikeOperations) likes.push_back(std::move(tasks));
  }
  return likes;
}

double scatter(const std::vector<std::vector<Index>>& likes, const std::vector<Ns>& lengths_ns) {
  double total = 0;
  for (const std::vector<Index>& tasks : likes) {
    std::vector<double> logs;
    logs.reserve(tasks.size());
    for (const Index task : tasks) logs.push_back(std::log(static_cast<double>(lengths_ns[task]) + 1));
    const double middle = median(logs);
    for (const double each : logs) total += std::min(std::abs(each - middle), kLargestDeviation);
  }
  return total;
}

}  // namespace

// Each device keeps a clock that runs as slowly as its tasks do; a task's length alone is what that clock
// counts.
std::vector<Ns> lengths_alone(const Graph& graph, double link_slowdown, double cu_slowdown) {
  const Program& program = graph.program;
  std::vector<Ns> lengths_ns(program.tasks.size());
  std::map<std::pair<DeviceId, Sharing>, std::vector<std::tuple<Ns, bool, Index>>> edges;
  for (Index at = 0; at < lengths_ns.size(); ++at) {
    const Task& task = program.tasks[at];
    lengths_ns[at] = task.service_ns;
    if (task.lane == kNoIndex || task.service_ns <= 0) continue;
    const Lane& lane = program.lanes[task.lane];
    if (lane.sharing == Sharing::none || (lane.sharing == Sharing::link ? link_slowdown : cu_slowdown) == 0)
      continue;
    auto& list = edges[{lane.device, lane.sharing}];
    list.emplace_back(graph.recorded.tasks[at].served.start_ns, true, at);
    list.emplace_back(graph.recorded.tasks[at].served.end_ns, false, at);
  }
  for (auto& [key, list] : edges) {
    std::sort(list.begin(), list.end());
    double clock_ns = 0;
    Ns now_ns = std::get<0>(list.front());
    size_t under_way = 0;
    for (const auto& [at_ns, starts, task] : list) {
      clock_ns += static_cast<double>(at_ns - now_ns) *
                  shared_speed(key.second == Sharing::link ? link_slowdown : cu_slowdown, under_way);
      now_ns = at_ns;
      under_way += starts ? 1 : -1;
      lengths_ns[task] = capped(clock_ns) - (starts ? 0 : lengths_ns[task]);
    }
  }
  return lengths_ns;
}

bool has_sharing(const Program& program, const Schedule& schedule, Sharing sharing) {
  std::vector<std::tuple<DeviceId, Ns, Ns>> served;
  for (const Schedule::TaskTime& task : schedule.tasks) {
    if (task.lane != kNoIndex && program.lanes[task.lane].sharing == sharing && task.served.length_ns() > 0)
      served.emplace_back(program.lanes[task.lane].device, task.served.start_ns, task.served.end_ns);
  }
  std::sort(served.begin(), served.end());
  const auto overlap = [](const auto& earlier, const auto& later) {
    return std::get<0>(earlier) == std::get<0>(later) && std::get<1>(later) < std::get<2>(earlier);
  };
  return std::adjacent_find(served.begin(), served.end(), overlap) != served.end();
}

Cost fit_slowdown(const std::vector<const Graph*>& graphs, Sharing sharing, Cost assumed) {
  const double step = assumed.high / kStepsInRange;
  std::vector<double> scatters(2 * kStepsInRange + 1);
  double samples = 0;
  for (const Graph* graph : graphs) {
    const std::vector<std::vector<Index>> likes = like_tasks(*graph, sharing);
    if (likes.empty()) continue;
    for (const std::vector<Index>& tasks : likes) samples += static_cast<double>(tasks.size());
    for (size_t at = 0; at < scatters.size(); ++at) {
      const double slowdown = step * static_cast<double>(at);
      scatters[at] += scatter(likes, sharing == Sharing::link ? lengths_alone(*graph, slowdown, 0)
                                                              : lengths_alone(*graph, 0, slowdown));
    }
  }
  if (samples == 0) return assumed;
  const auto best = std::min_element(scatters.begin(), scatters.end());
  const auto fits = [&](double each) {
    return each <= *best * (1 + kTolerance + kToleranceOfOneSample / std::sqrt(samples));
  };
  const auto first = std::find_if(scatters.begin(), scatters.end(), fits);
  const auto last = std::find_if(scatters.rbegin(), scatters.rend(), fits).base() - 1;
  const auto slowdown = [&](auto at) { return step * static_cast<double>(at - scatters.begin()); };
  if (first == scatters.begin() && slowdown(last) >= assumed.high) return assumed;
  return {std::max(0.0, slowdown(first) - step / 2), first == scatters.begin() ? 0 : slowdown(best),
          slowdown(last) + step / 2, Source::fitted};
}

}  // namespace xferprof
