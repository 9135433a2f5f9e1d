#include "core/analysis/changes/conditions.h"

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

void assume_cost(const std::string& code, const Cost& cost_ns, Rewrite& rewrite) {
  rewrite.assumptions.push_back({code + "." + std::string(name_of(cost_ns.source)),
                                 {{"likely_ns", capped(cost_ns.likely)},
                                  {"low_ns", capped(cost_ns.low)},
                                  {"high_ns", capped(cost_ns.high)}}});
}

}  // namespace

VagueRuns vague_runs(const Graph& graph) {
  VagueRuns vague;
  for (const Task& task : graph.program.tasks) {
    if (task.pool == kNoIndex) continue;
    ++vague.of;
    const Run& run = graph.runs[task.row];
    if (run.end_timing != Timing::bound || run.end_error_ns <= task.service_ns / 4) continue;
    ++vague.count;
    add_capped(vague.error_ns, std::min(run.end_error_ns, task.service_ns));
  }
  return vague;
}

Obstacle needs_lengths(const Model& model, const Piece& piece) {
  if (piece.obstacle || piece.streams) return piece.obstacle;
  if (piece.graph.runs.empty() &&
      model.measures.any_unit([](const UnitUse& unit) { return unit.continuous_runs > 0; }))
    return Remark{"declined.restarts"};
  const VagueRuns vague = vague_runs(piece.graph);
  if (!piece.graph.runs.empty() && 2 * vague.count >= vague.of) return Remark{"declined.late_ends"};
  return {};
}

Obstacle needs_link(const Rewrite& rewrite) {
  return rewrite.model.measures.has_link() ? Obstacle() : Remark{"declined.no_link"};
}

Obstacle needs_own_time(const Model& model, const std::string& kernel) {
  const auto any_of_kernel = [&](auto holds) {
    return model.measures.any_unit(
        [&](const UnitUse& unit) { return model.catalog.text(unit.kernel) == kernel && holds(unit); });
  };
  if (any_of_kernel([](const UnitUse& unit) { return unit.linked; }))
    return Remark{"declined.linked", {{"kernel", kernel}}};
  if (any_of_kernel([](const UnitUse& unit) { return !unit.observed(); }))
    return Remark{"declined.unseen_kernel", {{"kernel", kernel}}};
  return model.measures.has_unobserved_traffic() ? Remark{"declined.unobserved_link"} : Obstacle();
}

Obstacle needs_movable_passes(const Rewrite& rewrite) {
  if (rewrite.piece.passes.shared) return Remark{"declined.shared_passes"};
  if (rewrite.piece.passes.locked) return Remark{"declined.lock"};
  const std::vector<Step>& steps = rewrite.graph().program.steps;
  const auto loads = [](const Step& step) { return step.role == CallRole::load && step.pass != kNoIndex; };
  return std::any_of(steps.begin(), steps.end(), loads) ? Remark{"declined.load_between"} : Obstacle();
}

Obstacle needs_buffers(const Rewrite& rewrite) {
  const Graph& graph = rewrite.graph();
  const auto without =
      std::count_if(graph.uses.begin(), graph.uses.end(), [](const auto& uses) { return uses.empty(); });
  const bool lacking = !graph.transfers.empty() && (2 * static_cast<size_t>(without) > graph.uses.size() ||
                                                    (!graph.runs.empty() && graph.run_args.empty()));
  return lacking ? Remark{"declined.no_buffers"} : needs_movable_passes(rewrite);
}

Obstacle needs_independence(Rewrite& rewrite) {
  const std::optional<Loop>& loop = rewrite.piece.loop;
  if (!loop) return {};
  if (loop->feedback) return Remark{"declined.feedback", {{"how", Remarks{*loop->feedback}}}};
  rewrite.conditions.push_back({"requires.independent_iterations"});
  if (loop->may_be_paced()) rewrite.assumptions.push_back({"assumed.not_paced"});
  return {};
}

void assume_latency(Rewrite& rewrite) {
  const auto& links = rewrite.model.platform.links;
  if (!links.empty()) assume_cost("assumed.latency", links.begin()->second.latency_ns, rewrite);
}

void assume_dispatch(Rewrite& rewrite) {
  if (!rewrite.graph().runs.empty())
    assume_cost("assumed.dispatch", rewrite.model.platform.dispatch_ns, rewrite);
}

}  // namespace xferprof
