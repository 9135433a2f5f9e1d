#include "core/analysis/advice/summary.h"

#include "core/analysis/advice/kernel_notes.h"
#include "core/analysis/advice/notes.h"
#include "core/analysis/advice/policy.h"
#include "core/analysis/changes/conditions.h"
#include "core/analysis/derive/loop_patterns.h"
#include "core/analysis/derive/tail.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// That of the weightiest sample, with the count and the period of the whole phase.
Loop whole_loop(const Model& model, size_t index, const Piece& piece, Loop loop) {
  if (!piece.graph.sampled) return loop;
  const Phase& phase = model.measures.phases[index];
  const bool by_runs = !piece.graph.runs.empty();
  const double each =
      ratio(static_cast<int64_t>(by_runs ? piece.graph.runs.size() : piece.graph.transfers.size()),
            loop.iterations);
  // A sample begins and ends within an iteration, which blurs a whole number.
  constexpr double kBlur = 0.02;
  const double per_iteration = std::abs(each / std::round(each) - 1) < kBlur ? std::round(each) : each;
  const Ns length_ns = model.length_ns(phase.work);
  const double selected = model.selection.whole() ? 1 : ratio(length_ns, phase.work.length_ns());
  loop.iterations = std::max<int64_t>(
      1, capped(std::round(selected * static_cast<double>(by_runs ? phase.runs : phase.transfers) /
                           per_iteration)));
  loop.steady = phase.work;
  return loop;
}

std::optional<Loop> loop_of(const Model& model, size_t index) {
  const Piece* piece = looping_piece(model, index);
  const std::optional<Loop> found = piece != nullptr ? piece->any_loop() : std::nullopt;
  if (!found) return std::nullopt;
  Loop loop = whole_loop(model, index, *piece, *found);
  const Spread spread = spread_of(model, index);
  // A selection may show another loop than the whole trace does, such as an inner one.
  constexpr int64_t kCutAtTheEdges = 2;
  if (std::abs(spread.iterations - loop.iterations) <=
      std::max(kCutAtTheEdges * loop.depth, loop.iterations / 4)) {
    loop.tail = spread.tail;
    if (spread.tail && (piece->graph.sampled || model.selection.whole())) loop.iterations = spread.iterations;
  }
  if (!piece->graph.sampled) return loop;
  loop.period_ns = model.length_ns(loop.steady) / loop.iterations;
  loop.fit_stages_to_period();
  return loop;
}

Place first_place(const Model& model, size_t index, const std::optional<Loop>& loop) {
  const std::vector<const Piece*> pieces = model.pieces_of(index);
  if (loop || pieces.empty())
    return place_of(model.trace, model.catalog, loop ? loop->call : model.measures.phases[index].next_call);
  return model.place(*pieces.front(), pieces.front()->graph.program.tasks.front().step);
}

// The pieces' paths, joined by the host's time between the phases.
CriticalPath critical_path(const Model& model) {
  CriticalPath whole;
  const auto lacks_calls = [](const Piece& piece) {
    return 2 * piece.graph.tasks_without_call > piece.graph.program.tasks.size();
  };
  if (model.pieces.empty() || model.measures.is_work_unseen() ||
      std::any_of(model.pieces.begin(), model.pieces.end(), lacks_calls))
    return whole;
  whole.span = span_of_all(model.measures);
  const IntervalSet selected = IntervalSet({whole.span}) - model.holes;
  std::array<double, kPathKinds> totals_ns{};
  const auto add = [&](const PathSegment& segment, double weight) {
    const std::vector<Interval>& all = selected.intervals();
    auto at = std::partition_point(all.begin(), all.end(),
                                   [&](const Interval& each) { return each.end_ns <= segment.start_ns; });
    for (; at != all.end() && at->start_ns < segment.end_ns; ++at) {
      const Interval time = {std::max(at->start_ns, segment.start_ns), std::min(at->end_ns, segment.end_ns)};
      whole.segments.push_back({segment.kind, segment.event, time.start_ns, time.end_ns});
      totals_ns[static_cast<size_t>(segment.kind)] += weight * static_cast<double>(time.length_ns());
    }
  };
  const Piece* last = nullptr;
  for (const Piece& piece : model.pieces) {
    const std::vector<Phase>& phases = model.measures.phases;
    if (last != nullptr && last->phase != piece.phase) {
      const Interval gap = {phases[last->phase].work.end_ns, phases[piece.phase].work.start_ns};
      const EventId next = model.place(piece, piece.graph.program.tasks.front().step).call;
      const Ns own_from_ns = gap.start_ns + model.profilers_gaps.length_within_ns(gap);
      if (own_from_ns > gap.start_ns) add({PathKind::profiler, next, gap.start_ns, own_from_ns}, 1);
      if (gap.end_ns > own_from_ns) add({PathKind::host, next, own_from_ns, gap.end_ns}, 1);
    }
    for (const PathSegment& segment :
         critical_path_of(piece.graph, piece.graph.program, piece.graph.recorded).segments)
      add(segment, piece.graph.sampled ? piece.weight : 1);
    last = &piece;
  }
  for (size_t kind = 0; kind < kPathKinds; ++kind) whole.total_ns[kind] = capped(std::round(totals_ns[kind]));
  return whole;
}

// Several sites are one place where they differ only in the frames that are not named.
IdlePlace largest_place(const Model& model, const IdleShare& share) {
  std::map<std::string, IdlePlace> places;
  for (const IdleSite& site : share.sites) {
    const Place place = place_of(model.trace, model.catalog, site.call);
    const auto [at, added] = places.try_emplace(place.where(), IdlePlace{place, site});
    if (!added) add_capped(at->second.time.total_ns, site.total_ns);
  }
  return std::max_element(
             places.begin(), places.end(),
             [](const auto& a, const auto& b) { return a.second.time.total_ns < b.second.time.total_ns; })
      ->second;
}

bool can_search(const Model& model) {
  double searched_ns = 0;
  double all_ns = 0;
  for (const Piece& piece : model.pieces) {
    all_ns += piece.stands_for_ns();
    searched_ns += needs_lengths(model, piece) ? 0 : piece.stands_for_ns();
  }
  return 2 * searched_ns > all_ns && !model.measures.is_work_unseen();
}

void drop_findings_of_waiting_phases(Summary& summary) {
  std::vector<Finding>& findings = summary.advice.findings;
  for (const PhaseSummary& phase : summary.phases) {
    const auto is_its = [&](const Finding& finding) { return finding.phase == phase.index; };
    if (phase.verdict.limit == Limit::waiting)
      findings.erase(std::remove_if(findings.begin(), findings.end(), is_its), findings.end());
  }
}

Summary summary_of(const Model& model) {
  Summary summary = {model.catalog,  model.selection, model.trust,
                     model.measures, model.platform,  troubles_of(model)};
  summary.disturbance = model.disturbance;
  std::vector<Stakes> stakes;
  for (size_t at = 0; at < model.measures.phases.size(); ++at) stakes.push_back(stakes_of(model, at));
  summary.verdict = judge(model, stakes);
  summary.host = profile_host(model);
  note_hot_spot(summary.host, summary.verdict);
  std::vector<Verdict> verdicts = judge_phases(model, stakes);
  for (size_t at = 0; at < verdicts.size(); ++at) {
    const TimeSplit& split = model.measures.phase_splits[at];
    if (split.total_ns() == 0) continue;
    const std::optional<Loop> loop = loop_of(model, at);
    const std::vector<const Piece*> pieces = model.pieces_of(at);
    summary.phases.push_back({at, model.measures.phases[at], split.recorded_ns(), std::move(verdicts[at]),
                              loop, first_place(model, at, loop),
                              !pieces.empty() && pieces.front()->graph.sampled});
  }
  for (const DeviceMeasures& device : model.measures.devices) {
    for (size_t cause = 0; cause < kIdleCauses; ++cause) {
      if (!device.idle[cause].sites.empty())
        summary.idle_places[{device.overlap.device, static_cast<IdleCause>(cause)}] =
            largest_place(model, device.idle[cause]);
    }
  }
  summary.kernels = kernel_use_of(model.trace, model.selection);
  for (const Remark& note : kernel_notes(model.catalog, summary.kernels))
    summary.verdict.notes.push_back(note);
  summary.critical_path = critical_path(model);
  summary.sampled = model.sampled();
  summary.searched = can_search(model);
  // While it hangs, how fast it was until then is beside the point, and so it is while it waits for input.
  if (summary.verdict.limit != Limit::stuck && summary.verdict.limit != Limit::waiting)
    summary.advice = advise(model);
  drop_findings_of_waiting_phases(summary);
  summary.plan = plan(model, summary.advice.findings,
                      std::max(summary.verdict.judged_ns, model.span_ns() - model.disturbance.added_ns));
  return summary;
}

Model model_of(const Projection& projection, const Selection& selection) {
  return {projection.trace, {{}, {}, selection.skip}, kEventsForReport, projection.exact_platform()};
}

Limit limit_at_recorded_size(const TraceReader& trace, const Selection& selection, Target target) {
  target.scale = 1;
  target.smaller.reset();
  const std::variant<Projection, Remark> projection = project(trace, target, selection);
  if (!std::holds_alternative<Projection>(projection)) return Limit::unknown;
  const Model model = model_of(std::get<Projection>(projection), selection);
  std::vector<Stakes> stakes;
  for (size_t at = 0; at < model.measures.phases.size(); ++at) stakes.push_back(stakes_of(model, at));
  return judge(model, stakes).limit;
}

// Nothing if the buffers are large, or of unknown size.
std::optional<Remark> note_on_size(const TraceReader& trace, int64_t small_bytes, bool has_board) {
  const int64_t bytes = trace.database().scalar("select max(bytes) from _buffers");
  if (bytes <= 0 || bytes > small_bytes) return std::nullopt;
  return Remark{"note.this_size",
                {{"bytes", bytes}, {"board", has_board ? Remarks() : Remarks{{"note.name_a_board"}}}}};
}

Summary summary_of(const Projection& projection, const TraceReader& trace, const Selection& selection,
                   const Target& target) {
  Summary summary = summary_of(model_of(projection, selection));
  summary.platform = projection.platform;
  summary.target_options = target.options;
  summary.projected_trace = projection.trace;
  summary.assumptions = projection.assumptions;
  Remarks notes = projection.banks.misfits;
  int sets = 0;
  for (const Finding& finding : summary.advice.findings) sets = std::max(sets, finding.changes.sets());
  const std::optional<Loop> loop = summary.main_loop() != nullptr ? summary.main_loop()->loop : std::nullopt;
  if (const auto warning = projection.banks.warning_of_sets(sets, loop ? loop->depth : 1))
    notes.push_back(*warning);
  if (target.scale) {
    const Limit recorded = limit_at_recorded_size(trace, selection, target);
    if (recorded != summary.verdict.limit && recorded != Limit::unknown &&
        summary.verdict.limit != Limit::unknown)
      notes.push_back(
          {"note.limit_moves", {{"recorded", Remarks{{"resource." + std::string(name_of(recorded))}}}}});
  } else if (const auto note = note_on_size(
                 trace, projection.emulated ? Policy::kLargestEmulatedToyBytes : Policy::kLargestToyBytes,
                 target.board.has_value())) {
    notes.push_back(*note);
  }
  summary.verdict.notes.insert(summary.verdict.notes.begin(), notes.begin(), notes.end());
  return summary;
}

// The host's phases come and go with the size, and those of work keep their order.
std::map<size_t, size_t> pair_phases(const Summary& projected, const Summary& recorded) {
  if (projected.work_phases() != recorded.work_phases()) return {};
  const auto is_work = [](const PhaseSummary& each) { return each.phase.kind == PhaseKind::work; };
  std::map<size_t, size_t> pairs;
  auto next = recorded.phases.begin();
  for (const PhaseSummary& phase : projected.phases) {
    if (!is_work(phase)) continue;
    next = std::find_if(next, recorded.phases.end(), is_work);
    pairs[phase.index] = next++->index;
  }
  return pairs;
}

}  // namespace

const PhaseSummary* Summary::main_loop() const {
  const PhaseSummary* longest = nullptr;
  for (const PhaseSummary& phase : phases) {
    if (phase.loop && (longest == nullptr || phase.length_ns > longest->length_ns)) longest = &phase;
  }
  return longest;
}

size_t Summary::work_phases() const {
  return std::count_if(phases.begin(), phases.end(),
                       [](const PhaseSummary& each) { return each.phase.kind == PhaseKind::work; });
}

std::vector<std::pair<std::string, std::string>> Summary::whatif_options(const Finding& finding) const {
  auto options = finding.changes.as_options();
  if (options.empty() || work_phases() == 1) return options;
  if (projected_trace && recorded_phases.empty()) return {};
  options.emplace_back(
      "phase", std::to_string((projected_trace ? recorded_phases.at(finding.phase) : finding.phase) + 1));
  return options;
}

Summary summarise(const TraceReader& trace, const Selection& selection, const Target& target) {
  return summarise(Model(trace, selection), target);
}

Summary summarise(const Model& model, const Target& target) {
  const TraceReader& trace = model.trace;
  const Selection& selection = model.selection;
  Summary summary = summary_of(model);
  if (!is_projected(summary.catalog, target)) {
    // The host's own work and its waiting mostly stay the limit at another size.
    const Limit limit = summary.verdict.limit;
    const bool by_device = limit == Limit::launch || limit == Limit::link || limit == Limit::compute;
    const auto note = by_device && summary.catalog.info_text("origin") == "captured"
                          ? note_on_size(trace, Policy::kLargestToyBytes, true)
                          : std::nullopt;
    if (note) summary.advice.hints.push_back(*note);
    return summary;
  }
  if (is_hardware_emulation(summary.catalog)) {
    trace.for_each<Run>(selection, Order::stored, [&](const Run& run) {
      add_capped(summary.simulated_error_ns, std::max<Ns>(0, run.sim_error_ns));
    });
  }
  summary.target_options = target.options;
  const std::variant<Projection, Remark> projection = project(trace, target, selection);
  if (const Remark* obstacle = std::get_if<Remark>(&projection)) {
    summary.no_projection = *obstacle;
    summary.verdict.notes.insert(summary.verdict.notes.begin(),
                                 {"note.no_projection", {{"why", Remarks{*obstacle}}}});
    return summary;
  }
  Summary projected_summary = summary_of(std::get<Projection>(projection), trace, selection, target);
  projected_summary.recorded_phases = pair_phases(projected_summary, summary);
  summary.projection = std::make_shared<Summary>(std::move(projected_summary));
  if (const Doubt* projected = summary.projection->trust.find(DoubtKind::projected))
    summary.trust.doubts.push_back(*projected);
  return summary;
}

}  // namespace xferprof
