#include "core/analysis/advice/pipelines.h"

#include <set>

#include "core/analysis/intervals.h"

namespace xferprof {
namespace {

int depth_of_a_thread(const Loop& loop) { return std::max(1, loop.depth / loop.threads); }

Pipeline best_pipeline(const Advisor& advisor, const Changes& others, int shallowest) {
  int cus = 1;
  for (const LoopStage& stage : advisor.loop->stages)
    cus = stage.kind == StageKind::compute ? std::max(cus, stage.lanes) : cus;
  Pipeline best;
  for (const int wanted :
       std::set<int>{shallowest, shallowest + 1, shallowest + 2, std::max(shallowest, cus + 1)}) {
    const auto depth = static_cast<int>(std::min<int64_t>(wanted, advisor.loop->iterations));
    const Changes changes = Changes(others).add("pipeline", depth);
    const Ns saving_ns = advisor.saving_ns(changes);
    if (advisor.worth(saving_ns - best.saving_ns, Policy::kWorthAnEdit)) best = {depth, changes, saving_ns};
  }
  return best;
}

}  // namespace

bool has_slack(const Advisor& advisor) {
  const Loop* loop = advisor.loop;
  return loop != nullptr && !advisor.graph.runs.empty() && !advisor.piece.streams &&
         ratio(loop->period_ns - loop->perfect_period_ns(), loop->period_ns) >= Policy::kWorthARewrite;
}

bool has_all_in_flight(const Loop& loop) { return 4 * int64_t{loop.in_flight} >= 3 * loop.iterations; }

Remark slack_evidence(std::string code, const Loop& loop) {
  return {std::move(code), {{"period_ns", loop.period_ns}, {"stage_ns", loop.perfect_period_ns()}}};
}

Pipeline best_blocking_pipeline(const Advisor& advisor) {
  const int depth = depth_of_a_thread(*advisor.loop);
  Pipeline best = best_pipeline(advisor, {}, depth + 1);
  // What the model gains at the depth that the host already has, the host would not.
  if (depth > 1) best.saving_ns -= std::max<Ns>(0, advisor.saving_ns(Changes().add("pipeline", depth)));
  return advisor.worth(best.saving_ns, Policy::kWorthARewrite) ? best : Pipeline{};
}

Pipeline best_asynchronous_pipeline(const Advisor& advisor) {
  return best_pipeline(advisor, Changes().add("async_transfers"),
                       std::max(2, depth_of_a_thread(*advisor.loop)));
}

size_t cus_taking_turns(const Graph& graph) {
  std::set<Index> lanes;
  std::vector<Interval> runs;
  Ns total_ns = 0;
  for (size_t at = 0; at < graph.program.tasks.size(); ++at) {
    if (graph.program.tasks[at].pool == kNoIndex) continue;
    lanes.insert(graph.program.tasks[at].lane);
    add_capped(total_ns, runs.emplace_back(graph.recorded.tasks[at].served).length_ns());
  }
  const bool turns =
      ratio(total_ns - IntervalSet(std::move(runs)).length_ns(), total_ns) < Policy::kTakingTurns;
  return turns && lanes.size() > 1 ? lanes.size() : 0;
}

}  // namespace xferprof
