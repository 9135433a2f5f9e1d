#include "core/analysis/changes/prediction.h"

#include <set>

#include "core/analysis/changes/conditions.h"
#include "core/analysis/changes/in_flight.h"
#include "core/analysis/finalise.h"
#include "core/analysis/model/pageable.h"
#include "core/analysis/model/saving.h"
#include "core/analysis/model/sharing.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

// A change that suits less of the span than this is declined, and so is a trace of which more cannot be
// replayed.
constexpr double kNegligibleShare = 0.1;
// How far a rewrite lands from its prediction when every cost is known, and how much the delays round calls
// move from one run of a program to the next.
constexpr double kModelError = 0.03;
constexpr double kDelayError = 0.5;
constexpr double kNoticeableVagueness = 0.02;
// Of a range's two ends.
constexpr double kWidestGuess = 2.5;
// Timing a command by a callback, as the first release did, cost NVIDIA's driver 26 us.
constexpr double kMostTimingCostNs = 30'000;

struct Outcome {
  Rewrite rewrite;
  Obstacle obstacle;
  Schedule schedule;
};

// How long runs took whose ends were seen late means little to a change of the host's own code, if they are a
// small part of the time.
bool can_do_without_run_lengths(const Piece& piece, const Changes& changes) {
  const auto is_of_host = [](const Change& change) { return !change.host_part.empty(); };
  if (piece.obstacle || changes.list().empty() ||
      !std::all_of(changes.list().begin(), changes.list().end(), is_of_host))
    return false;
  const VagueRuns vague = vague_runs(piece.graph);
  return vague.of > 0 && ratio(vague.error_ns, piece.recorded_ns) <= kNegligibleShare;
}

Outcome replay_changed(const Model& model, const Piece& piece, const Changes& changes, Guess guess) {
  Outcome outcome = {{model, piece, guess, program_on(model.platform, guess, piece.graph)},
                     can_do_without_run_lengths(piece, changes) ? Obstacle() : needs_lengths(model, piece)};
  for (const Change& change : changes.list()) {
    const bool splits_time =
        !change.kernel.empty() || change.stage == Stage::regrouping || change.stage == Stage::order;
    if (!outcome.obstacle && piece.streams && splits_time) outcome.obstacle = {"declined.streams"};
    if (!outcome.obstacle && !change.kernel.empty()) outcome.obstacle = needs_own_time(model, change.kernel);
    if (!outcome.obstacle) outcome.obstacle = change.apply(outcome.rewrite);
  }
  if (outcome.obstacle) return outcome;
  if (outcome.rewrite.in_flight > 0) interleave_passes(outcome.rewrite);
  std::optional<Schedule> schedule = simulate(outcome.rewrite.program);
  if (schedule) {
    outcome.schedule = std::move(*schedule);
  } else {
    outcome.obstacle = {"declined.deadlock"};
  }
  return outcome;
}

// Without the parts that do not grow with size: no schedule is shorter.
Ns busiest_lane_ns(const Outcome& outcome) {
  const Program& program = outcome.rewrite.program;
  std::vector<Ns> busy_ns(program.lanes.size() + 1);
  for (size_t at = 0; at < program.tasks.size(); ++at) {
    const Index lane = outcome.schedule.tasks[at].lane;
    if (lane != kNoIndex)
      add_capped(busy_ns[lane], program.tasks[at].service_ns - program.tasks[at].fixed_ns);
  }
  return *std::max_element(busy_ns.begin(), busy_ns.end());
}

// The part of a path that is up to the operating system. The end of each operation wakes some thread, of the
// driver or of the host, and the host's view of the operation includes that.
double delays_on(const CriticalPath& path, const Platform& platform, const Graph& graph) {
  const bool hosts_view = graph.operation(graph.program.tasks.front()).end_timing != Timing::device;
  double total_ns = 0;
  for (const PathSegment& segment : path.segments) {
    const auto length_ns = static_cast<double>(segment.end_ns - segment.start_ns);
    if (segment.kind == PathKind::latency) total_ns += length_ns;
    if (hosts_view && segment.kind <= PathKind::download)
      total_ns += std::min(length_ns, platform.wake_ns.high);
  }
  return total_ns;
}

// A phase that the changes to its order do not suit still gets the faster kernel or link.
Changes only_resources(const Changes& changes) {
  Changes kept;
  for (const Change& change : changes.list()) {
    if (change.stage == Stage::resources) kept.add(change);
  }
  return kept;
}

void check_kernels(const Model& model, const Changes& changes) {
  std::set<std::string> kernels;
  for (const Piece& piece : model.pieces) {
    for (const Run& run : piece.graph.runs) kernels.insert(model.catalog.text(run.kernel));
  }
  for (const DeviceMeasures& device : model.measures.devices) {
    for (const UnitUse& unit : device.units) {
      if (unit.runs > 0 || !unit.observed()) kernels.insert(model.catalog.text(unit.kernel));
    }
  }
  kernels.erase("");
  for (const Change& change : changes.list()) {
    if (change.kernel.empty() || kernels.count(change.kernel) > 0) continue;
    std::string choices;
    for (const std::string& kernel : kernels) choices += (choices.empty() ? "" : ", ") + kernel;
    fail("no kernel called '{}' ran: the trace has {}", change.kernel, choices.empty() ? "none" : choices);
  }
}

void add_new(const Remarks& more, Remarks& remarks) {
  for (const Remark& remark : more) {
    const auto same = [&](const Remark& each) { return each.code == remark.code; };
    if (std::none_of(remarks.begin(), remarks.end(), same)) remarks.push_back(remark);
  }
}

class Predictor {
 public:
  Predictor(const Model& model, const Changes& changes) : model_(model), changes_(changes) {}

  Prediction predict(std::optional<OutputFile> output) {
    prediction_ = {changes_.as_options(), model_.trust};
    if (!model_.pieces.empty()) prediction_.measured_ns = model_.span_ns();
    prediction_.disturbance = model_.disturbance;
    prediction_.calibrated = model_.platform.calibration.has_value();
    if ((prediction_.declined = replay_all())) return prediction_;
    add_up();
    if (is_guesswork()) {
      return {prediction_.options, prediction_.trust, Remark{"declined.unknown_costs"},
              prediction_.measured_ns, prediction_.disturbance};
    }
    if (!changes_.list().empty()) allow_for_the_driver();
    add_assumptions();
    if (output) save(std::move(*output));
    return prediction_;
  }

 private:
  struct Part {
    Outcome outcome;
    Changes changes;   // that it got
    Obstacle refusal;  // of the others
  };

  Obstacle replay_all() {
    if (is_emulated(model_.catalog, model_.measures)) return Remark{"declined.emulation"};
    for (const Change& change : changes_.list()) {
      if (Obstacle obstacle = change.kernel.empty() ? Obstacle() : needs_own_time(model_, change.kernel))
        return obstacle;
    }
    if (model_.pieces.empty()) return Remark{"declined.nothing_finished"};
    for (const Change& change : changes_.list()) {
      if (Obstacle obstacle = change.check ? change.check(model_) : Obstacle()) return obstacle;
    }
    double changed_ns = 0;
    double unreplayed_ns = 0;
    bool has_effect = false;
    for (const Piece& piece : model_.pieces) {
      Outcome outcome = replay_changed(model_, piece, changes_, {});
      const Obstacle refusal = outcome.obstacle;
      const Changes changes = refusal ? only_resources(changes_) : changes_;
      parts_.push_back(
          {refusal ? replay_changed(model_, piece, changes, {}) : std::move(outcome), changes, refusal});
      if (!refusal) {
        changed_ns += piece.stands_for_ns();
        const Ns length_ns = parts_.back().outcome.schedule.length_ns();
        has_effect = has_effect || std::abs(ratio(length_ns, piece.replayed_ns) - 1) > kModelError;
      }
      if (parts_.back().outcome.obstacle) unreplayed_ns += piece.stands_for_ns();
    }
    const Part* refused = nullptr;
    double all_ns = 0;
    for (const Part& part : parts_) {
      const double part_ns = part.outcome.rewrite.piece.stands_for_ns();
      all_ns += part_ns;
      if (part.refusal && (refused == nullptr || part_ns > refused->outcome.rewrite.piece.stands_for_ns()))
        refused = &part;
    }
    // "No gain" from the lesser phases would hide why the main one cannot be changed.
    const double too_little_ns = (has_effect ? kNegligibleShare : 0.5) * all_ns;
    const bool too_little = changed_ns <= too_little_ns || unreplayed_ns > kNegligibleShare * all_ns;
    return refused != nullptr && too_little ? refused->refusal : Obstacle();
  }

  // The piece's length at a corner of the platform's ranges, over its length there with no change.
  double relative_length(const Part& part, Guess guess) const {
    const Piece& piece = part.outcome.rewrite.piece;
    const Outcome changed = replay_changed(model_, piece, part.changes, guess);
    const std::optional<Schedule> plain = simulate(program_on(model_.platform, guess, piece.graph));
    return changed.obstacle || !plain ? 1 : ratio(changed.schedule.length_ns(), plain->length_ns());
  }

  // By the changes, of the host's time between the phases of a part and of the one before it.
  Ns saved_before_ns(size_t at) const {
    Ns saved_ns = 0;
    for (const Change& change : changes_.list()) {
      if (at > 0 && change.saved_between_ns)
        saved_ns += change.saved_between_ns(model_, model_.pieces[at - 1], model_.pieces[at]);
    }
    return saved_ns;
  }

  void add_up() {
    constexpr Guess kCorners[] = {
        {End::low, End::low}, {End::low, End::high}, {End::high, End::low}, {End::high, End::high}};
    // Between the phases, and in those that stay.
    auto rest_ns = static_cast<double>(model_.span_ns() - model_.disturbance.added_ns);
    double replayed_ns = 0;
    double predicted_ns = 0;
    double changed_ns = 0;
    double delays_ns = 0;
    std::array<double, std::size(kCorners)> corners_ns{};
    for (const Part& part : parts_) {
      const Piece& piece = part.outcome.rewrite.piece;
      if (part.outcome.obstacle) continue;
      const Schedule& schedule = part.outcome.schedule;
      const double plain_ns = piece.weight * static_cast<double>(piece.replayed_ns);
      const bool changed = !part.changes.list().empty();
      const double piece_ns = changed ? piece.weight * static_cast<double>(schedule.length_ns()) : plain_ns;
      rest_ns -= piece.weight * static_cast<double>(piece.recorded_ns - piece.added_ns);
      replayed_ns += plain_ns;
      predicted_ns += piece_ns;
      changed_ns += changed ? piece_ns : 0;
      for (size_t at = 0; at < corners_ns.size(); ++at)
        corners_ns[at] += changed ? plain_ns * relative_length(part, kCorners[at]) : plain_ns;
      const CriticalPath path = critical_path_of(piece.graph, part.outcome.rewrite.program, schedule);
      for (size_t kind = 0; kind < kPathKinds; ++kind)
        prediction_.path_ns[kind] += scaled(path.total_ns[kind], piece.weight);
      delays_ns += piece.weight * delays_on(path, model_.platform, piece.graph);
    }
    prediction_.replayed_ns = capped(std::round(rest_ns + replayed_ns));
    for (size_t at = 0; at < parts_.size(); ++at) rest_ns -= static_cast<double>(saved_before_ns(at));
    const auto total = [&](double ns) { return capped(std::round(rest_ns + ns)); };
    const auto on_path = [&](PathKind kind) -> Ns& { return prediction_.path_ns[static_cast<size_t>(kind)]; };
    on_path(PathKind::host) += total(0);
    const double error_ns =
        changed_ns > 0 ? kModelError * (rest_ns + predicted_ns) + kDelayError * delays_ns : 0;
    prediction_.predicted_ns = total(predicted_ns);
    const auto [least, most] = std::minmax_element(corners_ns.begin(), corners_ns.end());
    prediction_.predicted_min_ns = std::max<Ns>(0, total(std::min(*least, predicted_ns) - error_ns));
    prediction_.predicted_max_ns = total(std::max(*most, predicted_ns) + error_ns);
  }

  // The usual costs are those of cards. Where a prediction for another driver turns on them, its range need
  // not hold.
  bool is_guesswork() const {
    const Graph& graph = parts_.front().outcome.rewrite.graph();
    return !prediction_.calibrated &&
           prediction_.predicted_max_ns > scaled(prediction_.predicted_min_ns, kWidestGuess) &&
           is_timed_by_driver(model_.catalog, graph.operation(graph.program.tasks.front()));
  }

  // What no corner of the platform covers.
  void allow_for_the_driver() {
    Ns unknown_cost_ns = 0;
    Ns slack_ns = 0;
    Ns copied_ns = 0;
    for (const Part& part : parts_) {
      const Rewrite& rewrite = part.outcome.rewrite;
      if (part.outcome.obstacle) continue;
      const double weight = rewrite.piece.weight;
      unknown_cost_ns +=
          scaled(operations_of_unknown_cost(model_.catalog, rewrite.graph()), weight * kMostTimingCostNs);
      slack_ns += scaled(part.outcome.schedule.length_ns() - busiest_lane_ns(part.outcome), weight);
      if (rewrite.overlaps)
        copied_ns += scaled(possibly_pageable_ns(model_.catalog, model_.platform, rewrite.graph()), weight);
    }
    Prediction& made = prediction_;
    const Ns too_long_ns = std::min(unknown_cost_ns, slack_ns);
    made.predicted_min_ns = std::min(made.predicted_min_ns, made.predicted_ns - too_long_ns);
    if (ratio(too_long_ns, made.predicted_ns) > kModelError)
      driver_remarks_.push_back({"assumed.unknown_driver_cost"});
    if (ratio(copied_ns, made.predicted_ns) <= kModelError) return;
    made.predicted_max_ns =
        std::max(made.predicted_max_ns, std::min(made.replayed_ns, made.predicted_ns + copied_ns));
    driver_remarks_.push_back({"assumed.maybe_pageable"});
  }

  bool predicts_sharing(Sharing sharing) const {
    return std::any_of(parts_.begin(), parts_.end(), [&](const Part& part) {
      return !part.outcome.obstacle && !part.changes.list().empty() &&
             has_sharing(part.outcome.rewrite.program, part.outcome.schedule, sharing);
    });
  }

  void add_assumptions() {
    Remarks& list = prediction_.assumptions;
    VagueRuns vague;
    int64_t operations = 0;
    std::set<size_t> refused;
    for (const Part& part : parts_) {
      const Piece& piece = part.outcome.rewrite.piece;
      add_new(part.outcome.rewrite.conditions, prediction_.conditions);
      add_new(part.outcome.rewrite.assumptions, list);
      if (piece.loop && piece.loop->pace)
        add_new({{"assumed.paced", {{"period_ns", piece.loop->pace->period_ns}}}}, list);
      const bool matters = static_cast<double>(model_.span_ns(piece.phase)) >
                           kNegligibleShare * static_cast<double>(model_.span_ns());
      if (part.refusal && matters && refused.insert(piece.phase).second)
        list.push_back(
            {"assumed.phase_stays", {{"phase", piece.phase + 1}, {"why", Remarks{*part.refusal}}}});
      const VagueRuns own = vague_runs(piece.graph);
      vague.count += own.count;
      vague.error_ns += scaled(own.error_ns, piece.weight);
      operations += static_cast<int64_t>(piece.graph.program.tasks.size());
    }
    const auto add_if = [&](bool holds, Remark remark) {
      if (holds) list.push_back(std::move(remark));
    };
    const Platform& platform = model_.platform;
    add_if(predicts_sharing(Sharing::link),
           {"assumed.link_sharing", {{"slower_share", platform.link_slowdown.high}}});
    add_if(predicts_sharing(Sharing::cus),
           {"assumed.cu_sharing", {{"slower_share", platform.cu_slowdown.high}}});
    add_if(ratio(vague.error_ns, model_.span_ns()) > kNoticeableVagueness,
           {"assumed.late_ends", {{"runs", vague.count}, {"error_ns", vague.error_ns}}});
    add_new(driver_remarks_, list);
    add_if(platform.belies_calibration, {"note.calibration_belied"});
    add_if(!model_.measures.ranks.empty(), {"assumed.mpi"});
    add_if(!model_.holes.empty(), {"assumed.holes"});
    add_if(model_.sampled(), {"assumed.sampled", {{"operations", operations}}});
  }

  // The pieces follow each other as closely as they did; samples, with nothing between them.
  void save(OutputFile output) const {
    TraceWriter writer(std::move(output), "predicted");
    ScheduleWriter schedules(model_.trace, false, writer);
    const Graph* last = nullptr;
    Ns end_ns = 0;
    Ns saved_ns = model_.span_ns();
    for (size_t at = 0; at < parts_.size(); ++at) {
      const Part& part = parts_[at];
      const Piece& piece = part.outcome.rewrite.piece;
      const Graph& graph = piece.graph;
      const bool replayed = !part.outcome.obstacle;
      const Schedule& schedule = replayed ? part.outcome.schedule : graph.recorded;
      const Ns start_ns =
          last == nullptr ? graph.recorded.span.start_ns
          : last->sampled || graph.sampled
              ? end_ns
              : end_ns + model_.length_ns({last->recorded.span.end_ns, graph.recorded.span.start_ns}) -
                    saved_before_ns(at);
      schedules.add(graph, replayed ? part.outcome.rewrite.program : graph.program, schedule,
                    start_ns - schedule.span.start_ns);
      end_ns = start_ns + schedule.length_ns();
      if (graph.sampled) saved_ns -= capped(piece.stands_for_ns()) - piece.recorded_ns;
      last = &graph;
    }
    schedules.finish();
    Catalog& catalog = writer.catalog();
    catalog.info["prediction"] = as_flags(prediction_.options);
    const Ns whole_ns =
        model_.selection.whole() ? model_.span_ns() : measures_of(model_.trace).span.recorded_ns();
    if (saved_ns < whole_ns) {
      catalog.info["predicted_from_ns"] = std::to_string(saved_ns);
      catalog.info["recorded_span_ns"] = std::to_string(whole_ns);
    }
    finalise(writer);
    writer.commit();
  }

  const Model& model_;
  const Changes& changes_;
  std::deque<Part> parts_;
  Prediction prediction_;
  Remarks driver_remarks_;
};

// Where nothing can be replayed, calls that are left out save their own time, as far as the device stood
// idle.
Ns measured_saving_ns(const Model& model, const Piece& piece, const Changes& changes) {
  Rewrite rewrite = {model, piece, {}, piece.graph.program};
  for (const Change& change : changes.list()) {
    if (change.stage != Stage::resources || change.apply(rewrite)) return 0;
  }
  const Schedule& recorded = piece.graph.recorded;
  std::vector<Interval> saved;
  std::vector<Interval> busy;
  for (size_t at = 0; at < recorded.steps.size(); ++at) {
    const Ns start_ns = recorded.steps[at].start_ns;
    saved.push_back(
        {start_ns, start_ns + piece.graph.program.steps[at].own_ns - rewrite.program.steps[at].own_ns});
  }
  for (size_t at = 0; at < recorded.tasks.size(); ++at) {
    const Interval served = recorded.tasks[at].served;
    const Ns cut_ns =
        served.end_ns - (piece.graph.program.tasks[at].service_ns - rewrite.program.tasks[at].service_ns);
    busy.push_back({served.start_ns, cut_ns});
    saved.push_back({cut_ns, served.end_ns});
  }
  return (IntervalSet(std::move(saved)) - IntervalSet(std::move(busy))).length_within_ns(recorded.span);
}

}  // namespace

double Prediction::replay_error() const {
  return measured_ns > 0 ? std::abs(ratio(replayed_ns + disturbance.added_ns, measured_ns) - 1) : 0;
}

Prediction predict(const Model& model, const Changes& changes, std::optional<OutputFile> output) {
  check_kernels(model, changes);
  return Predictor(model, changes).predict(std::move(output));
}

Prediction whatif(const TraceReader& trace, const Selection& selection, const Changes& changes,
                  std::optional<OutputFile> output, const Target& target) {
  int64_t events = kEventsForWhatif;
  for (const Change& change : changes.list()) events /= change.growth;
  if (!is_projected(trace.catalog(), target))
    return predict(Model(trace, selection, events), changes, std::move(output));
  Target onto = target;
  Changes others;
  for (const Change& change : changes.list()) {
    if (change.link_bytes_per_second > 0 && !target.link && is_hardware_emulation(trace.catalog())) {
      onto.link = stated_link(change.link_bytes_per_second);
    } else {
      others.add(change);
    }
  }
  const std::variant<Projection, Remark> result = project(trace, onto, selection);
  if (const Remark* obstacle = std::get_if<Remark>(&result)) {
    return {others.as_options(), trust_of(trace, trace.catalog()),
            Remark{"declined.no_projection", {{"why", Remarks{*obstacle}}}}};
  }
  const auto& projection = std::get<Projection>(result);
  const Model model(projection.trace, {{}, {}, selection.skip}, events, projection.exact_platform());
  Prediction prediction = predict(model, others, std::move(output));
  Remarks misfits = projection.banks.misfits;
  int depth = 1;
  for (const Piece& piece : model.pieces) depth = std::max(depth, piece.loop ? piece.loop->depth : 1);
  if (const auto warning = projection.banks.warning_of_sets(others.sets(), depth))
    misfits.push_back(*warning);
  for (const Remarks& remarks : {projection.assumptions, misfits})
    prediction.assumptions.insert(prediction.assumptions.begin(), remarks.begin(), remarks.end());
  return prediction;
}

Ns saving_in(const Model& model, size_t phase, const Changes& changes) {
  Ns saving_ns = 0;
  for (const Piece* piece : model.pieces_of(phase)) {
    if (piece->obstacle) {
      saving_ns += scaled(measured_saving_ns(model, *piece, changes), piece->weight);
    } else if (const Outcome outcome = replay_changed(model, *piece, changes, {}); !outcome.obstacle) {
      saving_ns += scaled(piece->replayed_ns - outcome.schedule.length_ns(), piece->weight);
    }
  }
  return saving_ns;
}

}  // namespace xferprof
