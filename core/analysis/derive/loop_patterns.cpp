#include "core/analysis/derive/loop_patterns.h"

#include <set>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

std::map<Anchor, uint32_t> anchor_counts(const Piece& piece) {
  const Graph& graph = piece.graph;
  std::map<Anchor, std::map<Index, uint32_t>> by_pass;
  std::map<Anchor, std::set<Index>> threads;
  std::map<Index, std::set<Index>> passes_of_thread;
  for (const Task& task : graph.program.tasks) {
    const bool run = task.kind == TaskKind::run;
    if (task.pass == kNoIndex || run == graph.runs.empty()) continue;
    if (piece.loop && !piece.passes.looped[task.pass]) continue;
    const Anchor anchor = run ? anchor_of(graph.runs[task.row]) : anchor_of(graph.transfers[task.row]);
    const Index thread = graph.program.steps[task.step].thread;
    ++by_pass[anchor][task.pass];
    threads[anchor].insert(thread);
    passes_of_thread[thread].insert(task.pass);
  }
  std::map<Anchor, uint32_t> counts;
  for (const auto& [anchor, in_pass] : by_pass) {
    size_t passes = 0;
    for (const Index thread : threads[anchor]) passes += passes_of_thread[thread].size();
    // What only some iterations have goes with its neighbours.
    if (2 * in_pass.size() < passes) continue;
    std::vector<uint32_t> each;
    for (const auto& [pass, count] : in_pass) each.push_back(count);
    counts[anchor] = quantile(each, 0.5);
  }
  return counts;
}

}  // namespace

const Piece* looping_piece(const Model& model, size_t phase) {
  const std::vector<const Piece*> pieces = model.pieces_of(phase);
  // With the kernels' work unseen, a loop would be made of the rest alone.
  if (pieces.empty() || model.measures.is_work_unseen()) return nullptr;
  const Piece& piece = weightiest(pieces);
  const std::optional<Loop>& loop = piece.any_loop();
  return loop && loop->evident() && !has_wrong_clock(piece.graph) ? &piece : nullptr;
}

std::vector<LoopPattern> loop_patterns(const Model& model) {
  std::vector<LoopPattern> patterns;
  for (size_t phase = 0; phase < model.measures.phases.size(); ++phase) {
    if (const Piece* piece = looping_piece(model, phase)) {
      patterns.push_back({phase, model.measures.phases[phase].ids, !piece->graph.runs.empty(),
                          !piece->graph.run_args.empty(), piece->loop && piece->loop->pace,
                          piece->passes.in_bursts, anchor_counts(*piece)});
    }
  }
  return patterns;
}

}  // namespace xferprof
