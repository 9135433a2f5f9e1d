#include "core/analysis/model/model.h"

#include <fmt/core.h>

#include "core/analysis/model/sampling.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/model/streams.h"
#include "core/analysis/model/thread_times.h"
#include "core/analysis/statistics.h"
#include "core/analysis/wrappers.h"

namespace xferprof {
namespace {

constexpr double kWorstReplayError = 0.1;
// Less is within what two runs of a program differ by, on a busy machine.
constexpr double kDisturbingShare = 0.1;
constexpr Ns kLeastDisturbingNs = 5'000'000;

bool disturbs(Ns added_ns, Ns span_ns) {
  return added_ns >= kLeastDisturbingNs && ratio(added_ns, span_ns) >= kDisturbingShare;
}

IntervalSet holes_of(const TraceReader& trace, const Selection& selection) {
  IntervalSet unselected;
  for (size_t at = 1; at < selection.windows.size(); ++at)
    unselected.append({selection.windows[at - 1].end_ns, selection.windows[at].start_ns});
  return unselected | unrecorded_time(trace);
}

void try_replay(Piece& piece) {
  const Graph& graph = piece.graph;
  if (2 * graph.tasks_without_call > graph.program.tasks.size()) {
    piece.obstacle = {"declined.no_calls"};
  } else if (piece.streams && !are_packets(graph)) {
    piece.obstacle = {"declined.streams"};
  } else if (const auto replay = has_wrong_clock(graph) ? std::nullopt : simulate(graph.program); !replay) {
    piece.obstacle = {"declined.contradiction"};
  } else {
    piece.replayed_ns = replay->length_ns();
    const double error =
        piece.recorded_ns > 0 ? std::abs(ratio(piece.replayed_ns, piece.recorded_ns) - 1) : 0;
    if (error > kWorstReplayError) piece.obstacle = {"declined.replay_error", {{"error_share", error}}};
  }
}

// Where nothing can be replayed, what was taken out of the threads counts as far as the device stood idle.
Removed take_profiler_out(const Catalog& catalog, Piece& piece) {
  const Removed removed = remove_disturbance(catalog, piece.graph);
  if (removed.total_ns() == 0) return removed;
  if (const std::optional<Schedule> replay = piece.obstacle ? std::nullopt : simulate(piece.graph.program)) {
    piece.added_ns = piece.replayed_ns - replay->length_ns();
    piece.replayed_ns = replay->length_ns();
    return removed;
  }
  std::vector<Interval> busy;
  for (const Schedule::TaskTime& time : piece.graph.recorded.tasks) busy.push_back(time.served);
  piece.added_ns =
      std::clamp<Ns>(piece.recorded_ns - IntervalSet(std::move(busy)).length_ns(), 0, removed.total_ns());
  return removed;
}

IntervalSet profilers_gaps_of(const Model& model) {
  IntervalSet gaps = IntervalSet({span_of_all(model.measures)}) - model.holes;
  for (const Phase& phase : model.measures.phases) gaps = gaps - IntervalSet({phase.work});
  if (gaps.empty() || model.measures.span.profiler_ns == 0) return {};
  return profilers_calls_in(model.trace, {gaps.intervals()});
}

void judge_disturbance(const Removed& removed, Model& model) {
  using Basis = Disturbance::Basis;
  Disturbance& disturbance = model.disturbance;
  for (size_t phase = 0; phase < model.measures.phases.size(); ++phase)
    disturbance.added_ns += model.added_ns(phase);
  const bool partial = std::any_of(model.pieces.begin(), model.pieces.end(), [&](const Piece& piece) {
    return operations_of_unknown_cost(model.catalog, piece.graph) > 0;
  });
  disturbance.basis = !known(model.catalog.info_number("call_overhead_ns")) ? Basis::unknown
                      : partial                                             ? Basis::partial
                      : removed.measured_ns > removed.estimated_ns          ? Basis::measured
                                                                            : Basis::estimated;
  if (!disturbs(disturbance.added_ns, model.span_ns())) return;
  const Ns hashing_ns = std::min(model.measures.span.profiler_ns, disturbance.added_ns);
  model.trust.doubts.push_back({DoubtKind::disturbed,
                                {"doubt.disturbed",
                                 {{"added_ns", disturbance.added_ns},
                                  {"span_ns", model.span_ns()},
                                  {"added_share", ratio(disturbance.added_ns, model.span_ns())},
                                  {"hashing_ns", hashing_ns > 0 ? hashing_ns : kUnknown}}}});
}

// Samples round long events stand for themselves, and the others for all the rest of their phase.
void weigh(const Model& model, const std::vector<std::pair<Piece*, bool>>& samples) {
  std::map<size_t, std::array<Ns, 2>> lengths_ns;  // by phase: of the others, and of those
  for (const auto& [piece, exact] : samples) lengths_ns[piece->phase][exact ? 1 : 0] += piece->recorded_ns;
  for (const auto& [piece, exact] : samples) {
    const auto [spread_ns, exact_ns] = lengths_ns[piece->phase];
    const Ns phase_ns = model.length_ns(model.measures.phases[piece->phase].work);
    if (spread_ns == 0 || exact_ns >= phase_ns) {
      piece->weight = ratio(phase_ns, spread_ns + exact_ns);
    } else if (!exact) {
      piece->weight = ratio(phase_ns - exact_ns, spread_ns);
    }
  }
}

}  // namespace

Model::Model(const TraceReader& trace, const Selection& selection, int64_t most_events,
             std::optional<Platform> known_platform)
    : trace(trace),
      catalog(trace.catalog()),
      selection(selection),
      measures(measures_of(trace, selection)),
      holes(holes_of(trace, selection)) {
  look_past_wrappers(catalog, selection.skip);
  trust = trust_of(trace, catalog);
  if (is_emulated(catalog, measures)) return;
  std::vector<std::pair<Piece*, bool>> samples;
  std::vector<Graph*> graphs;
  for (const Sample& sample : choose_samples(measures, selected_ids(trace, selection), most_events)) {
    Graph graph = read_graph(trace, selection, sample.ids);
    if (graph.program.tasks.empty()) continue;
    graph.sampled = !sample.whole;
    Piece& piece = pieces.emplace_back(Piece{sample.phase, 1, std::move(graph)});
    samples.emplace_back(&piece, sample.exact);
    graphs.push_back(&piece.graph);
  }
  trace_data_flow(catalog, graphs);
  read_thread_times(trace, graphs);
  Removed removed;
  for (Piece& piece : pieces) {
    Graph& graph = piece.graph;
    find_lengths(holes, graph);
    piece.recorded_ns = graph.recorded.span.length_ns() - graph.holes_ns;
    piece.passes = mark_passes(catalog, graph);
    const std::optional<Pace> pace = find_pace(catalog, holes, measures.host_waits, graph);
    piece.passes.locked = !pace && find_locks(catalog, graph);
    piece.streams = is_streaming(graph);
    try_replay(piece);
    const Removed own = take_profiler_out(catalog, piece);
    removed = {removed.measured_ns + own.measured_ns, removed.estimated_ns + own.estimated_ns};
    piece.loop = describe_loop(catalog, graph, piece.passes, pace);
    if (!piece.loop) piece.requests = describe_requests(catalog, graph, piece.passes);
  }
  weigh(*this, samples);
  platform =
      known_platform ? std::move(*known_platform) : fit_platform(catalog, {graphs.begin(), graphs.end()});
  profilers_gaps = profilers_gaps_of(*this);
  judge_disturbance(removed, *this);
}

Trust trust_with_disturbance(const TraceReader& trace) {
  const Ns overhead_ns = trace.catalog().info_number("overhead_ns");
  return overhead_ns >= kLeastDisturbingNs && disturbs(overhead_ns, measures_of(trace).span.recorded_ns())
             ? Model(trace, {}).trust
             : trust_of(trace, trace.catalog());
}

Ns Model::length_ns(Interval time) const {
  const Interval span = span_of_all(measures);
  time = {std::max(time.start_ns, span.start_ns), std::min(time.end_ns, span.end_ns)};
  return std::max<Ns>(0, time.length_ns() - holes.length_within_ns(time));
}

Ns Model::span_ns(size_t phase) const { return length_ns(measures.phases[phase].time); }

Ns Model::added_ns(size_t phase) const {
  Ns total_ns = profilers_gaps.length_within_ns(measures.phases[phase].time);
  for (const Piece* piece : pieces_of(phase)) total_ns += scaled(piece->added_ns, piece->weight);
  return std::clamp<Ns>(total_ns, 0, span_ns(phase));
}

std::vector<const Piece*> Model::pieces_of(size_t phase) const {
  std::vector<const Piece*> found;
  for (const Piece& piece : pieces) {
    if (piece.phase == phase) found.push_back(&piece);
  }
  return found;
}

bool Model::sampled() const {
  return std::any_of(pieces.begin(), pieces.end(), [](const Piece& piece) { return piece.graph.sampled; });
}

Place Model::place(const Piece& piece, Index step) const {
  const Index row = step == kNoIndex ? kNoIndex : piece.graph.program.steps[step].row;
  return row == kNoIndex ? Place{} : place_of(catalog, piece.graph.calls[row]);
}

// The private tables, because a stranger's trace may have redefined the views.
IdRange selected_ids(const TraceReader& trace, const Selection& selection) {
  if (selection.whole()) return {1, last_event_id(trace)};
  const auto as_id = [](int64_t value) {
    return static_cast<uint32_t>(std::clamp<int64_t>(value, 0, UINT32_MAX));
  };
  // In SQL, since decoding every selected row would cost as much as measuring them did.
  IdRange ids = {UINT32_MAX, 0};
  const Interval hull = selection.hull();
  for (const char* table : {"_transfers", "_runs"}) {
    Statement extremes(trace.database(),
                       fmt::format("select min(min(id, coalesce(call, id))), max(id) from {} where at_ns < "
                                   "{} and at_ns + end_dt > {} and {} in (0, device)",
                                   table, hull.end_ns, hull.start_ns, number(selection.device)));
    if (!extremes.step() || extremes.is_null(0)) continue;
    ids = {std::min(ids.first, as_id(extremes.integer(0))), std::max(ids.last, as_id(extremes.integer(1)))};
  }
  return ids;
}

bool has_wrong_clock(const Graph& graph) {
  const std::vector<Task>& tasks = graph.program.tasks;
  const auto early = std::count_if(tasks.begin(), tasks.end(), [&](const Task& task) {
    // A video frame flows without being asked for, and may be over when the host comes for it.
    return task.kind != TaskKind::stream &&
           graph.operation(task).end_ns < graph.recorded.steps[task.step].start_ns;
  });
  return ratio(early, static_cast<int64_t>(tasks.size())) > kWorstReplayError;
}

const Piece& weightiest(const std::vector<const Piece*>& pieces) {
  return **std::max_element(pieces.begin(), pieces.end(), [](const Piece* a, const Piece* b) {
    return a->stands_for_ns() < b->stands_for_ns();
  });
}

}  // namespace xferprof
