#include "core/analysis/advice/limit.h"

#include "core/analysis/advice/policy.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/model/streams.h"
#include "core/analysis/model/thread_times.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr Limit kResources[] = {Limit::compute, Limit::link, Limit::launch,
                                Limit::stream,  Limit::mpi,  Limit::host};
constexpr End kEnds[] = {End::likely, End::low, End::high};

// Calls visit(resource, length) for every length of the program that is some resource's.
template <class Visit>
void for_each_length(const Model& model, const Graph& graph, Program& program, Visit visit) {
  for (Task& task : program.tasks) {
    for (Ns* delay_ns : {&task.lag_ns, &task.turnaround_ns, &task.handover_ns})
      visit(Limit::launch, *delay_ns);
    if (task.kind == TaskKind::run) {
      Ns work_ns = task.service_ns - task.fixed_ns;
      visit(Limit::compute, work_ns);
      visit(Limit::launch, task.fixed_ns);
      task.service_ns = work_ns + task.fixed_ns;
    } else {
      const bool by_host =
          task.kind == TaskKind::cache || model.catalog.devices[graph.operation(task).device].shared_memory;
      visit(task.kind == TaskKind::stream ? Limit::stream
            : by_host                     ? Limit::host
                                          : Limit::link,
            task.service_ns);
    }
  }
  for (Step& step : program.steps) {
    for (Ns* own_ns : {&step.think_ns, &step.handover_ns}) visit(Limit::host, *own_ns);
    visit(Limit::launch, step.wake_ns);
    // A call that waited for something that is not in the graph is nobody's.
    if ((waits(step.role) || step.role == CallRole::transfer) && step.awaits.empty()) continue;
    const Limit resource = step.role == CallRole::mpi            ? Limit::mpi
                           : asks(step.role) || waits(step.role) ? Limit::launch
                                                                 : Limit::host;
    visit(resource, step.own_ns);
    for (const Index task : step.issues) visit(resource, program.tasks[task].issue_ns);
  }
}

Program program_for(const Model& model, const Graph& graph, End end) {
  Program program = program_on(model.platform, {end, End::likely}, graph);
  for (Task& task : program.tasks) {
    if (model.platform.dispatch_ns.source != Source::calibrated &&
        is_all_dispatch(model.platform, graph, task))
      task.fixed_ns = std::max(task.fixed_ns, std::min(task.service_ns, Policy::kAllDispatchNs));
  }
  return program;
}

ByResource totals_of(const Model& model, const Graph& graph, Program& program) {
  ByResource totals;
  for_each_length(model, graph, program,
                  [&](Limit resource, Ns length_ns) { totals[resource] += static_cast<double>(length_ns); });
  return totals;
}

double replayed_ns(const Model& model, const Graph& graph, Program program, Limit resource, double factor) {
  for_each_length(model, graph, program, [&](Limit own, Ns& length_ns) {
    if (own == resource) length_ns = scaled(length_ns, factor);
  });
  const std::optional<Schedule> schedule = simulate(program);
  return schedule ? static_cast<double>(schedule->length_ns()) : 0;
}

// Whether two ends of the costs' range give so alike a program that one replay does for both.
bool is_about_the_same(const ByResource& a, const ByResource& b, Ns span_ns) {
  constexpr double kNegligibleShare = 0.005;
  return std::all_of(std::begin(kResources), std::end(kResources), [&](Limit resource) {
    return std::abs(a[resource] - b[resource]) <= kNegligibleShare * static_cast<double>(span_ns);
  });
}

void add_replayed(const Model& model, const Piece& piece, Stakes& stakes) {
  ByResource likely_totals;
  ByResource likely_gains;
  for (const End end : kEnds) {
    Program program = program_for(model, piece.graph, end);
    const ByResource totals = totals_of(model, piece.graph, program);
    ByResource gains = likely_gains;
    if (end == End::likely || !is_about_the_same(totals, likely_totals, piece.recorded_ns)) {
      const double plain_ns = replayed_ns(model, piece.graph, program, Limit::unknown, 1);
      for (const Limit resource : kResources) {
        if (totals[resource] == 0) continue;
        gains[resource] = std::max(
            0.0, plain_ns - replayed_ns(model, piece.graph, program, resource, 1 / Policy::kSpeedUp));
        if (end != End::likely) continue;
        const double loss_ns = replayed_ns(model, piece.graph, program, resource, 2) - plain_ns;
        stakes.losses[resource] += piece.weight * std::clamp(loss_ns, 0.0, plain_ns);
      }
    }
    if (end == End::likely) std::tie(likely_totals, likely_gains) = std::pair(totals, gains);
    stakes.gains[static_cast<size_t>(end)].add(gains, piece.weight);
  }
}

void add_shares(const ByResource& shares_ns, End end, Stakes& stakes) {
  stakes.gains[static_cast<size_t>(end)].add(shares_ns, 1 - 1 / Policy::kSpeedUp);
  if (end == End::likely) stakes.losses.add(shares_ns);
}

// The one rule for what cannot be replayed: each resource decides the time in which it was busy.
void add_measured(const Model& model, const Piece& sample, const TimeSplit& split, Stakes& stakes) {
  ByResource busy;
  for (const Task& task : sample.graph.program.tasks)
    busy[task.kind == TaskKind::run ? Limit::compute : Limit::stream] +=
        task.kind == TaskKind::run || task.kind == TaskKind::stream ? static_cast<double>(task.service_ns)
                                                                    : 0;
  for (const End end : kEnds) {
    Program program = program_for(model, sample.graph, end);
    const ByResource totals = totals_of(model, sample.graph, program);
    double dispatch_ns = 0;
    for (const Task& task : program.tasks)
      dispatch_ns += task.kind == TaskKind::run ? static_cast<double>(task.fixed_ns) : 0;
    const auto part = [&](Ns measured_ns, double own_ns, Limit of) {
      return busy[of] > 0 ? static_cast<double>(measured_ns) * own_ns / busy[of] : 0;
    };
    ByResource shares;
    shares[Limit::compute] = part(split.compute_ns, totals[Limit::compute], Limit::compute);
    shares[Limit::launch] = part(split.compute_ns, dispatch_ns, Limit::compute);
    shares[Limit::stream] = part(split.stream_ns, totals[Limit::stream], Limit::stream);
    shares[Limit::link] = static_cast<double>(split.exposed_transfer_ns + split.hidden_transfer_ns);
    shares[Limit::mpi] = static_cast<double>(split.mpi_ns);
    // What was over before the host looked is the host's time too.
    shares[Limit::host] = static_cast<double>(split.host_ns + split.waiting_ns + split.setup_ns +
                                              split.cache_ns + split.compute_ns + split.stream_ns) -
                          shares[Limit::compute] - shares[Limit::launch] - shares[Limit::stream];
    add_shares(shares, end, stakes);
  }
}

void add_video(const Piece& piece, Stakes& stakes) {
  const Graph& graph = piece.graph;
  int64_t majority = 0;
  for (const Task& task : graph.program.tasks) {
    if (task.kind == TaskKind::stream) majority += flows_by_itself(graph, task) ? 1 : -1;
  }
  if (majority <= 0) return;
  std::vector<Interval> waiting;
  for (size_t at = 0; at < graph.program.steps.size(); ++at) {
    if (waits(graph.program.steps[at].role)) waiting.push_back(graph.recorded.steps[at]);
  }
  stakes.video_ns += piece.stands_for_ns();
  stakes.frame_waits_ns +=
      piece.weight *
      static_cast<double>(IntervalSet(std::move(waiting)).length_within_ns(graph.recorded.span));
}

}  // namespace

std::string_view name_of(Limit limit) {
  return code_name("unknown, link, compute, launch, host, stream, mpi, stuck, waiting",
                   static_cast<unsigned>(limit));
}

bool is_all_dispatch(const Platform& platform, const Graph& graph, const Task& task) {
  const Cost& dispatch_ns = platform.dispatch_ns;
  const Ns longest_ns = dispatch_ns.source == Source::calibrated
                            ? capped(kBarelyLongerThanDispatch * dispatch_ns.likely)
                            : Policy::kAllDispatchNs;
  return task.pool != kNoIndex && holds_dispatch(graph.runs[task.row]) &&
         graph.run_lengths.at(graph.runs[task.row].kernel).median_ns <= longest_ns;
}

void ByResource::add(const ByResource& other, double weight) {
  for (size_t at = 0; at < kLimits; ++at) ns[at] += weight * other.ns[at];
}

void Stakes::add(const Stakes& other) {
  length_ns += other.length_ns;
  replayed_ns += other.replayed_ns;
  late_ns += other.late_ns;
  paced_ns += other.paced_ns;
  video_ns += other.video_ns;
  frame_waits_ns += other.frame_waits_ns;
  waiting_ns += other.waiting_ns;
  working_ns += other.working_ns;
  for (size_t end = 0; end < gains.size(); ++end) gains[end].add(other.gains[end]);
  losses.add(other.losses);
}

Stakes stakes_of(const Model& model, size_t phase) {
  const std::vector<const Piece*> pieces = model.pieces_of(phase);
  const TimeSplit& split = model.measures.phase_splits[phase];
  Stakes stakes;
  stakes.length_ns = static_cast<double>(pieces.empty() ? split.recorded_ns() - split.profiler_ns
                                                        : model.span_ns(phase) - model.added_ns(phase));
  stakes.waiting_ns = static_cast<double>(split.waiting_ns);
  stakes.working_ns = static_cast<double>(split.host_ns + split.setup_ns + split.cache_ns);
  for (const Piece* piece : pieces) {
    if (piece->loop && piece->loop->pace && piece->loop->pace->sleeps)
      stakes.paced_ns += piece->stands_for_ns();
    if (piece->streams) add_video(*piece, stakes);
    // That is a late wake-up, and no wait for input.
    for (Index step = 0; step < piece->graph.program.steps.size(); ++step) {
      const Ns slept_ns = slept_between_polls_ns(model.measures.host_waits, piece->graph, step);
      stakes.waiting_ns = std::max(0.0, stakes.waiting_ns - piece->weight * static_cast<double>(slept_ns));
    }
    for (const Task& task : piece->graph.program.tasks) {
      const Operation& row = piece->graph.operation(task);
      if (row.end_timing == Timing::bound)
        stakes.late_ns +=
            piece->weight * static_cast<double>(std::clamp<Ns>(row.end_error_ns, 0, task.service_ns));
    }
  }
  // A replay keeps each MPI call as long as it was, so it cannot say what one rank gains from another.
  const auto has_obstacle = [](const Piece* piece) { return piece->obstacle.has_value(); };
  if (!pieces.empty() &&
      (model.measures.ranks.size() > 1 || std::any_of(pieces.begin(), pieces.end(), has_obstacle))) {
    TimeSplit own = split;
    own.host_ns -= std::clamp<Ns>(model.added_ns(phase) - split.profiler_ns, 0, split.host_ns);
    add_measured(model, weightiest(pieces), own, stakes);
    return stakes;
  }
  ByResource outside;  // of the pieces
  outside[Limit::mpi] = pieces.empty() ? static_cast<double>(split.mpi_ns) : 0;
  outside[Limit::host] = pieces.empty()
                             ? static_cast<double>(split.host_ns + split.waiting_ns + split.setup_ns)
                             : stakes.length_ns;
  for (const Piece* piece : pieces) {
    add_replayed(model, *piece, stakes);
    outside[Limit::host] =
        std::max(0.0, outside[Limit::host] -
                          piece->weight * static_cast<double>(piece->recorded_ns - piece->added_ns));
    stakes.replayed_ns = stakes.length_ns;
  }
  for (const End end : kEnds) add_shares(outside, end, stakes);
  return stakes;
}

Winner winner_of(const Stakes& stakes) {
  const auto best_of = [](const ByResource& times) {
    return *std::max_element(std::begin(kResources), std::end(kResources),
                             [&](Limit a, Limit b) { return times[a] < times[b]; });
  };
  // How far it falls behind the best, where it does so most.
  const auto regret_ns = [&](Limit resource) {
    double most_ns = 0;
    for (const ByResource& gains : stakes.gains)
      most_ns = std::max(most_ns, gains[best_of(gains)] - gains[resource]);
    return most_ns;
  };
  // Of those that never fall far behind, the best with the likely costs. Of stages in balance none gains much
  // alone, and then it is the one that decides most of the time.
  const double tie_ns = Policy::kTie * stakes.length_ns;
  ByResource scores;
  for (const Limit resource : kResources) {
    constexpr double kWeightOfLosses = 0.02;
    if (regret_ns(resource) <= tie_ns)
      scores[resource] = stakes.likely_gains()[resource] + kWeightOfLosses * stakes.losses[resource];
  }
  if (const Limit best = best_of(scores); scores[best] > 0) {
    // The host may look so late that it gains only if the device was done long before.
    const double possible_ns = stakes.gains[static_cast<size_t>(End::high)][best];
    const bool on_a_guess =
        best == Limit::host && possible_ns > tie_ns && possible_ns > 2 * stakes.likely_gains()[best];
    const Limit device =
        stakes.losses[Limit::stream] > stakes.losses[Limit::compute] ? Limit::stream : Limit::compute;
    return {best, on_a_guess ? device : Limit::unknown};
  }
  const Limit likely = best_of(stakes.likely_gains());
  for (const ByResource& gains : stakes.gains) {
    if (gains[best_of(gains)] - gains[likely] > tie_ns) return {likely, best_of(gains)};
  }
  return {};
}

}  // namespace xferprof
