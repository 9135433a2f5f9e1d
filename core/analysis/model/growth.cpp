#include "core/analysis/model/growth.h"

#include <utility>

#include "core/analysis/model/call_names.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

// Up to this, the time between two calls may be all the profiler's and the runtime's. In emulation each call
// also sleeps on a socket, and the code after it finds cold caches.
constexpr double kCodeNoiseNs = 20'000;
constexpr double kEmulatedCodeNoiseNs = 50'000;
// The simulator takes the processor from the host for less than this, so a longer stretch is the host's own.
constexpr Ns kLongestPreemptionNs = 20'000'000;
// The quartiles of things that are alike lie within this part of their median.
constexpr double kAlikeSpread = 0.25;
// Two runs of one program differ by this much in what the host's clock times.
constexpr double kBetweenRunsShare = 0.05;
// Fewer than this do not show their scatter, which is then taken for this part of their length.
constexpr size_t kFewestForScatter = 3;
constexpr double kUnknownScatter = 0.25;
// Such code also runs for the first time, and waits for its pages.
constexpr double kFirstUseNs = 100'000;
// What a kernel's pipeline may take to fill, which does not grow.
constexpr double kLongestPrologueNs = 2'000;
// A stretch of code this many times as long as its likes is a stall, or work that only some iterations do.
constexpr double kOutstanding = 4;
// Stalls are not as equal as this, and two of them even less.
constexpr double kEqualSpread = 0.1;
constexpr double kEqualSpreadOfTwo = 0.03;

bool has_uneven_transfers(const Graph& graph) {
  std::map<std::pair<BufferId, Direction>, int64_t> first_bytes;
  return std::any_of(graph.transfers.begin(), graph.transfers.end(), [&](const Transfer& row) {
    return first_bytes.try_emplace({row.buffer, row.direction}, row.bytes).first->second != row.bytes;
  });
}

std::map<ThreadKey, IntervalSet> preempted_times(const TraceReader& trace) {
  std::map<ThreadKey, IntervalSet> times;
  const std::string condition = fmt::format("state = {}", static_cast<int>(HostState::preempted));
  Cursor<StateSpan> cursor = trace.rows<StateSpan>({}, Order::by_start, {{}, condition});
  while (const StateSpan* span = cursor.next())
    times[{span->process, span->thread}].append({span->start_ns, span->end_ns});
  return times;
}

}  // namespace

struct Growth::Sample {
  std::vector<double> lengths_ns;  // without what is known to be fixed
  bool exact = false;              // the simulator counted them
  bool by_design = false;          // they differ with their work, and not through delays
  bool in_span = false;
  double unsure_fixed_ns = 0;

  double spread_ns() const { return quantile(lengths_ns, 0.75) - quantile(lengths_ns, 0.25); }
  bool is_tight() const { return spread_ns() <= kAlikeSpread * median(lengths_ns); }
  // A busy machine only ever makes things longer.
  double typical_ns() const {
    return by_design || is_tight() ? median(lengths_ns) : quantile(lengths_ns, 0.1);
  }
  // Twice the standard error of a median is about this.
  double error_ns() const {
    if (exact) return 0;
    const double scatter_ns = lengths_ns.size() < kFewestForScatter
                                  ? kUnknownScatter * median(lengths_ns) + kFirstUseNs
                                  : 2 * spread_ns() / std::sqrt(static_cast<double>(lengths_ns.size()));
    return scatter_ns + kBetweenRunsShare * median(lengths_ns);
  }
};

// Calls visit(like, length, step, task or null) for each time that may grow.
template <class ProgramType, class Visit>
void Growth::for_each_time(const SizedProgram& sized, const Outliers& outliers, ProgramType& program,
                           Visit visit) {
  const Graph& graph = sized.graph;
  CallNames names(sized.trace.catalog());
  for (const std::vector<Index>& thread : program.threads) {
    Index previous = kNoIndex;
    for (const Index at : thread) {
      auto& step = program.steps[at];
      const std::string& name = names.of(graph, at);
      const bool handed = step.handover_ns > 0;
      const bool occasional = outliers.occasional.count(at) > 0;
      visit(Like{occasional ? Part::occasional_code : Part::code,
                 names.of(graph, handed ? step.handed_by : previous), name},
            handed ? step.handover_ns : step.think_ns, step, nullptr);
      const bool holds_memory = step.role == CallRole::alloc || step.role == CallRole::free;
      if (copies_bytes(step.role) || step.role == CallRole::mpi || (holds_memory && !sized.emulated))
        visit(Like{copies_bytes(step.role) ? Part::copy : Part::call, "", name}, step.own_ns, step, nullptr);
      previous = at;
    }
  }
  for (auto& task : program.tasks) {
    const bool run = task.kind == TaskKind::run;
    // The platform says what the others take.
    if (!run && (sized.emulated || task.crosses_link())) continue;
    Ns work_ns = task.service_ns - task.fixed_ns;
    visit(
        Like{run ? Part::run : Part::transfer,
             run ? sized.trace.catalog().text(graph.runs[task.row].kernel) : "", names.of(graph, task.step)},
        work_ns, program.steps[task.step], &task);
    if constexpr (!std::is_const_v<ProgramType>) task.service_ns = task.fixed_ns + work_ns;
  }
}

Growth::Outliers Growth::outliers_of(const SizedProgram& sized) {
  using Stretch = std::pair<Ns, Index>;  // its length, less other threads' turns, and the step after it
  std::map<ThreadKey, IntervalSet> preempted = preempted_times(sized.trace);
  std::map<Like, std::vector<Stretch>> stretches;
  std::map<std::string, std::vector<Stretch>> by_next_call;
  for_each_time(sized, {}, sized.program, [&](const Like& like, Ns length_ns, const Step& step, const Task*) {
    if (std::get<Part>(like) != Part::code || step.row == kNoIndex) return;
    const Call& call = sized.graph.calls[step.row];
    const Ns lost_ns = preempted[{call.process, call.thread}].length_within_ns(
        {call.start_ns - length_ns - step.profilers_ns, call.start_ns});
    const Stretch stretch = {length_ns - lost_ns, static_cast<Index>(&step - sized.program.steps.data())};
    stretches[like].push_back(stretch);
    by_next_call[std::get<2>(like)].push_back(stretch);
  });
  Outliers outliers;
  for (const auto& [like, all] : stretches) {
    const double usual_ns = std::max(static_cast<double>(quantile(all, 0.25).first),
                                     sized.emulated ? kEmulatedCodeNoiseNs : kCodeNoiseNs);
    std::vector<Stretch> longs;
    std::copy_if(all.begin(), all.end(), std::back_inserter(longs), [&](const Stretch& each) {
      return static_cast<double>(each.first) >= kOutstanding * usual_ns;
    });
    if (longs.empty()) continue;
    const Ns middle_ns = quantile(longs, 0.5).first;
    const auto is_equal = [&](const Stretch& each) {
      return std::abs(ratio(each.first, middle_ns) - 1) <=
             (longs.size() > 2 ? kEqualSpread : kEqualSpreadOfTwo);
    };
    // A loop's first iteration comes from another call, and may have that work too.
    const std::vector<Stretch>& peers = by_next_call[std::get<2>(like)];
    const auto equal = static_cast<size_t>(std::count_if(peers.begin(), peers.end(), is_equal));
    const bool recurs = equal >= 2 && 3 * equal >= 2 * longs.size();
    for (const Stretch& each : longs)
      (recurs && is_equal(each) ? outliers.occasional : outliers.lone).insert(each.second);
  }
  return outliers;
}

std::map<Growth::Like, Growth::Sample> Growth::times_of(const SizedProgram& sized, const Outliers& outliers) {
  std::map<Like, Sample> samples;
  for_each_time(
      sized, outliers, sized.program,
      [&](const Like& like, Ns length_ns, const Step& step, const Task* task) {
        Sample& sample = samples[like];
        sample.lengths_ns.push_back(static_cast<double>(length_ns));
        sample.in_span =
            sample.in_span ||
            (step.in_span && (task != nullptr || step.row == kNoIndex ||
                              sized.graph.calls[step.row].start_ns > sized.graph.recorded.span.start_ns));
        if (task == nullptr || task->kind != TaskKind::run) return;
        sample.exact = sized.emulated && sized.graph.runs[task->row].sim_error_ns == 0;
        sample.unsure_fixed_ns = sized.emulated ? kLongestPrologueNs : static_cast<double>(task->fixed_ns);
      });
  const bool uneven = has_uneven_transfers(sized.graph);
  for (auto& [like, sample] : samples)
    sample.by_design =
        sample.exact || (!sample.is_tight() && (uneven || sample.spread_ns() > kLongestPreemptionNs));
  return samples;
}

Growth::Law Growth::law_of(Part part, const Sample& sample, const Sample* smaller) const {
  Law law = {sample.typical_ns(), quantile(sample.lengths_ns, 0.75)};
  const bool by_host = part == Part::code || part == Part::occasional_code || part == Part::call;
  double noise_ns = kCodeNoiseNs;
  if (recorded_.emulated && part == Part::code) {
    // While the simulator starts, it competes with the host's set-up, which has no like to show that.
    noise_ns = sample.in_span ? kEmulatedCodeNoiseNs : kLongestPreemptionNs;
  }
  // No delay keeps to the proportion of the two sizes.
  const bool proportional =
      smaller != nullptr && smaller->typical_ns() > kFirstUseNs &&
      std::abs(smaller->typical_ns() / law.typical / smaller_size_.value_or(1) - 1) < kAlikeSpread;
  law.is_noise = by_host && quantile(sample.lengths_ns, 0.25) < noise_ns && !proportional;
  law.repeated = sample.lengths_ns.size() >= kFewestForScatter;
  law.alike = law.is_noise || !sample.by_design;
  // What was taken for delays may have been work.
  const double unsure =
      law.is_noise || sample.by_design || sample.is_tight() ? 0 : law.most_usual - law.typical;
  if (smaller == nullptr) {
    // Before the first operation a host mostly reads files and opens its device.
    const double growing = law.is_noise || (by_host && !sample.in_span) ? 0 : law.typical;
    law.growing = {by_host ? 0 : std::max(0.0, growing - sample.unsure_fixed_ns), growing,
                   growing + unsure + (recorded_.emulated ? 0 : sample.unsure_fixed_ns / 2)};
    return law;
  }
  const double size = smaller_size_.value_or(0);
  const double less = smaller->typical_ns();
  const double error = std::hypot(sample.error_ns(), smaller->error_ns());
  const auto growing = [&](double change) { return std::clamp(change / (1 - size), 0.0, law.typical); };
  const double change = law.typical - less;
  // What the simulator adds grows too: longer sleeps and larger copies leave the caches colder.
  const bool shown = law.is_noise
                         ? change > error && !recorded_.emulated
                         : change > (law.repeated ? std::min(error, kAlikeSpread * law.typical) : error);
  law.growing = {shown ? growing(change - error) : 0, shown ? growing(change) : 0,
                 growing(change + error) + unsure};
  const auto power = [&](double margin) {
    return std::log((law.typical - margin) / (less + margin)) / -std::log(size);
  };
  // What is left of a short run without its dispatch is known only as well as the dispatch.
  const double margin = error + (recorded_.emulated ? 0 : sample.unsure_fixed_ns);
  if (!law.is_noise && less > 0 && change > 2 * margin && power(margin) > kLowestPower)
    law.exponent = power(0);
  return law;
}

double Growth::Law::added(double scale, End end) const {
  return (std::pow(scale, exponent) - 1) * growing[static_cast<size_t>(end)];
}

// The first and last iterations of a pipeline come from or go to another call than the rest, and so have no
// like to show a stall in them. They grow no more than the loop's own code beside that call.
void Growth::bound_rare_code() {
  std::map<std::pair<bool, std::string>, const Law*> of_loops;  // by the call before it, or after
  for (const auto& [like, law] : laws_) {
    const auto& [part, from, to] = like;
    if (part != Part::code || !law.repeated || law.is_noise) continue;
    for (const Law** longest : {&of_loops[{false, from}], &of_loops[{true, to}]}) {
      if (*longest == nullptr || law.typical > (*longest)->typical) *longest = &law;
    }
  }
  for (auto& [like, law] : laws_) {
    const auto& [part, from, to] = like;
    if (part != Part::code || law.repeated) continue;
    const Law* loop = of_loops[{true, to}] != nullptr ? of_loops[{true, to}] : of_loops[{false, from}];
    if (loop == nullptr || law.typical > loop->typical + kLongestPreemptionNs) continue;
    law.exponent = std::min(law.exponent, loop->exponent);
    for (const End end : {End::low, End::likely}) {
      const auto at = static_cast<size_t>(end);
      law.growing[at] = std::min(law.growing[at], loop->growing[at]);
    }
  }
}

Growth::Growth(const SizedProgram& recorded, const SizedProgram* smaller)
    : recorded_(recorded), outliers_(outliers_of(recorded)) {
  if (smaller != nullptr) pair_sizes(*smaller);
  const std::map<Like, Sample> others =
      smaller != nullptr ? times_of(*smaller, outliers_of(*smaller)) : std::map<Like, Sample>();
  for (const auto& [like, sample] : times_of(recorded, outliers_)) {
    const auto other = others.find(like);
    if (smaller != nullptr && other == others.end() && std::get<Part>(like) == Part::run) {
      fail("--smaller {} is not of the same host: it does not start {} from the same line",
           smaller->trace.database().label(), std::get<1>(like).empty() ? "its kernel" : std::get<1>(like));
    }
    laws_[like] = law_of(std::get<Part>(like), sample, other == others.end() ? nullptr : &other->second);
  }
  bound_rare_code();
}

void Growth::grow_times(double scale, End end, Program& program) const {
  for_each_time(
      recorded_, outliers_, program, [&](const Like& like, Ns& length_ns, const Step& step, const Task*) {
        const Law& law = laws_.at(like);
        auto own_ns = static_cast<double>(length_ns);
        if (end == End::high && std::get<Part>(like) == Part::code && law.alike &&
            outliers_.lone.count(static_cast<Index>(&step - program.steps.data())) > 0) {
          length_ns =
              std::llround(std::min(own_ns * std::max(1.0, scale), static_cast<double>(kLongestGrownNs)));
          return;
        }
        const double weight = law.alike || law.typical <= 0 ? 1 : own_ns / law.typical;
        if (recorded_.emulated && std::get<Part>(like) == Part::code && law.alike &&
            own_ns < law.typical + kLongestPreemptionNs) {
          own_ns = std::min(own_ns, law.is_noise ? usual::kBetweenCallsNs : law.most_usual);
        }
        length_ns = std::llround(
            std::clamp(own_ns + weight * law.added(scale, end), 0.0, static_cast<double>(kLongestGrownNs)));
      });
}

Remarks Growth::assumptions() const {
  if (!smaller_size_) return {{"projection.one_size"}};
  Remarks remarks = {{"projection.two_sizes", {{"size_share", *smaller_size_}}}};
  std::map<std::string, double> powers;  // by kernel; the host's under no name
  for (const auto& [like, law] : laws_) {
    double& power = powers[std::get<Part>(like) == Part::run ? std::get<1>(like) : ""];
    power = std::max(power, law.exponent);
  }
  for (const auto& [kernel, power] : powers) {
    if (power > 1)
      remarks.push_back({"projection.power", {{"kernel", kernel}, {"power", fmt::format("{:.2f}", power)}}});
  }
  return remarks;
}

}  // namespace xferprof
