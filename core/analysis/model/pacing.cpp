// Finds threads that wait for their input between iterations, and gives each a source that delivers it.
//
// A clock, or a thread that makes no calls, leaves no row. But work of a thread's own takes as long whatever
// came before it, while a wait for a source makes up for it: the iterations then begin more regularly than
// the gaps between them are long. On a busy machine, or with requests that come at random, the times tell
// nothing. A thread that is seen to sleep through its gaps is then taken to be fed, unless the times show
// that it sleeps for a fixed while, which is a delay like any other. So is one that sleeps while another
// works without a pause.
#include <cmath>
#include <set>
#include <tuple>

#include "core/analysis/model/passes.h"
#include "core/analysis/model/thread_times.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr size_t kFewestGaps = 8;
constexpr size_t kFewestSleeps = 3;
// In standard errors.
constexpr double kSignificant = 3;
// A shorter gap is the loop's own overhead.
constexpr double kLeastGapShare = 0.03;
// A thread that sleeps less than this, and whose times tell nothing, is more likely reading a file. Less
// sleep will do if the times at least lean towards a source.
constexpr double kLeastSleptShare = 0.25;
constexpr double kLeastSleptShareIfLeaning = 0.08;
constexpr double kLeaning = 1;
// In units of the gaps' own scatter; and the part of such a difference by which a gap may change by chance.
constexpr double kClearDifference = 5;
constexpr double kNoMakingUp = 0.35;

// The steps, one in each iteration, before which the thread spends most of its own time.
std::vector<Index> steps_after_gaps(const Graph& graph, const std::vector<Index>& thread) {
  struct Alike {
    Ns think_ns = 0;
    std::vector<Index> steps;
  };
  std::map<std::tuple<SiteId, FunctionId, TaskKind>, Alike> groups;
  for (const Index at : thread) {
    const Step& step = graph.program.steps[at];
    if (step.pass == kNoIndex || step.row == kNoIndex) continue;
    const Call& call = graph.calls[step.row];
    Alike& alike = groups[{call.site, call.function,
                           step.issues.empty() ? TaskKind::cache : graph.program.tasks[step.issues[0]].kind}];
    if (!alike.steps.empty() && graph.program.steps[alike.steps.back()].pass == step.pass) continue;
    if (!alike.steps.empty()) add_capped(alike.think_ns, step.think_ns);
    alike.steps.push_back(at);
  }
  const auto most = std::max_element(groups.begin(), groups.end(), [](const auto& a, const auto& b) {
    return a.second.think_ns < b.second.think_ns;
  });
  return most == groups.end() ? std::vector<Index>() : most->second.steps;
}

// By how many standard errors the periods are more regular than the gaps.
double regularity(const std::vector<double>& periods_ns, const std::vector<double>& gaps_ns) {
  const double period_ns = median(periods_ns);
  const double gap_ns = median(gaps_ns);
  std::vector<double> gains;
  std::vector<double> sizes;
  for (size_t at = 0; at < gaps_ns.size(); ++at) {
    gains.push_back(std::abs(gaps_ns[at] - gap_ns) - std::abs(periods_ns[at] - period_ns));
    sizes.push_back(std::abs(gains.back()));
  }
  // One stall must not outvote the rest.
  const double most = quantile(sizes, 0.75);
  double sum = 0;
  double squares = 0;
  for (const double gain : gains) {
    sum += std::clamp(gain, -most, most);
    squares += std::min(gain * gain, most * most);
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

// An iteration whose work is clearly longer or shorter than usual is an experiment: a wait for a source makes
// up for it, and a fixed delay does not. The first is none, since its input may have been there already.
bool ignores_the_work(const std::vector<double>& periods_ns, const std::vector<double>& gaps_ns) {
  const double usual_gap_ns = median(gaps_ns);
  std::vector<double> works_ns;
  std::vector<double> scatter_ns;
  for (size_t at = 0; at < gaps_ns.size(); ++at) {
    works_ns.push_back(periods_ns[at] - gaps_ns[at]);
    scatter_ns.push_back(std::abs(gaps_ns[at] - usual_gap_ns));
  }
  const double usual_work_ns = median(works_ns);
  const double clear_ns = kClearDifference * median(scatter_ns);
  int votes = 0;
  for (size_t at = 1; at < gaps_ns.size(); ++at) {
    const double longer_ns = works_ns[at] - usual_work_ns;
    if (std::abs(longer_ns) <= clear_ns) continue;
    const double made_up_share = (usual_gap_ns - gaps_ns[at]) / std::min(longer_ns, usual_gap_ns);
    votes += std::abs(made_up_share) < kNoMakingUp ? 1 : -1;
  }
  return votes > 0;
}

// Where the times do not tell: a thread other than the main one, whose first input took a whole period to
// come, or which finishes each iteration before the next and yet takes turns among buffers.
bool looks_fed(const Catalog& catalog, const Graph& graph, const std::vector<Index>& thread, double period_ns,
               double gap_ns) {
  const Step& first = graph.program.steps[thread.front()];
  if (first.row == kNoIndex) return false;
  const Call& call = graph.calls[first.row];
  if (call.process == ProcessId::none || !known(catalog.processes[call.process].pid) ||
      catalog.processes[call.process].pid == number(call.thread))
    return false;
  const auto lead_ns = static_cast<double>(first.handover_ns);
  if (first.pass != kNoIndex && lead_ns > 1.5 * gap_ns && std::abs(lead_ns - period_ns) < period_ns / 4)
    return true;
  std::map<std::pair<BufferId, int64_t>, std::set<Index>> users;
  std::set<Index> passes;
  bool serial = true;
  bool collects = false;
  Index last_pass = 0;
  for (const Index at : thread) {
    const Step& step = graph.program.steps[at];
    if (step.pass == kNoIndex) continue;
    serial = serial && step.pass >= last_pass;
    collects = collects || waits(step.role);
    passes.insert(last_pass = step.pass);
    for (const Index task : step.issues) {
      if (graph.program.tasks[task].kind == TaskKind::upload && !graph.uses[task].empty())
        users[{graph.uses[task][0].root, graph.uses[task][0].begin}].insert(step.pass);
    }
  }
  const auto takes_turns = [&](const auto& entry) {
    return entry.second.size() > 1 && 3 * entry.second.size() < 2 * passes.size();
  };
  return serial && collects && !users.empty() && std::all_of(users.begin(), users.end(), takes_turns);
}

void add_source(const std::vector<Index>& fed, Graph& graph) {
  Program& program = graph.program;
  std::vector<Index> source;
  // It begins with the thread's first iteration, wherever a change puts that.
  Index before = fed.front();
  for (auto at = fed.begin() + 1; at != fed.end(); ++at) {
    const Ns due_ns = graph.recorded.steps[*at].start_ns;
    Step delivery;
    delivery.thread = static_cast<Index>(program.threads.size());
    if (source.empty()) {
      delivery.handed_by = before;
      delivery.handover_ns = due_ns - graph.recorded.steps[before].end_ns;
    } else {
      delivery.think_ns = due_ns - graph.recorded.steps[before].end_ns;
    }
    source.push_back(before = static_cast<Index>(program.steps.size()));
    program.steps.push_back(delivery);
    graph.recorded.steps.push_back({due_ns, due_ns});
    Step& step = program.steps[*at];
    step.think_ns = step.handover_ns = 0;
    step.handed_by = before;
  }
  program.threads.push_back(std::move(source));
}

// One thread's waits for its input, if it has any. `alone`: no other thread asks for work.
struct Feed {
  std::vector<Index> steps;
  Pace pace;
  std::optional<ThreadKey> producer;
};
std::optional<Feed> find_feed(const Catalog& catalog, const IntervalSet& waits, const Graph& graph,
                              const std::vector<Index>& thread, bool alone) {
  const std::vector<Index> fed = steps_after_gaps(graph, thread);
  if (fed.size() <= kFewestSleeps) return std::nullopt;
  std::vector<double> periods_ns;
  std::vector<double> gaps_ns;
  Ns slept_ns = 0;
  Ns blocked_ns = 0;
  Ns all_gaps_ns = 0;
  for (size_t at = 1; at < fed.size(); ++at) {
    const Ns due_ns = graph.recorded.steps[fed[at]].start_ns;
    const Ns gap_ns = graph.program.steps[fed[at]].think_ns;
    periods_ns.push_back(static_cast<double>(due_ns - graph.recorded.steps[fed[at - 1]].start_ns));
    gaps_ns.push_back(static_cast<double>(gap_ns));
    add_capped(all_gaps_ns, gap_ns);
    slept_ns += waits.length_within_ns({due_ns - gap_ns, due_ns});
    blocked_ns += sleeps_of(graph, graph.program.steps[fed[at]]).length_within_ns({due_ns - gap_ns, due_ns});
  }
  const Ns length_ns = graph.recorded.steps[fed.back()].start_ns - graph.recorded.steps[fed[0]].start_ns;
  const double period_ns = median(periods_ns);
  const double gap_ns = median(gaps_ns);
  const double evidence = regularity(periods_ns, gaps_ns);
  // Threads that compete for the device keep each other's time.
  const bool by_times = alone && fed.size() > kFewestGaps && gap_ns >= kLeastGapShare * period_ns &&
                        (evidence >= kSignificant || looks_fed(catalog, graph, thread, period_ns, gap_ns));
  const double slept = ratio(slept_ns, length_ns);
  const bool by_states = slept >= (evidence >= kLeaning ? kLeastSleptShareIfLeaning : kLeastSleptShare) &&
                         2 * slept_ns > all_gaps_ns;
  const bool fixed_delay = evidence < -kSignificant || (!by_times && ignores_the_work(periods_ns, gaps_ns));
  const Call& call = graph.calls[graph.program.steps[fed[1]].row];
  const bool waits_for_thread =
      ratio(blocked_ns, length_ns) >= kLeastGapShare && 2 * blocked_ns > all_gaps_ns;
  const std::optional<ThreadKey> producer =
      waits_for_thread ? busy_bystander(graph, call.process) : std::nullopt;
  if (fixed_delay || !(by_times || by_states || producer)) return std::nullopt;
  // Requests that come at random have a median far from their mean.
  const auto count = static_cast<Ns>(periods_ns.size());
  return Feed{fed,
              by_times
                  ? Pace{capped(period_ns), capped(gap_ns), call.id, slept >= kLeastGapShare}
                  : Pace{length_ns / count, (by_states ? slept_ns : blocked_ns) / count, call.id, by_states},
              producer};
}

}  // namespace

std::optional<Pace> find_pace(const Catalog& catalog, const IntervalSet& holes, const IntervalSet& waits,
                              Graph& graph) {
  if (holes.length_within_ns(graph.recorded.span) > 0) return std::nullopt;
  const auto asks_for_work = [&](Index at) {
    const std::vector<Index>& tasks = graph.program.steps[at].issues;
    return !tasks.empty() && !graph.goes(graph.program.tasks[tasks[0]], Direction::d2h);
  };
  std::vector<const std::vector<Index>*> askers;
  for (const std::vector<Index>& thread : graph.program.threads) {
    if (std::any_of(thread.begin(), thread.end(), asks_for_work)) askers.push_back(&thread);
  }
  std::vector<Feed> feeds;
  double inputs_per_ns = 0;
  for (const std::vector<Index>* thread : askers) {
    std::optional<Feed> feed = find_feed(catalog, waits, graph, *thread, askers.size() == 1);
    if (!feed) return std::nullopt;
    inputs_per_ns += ratio(1, feed->pace.period_ns);
    feeds.push_back(std::move(*feed));
  }
  if (feeds.empty()) return std::nullopt;
  for (const Feed& feed : feeds) {
    if (feed.producer) graph.producers[static_cast<Index>(graph.program.threads.size())] = *feed.producer;
    add_source(feed.steps, graph);
  }
  Pace pace = feeds.front().pace;
  if (feeds.size() > 1 && inputs_per_ns > 0) pace.period_ns = capped(1 / inputs_per_ns);
  return pace;
}

}  // namespace xferprof
