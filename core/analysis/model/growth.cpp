#include "core/analysis/model/growth.h"

#include <utility>

#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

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
// Caches and jitter can feign a lower power than this, and a hundredfold size would double it.
constexpr double kLowestPower = 1.15;
// Closer sizes than this leave mostly jitter in their difference.
constexpr double kLargestSmallerSize = 0.8;
// What a kernel's pipeline may take to fill, which does not grow.
constexpr double kLongestPrologueNs = 2'000;

// The function and all its frames: a wrapper's line is another for each of its callers.
class CallNames {
 public:
  explicit CallNames(const Catalog& catalog) : catalog_(catalog) {}

  const std::string& of(const Call& call) {
    const auto [at, added] = names_.try_emplace({call.function, call.site});
    if (!added || call.function == FunctionId::none) return at->second;
    at->second = catalog_.text(catalog_.functions[call.function].name);
    for (SiteId id = call.site; id != SiteId::none; id = catalog_.sites[id].outer) {
      const Site& site = catalog_.sites[id];
      at->second += fmt::format(" {}:{}", catalog_.text(site.function), site.line);
    }
    return at->second;
  }
  const std::string& of(const Graph& graph, Index step) {
    const Index row = step == kNoIndex ? kNoIndex : graph.program.steps[step].row;
    return of(row == kNoIndex ? Call{} : graph.calls[row]);
  }

 private:
  const Catalog& catalog_;
  std::map<std::pair<FunctionId, SiteId>, std::string> names_;
};

// The ids and sizes of what each line transfers or allocates, in order.
template <class Id>
using SizesByLine = std::map<std::string, std::vector<std::pair<Id, int64_t>>>;

SizesByLine<EventId> transfer_sizes(const SizedProgram& sized) {
  CallNames names(sized.trace.catalog());
  SizesByLine<EventId> sizes;
  for (const Task& task : sized.graph.program.tasks) {
    if (task.kind == TaskKind::run) continue;
    const Transfer& row = sized.graph.transfers[task.row];
    sizes[names.of(sized.graph, task.step) + std::string(name_of(row.direction))].emplace_back(row.id,
                                                                                               task.bytes);
  }
  return sizes;
}

SizesByLine<BufferId> buffer_sizes(const SizedProgram& sized) {
  CallNames names(sized.trace.catalog());
  SizesByLine<BufferId> sizes;
  for (const auto& [id, buffer] : sized.graph.buffers) {
    if (buffer.bytes > 0)
      sizes[names.of(sized.trace.find<Call>(buffer.call).value_or(Call{}))].emplace_back(id, buffer.bytes);
  }
  return sizes;
}

bool has_uneven_transfers(const Graph& graph) {
  std::map<std::pair<BufferId, Direction>, int64_t> first_bytes;
  return std::any_of(graph.transfers.begin(), graph.transfers.end(), [&](const Transfer& row) {
    return first_bytes.try_emplace({row.buffer, row.direction}, row.bytes).first->second != row.bytes;
  });
}

// A line's k-th is its k-th in the other recording too. If that had fewer iterations, they begin again.
template <class Id>
std::map<Id, int64_t> paired(const SizesByLine<Id>& larger, const SizesByLine<Id>& smaller,
                             std::pair<int64_t, int64_t>& largest_change) {
  std::map<Id, int64_t> pairs;
  for (const auto& [line, items] : larger) {
    const auto others = smaller.find(line);
    for (size_t at = 0; others != smaller.end() && at < items.size(); ++at) {
      const auto [id, bytes] = items[at];
      const int64_t other_bytes = pairs[id] = others->second[at % others->second.size()].second;
      if (other_bytes != bytes && other_bytes > 0)
        largest_change = std::max(largest_change, {bytes, other_bytes});
    }
  }
  return pairs;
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
void Growth::for_each_time(const SizedProgram& sized, ProgramType& program, Visit visit) {
  const Graph& graph = sized.graph;
  CallNames names(sized.trace.catalog());
  for (const std::vector<Index>& thread : program.threads) {
    Index previous = kNoIndex;
    for (const Index at : thread) {
      auto& step = program.steps[at];
      const std::string& name = names.of(graph, at);
      const bool handed = step.handover_ns > 0;
      visit(Like{Part::code, names.of(graph, handed ? step.handed_by : previous), name},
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

std::map<Growth::Like, Growth::Sample> Growth::times_of(const SizedProgram& sized) {
  std::map<Like, Sample> samples;
  for_each_time(
      sized, sized.program, [&](const Like& like, Ns length_ns, const Step& step, const Task* task) {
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
  const bool by_host = part == Part::code || part == Part::call;
  double noise_ns = kCodeNoiseNs;
  if (recorded_.emulated && part == Part::code) {
    // While the simulator starts, it competes with the host's set-up, which has no like to show that.
    noise_ns = sample.in_span ? kEmulatedCodeNoiseNs : kLongestPreemptionNs;
  }
  law.is_noise = by_host && quantile(sample.lengths_ns, 0.25) < noise_ns;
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

// The size is that of the largest transfer that differs, or else of such a buffer.
void Growth::pair_sizes(const SizedProgram& smaller) {
  const std::string& name = smaller.trace.database().label();
  std::pair<int64_t, int64_t> of_transfers;
  std::pair<int64_t, int64_t> of_buffers;
  smaller_transfer_bytes_ = paired(transfer_sizes(recorded_), transfer_sizes(smaller), of_transfers);
  smaller_buffer_bytes_ = paired(buffer_sizes(recorded_), buffer_sizes(smaller), of_buffers);
  if (2 * smaller_transfer_bytes_.size() < recorded_.graph.transfers.size())
    fail("--smaller {} is not of the same host: its transfers come from other lines", name);
  const auto [bytes, smaller_bytes] = of_transfers.first > 0 ? of_transfers : of_buffers;
  if (bytes == 0)
    fail("--smaller {} has transfers and buffers of the same sizes: record the host with smaller buffers",
         name);
  if (ratio(smaller_bytes, bytes) > kLargestSmallerSize) {
    fail("--smaller {} has {} where the other trace has {}: it must be smaller by a fifth or more", name,
         format_bytes(static_cast<double>(smaller_bytes)), format_bytes(static_cast<double>(bytes)));
  }
  smaller_size_ = ratio(smaller_bytes, bytes);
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

Growth::Growth(const SizedProgram& recorded, const SizedProgram* smaller) : recorded_(recorded) {
  if (smaller != nullptr) pair_sizes(*smaller);
  const std::map<Like, Sample> others = smaller != nullptr ? times_of(*smaller) : std::map<Like, Sample>();
  for (const auto& [like, sample] : times_of(recorded)) {
    const auto other = others.find(like);
    if (smaller != nullptr && other == others.end() && std::get<Part>(like) == Part::run) {
      fail("--smaller {} is not of the same host: it does not start {} from the same line",
           smaller->trace.database().label(), std::get<1>(like).empty() ? "its kernel" : std::get<1>(like));
    }
    laws_[like] = law_of(std::get<Part>(like), sample, other == others.end() ? nullptr : &other->second);
  }
  bound_rare_code();
}

int64_t Growth::grown_bytes(int64_t bytes, int64_t smaller_bytes, double scale) const {
  // No memory is larger, and sums of such sizes do not overflow.
  constexpr double kMostBytes = 0x1p50;
  if (bytes <= 0) return bytes;
  const auto whole = static_cast<double>(bytes);
  double grown = whole * scale;
  if (smaller_size_ && smaller_bytes > 0) {
    const double power = std::log(ratio(bytes, smaller_bytes)) / -std::log(*smaller_size_);
    const double growing =
        std::clamp(static_cast<double>(bytes - smaller_bytes) / (1 - *smaller_size_), 0.0, whole);
    grown = power > kLowestPower ? whole * std::pow(scale, power) : whole + (scale - 1) * growing;
  }
  return std::llround(std::clamp(grown, 1.0, kMostBytes));
}

void Growth::grow_bytes(double scale, Graph& graph) const {
  if (scale == 1) return;
  const auto grown = [&](const auto& smaller_bytes, auto id, int64_t bytes) {
    const auto found = smaller_bytes.find(id);
    return grown_bytes(bytes, found == smaller_bytes.end() ? kUnknown : found->second, scale);
  };
  std::map<BufferId, double> factors;
  for (auto& [id, buffer] : graph.buffers) {
    const int64_t before = std::exchange(buffer.bytes, grown(smaller_buffer_bytes_, id, buffer.bytes));
    if (before > 0) factors[id] = ratio(buffer.bytes, before);
  }
  const auto stretch = [&](int64_t& bytes, BufferId buffer) {
    const auto factor = factors.find(buffer);
    if (bytes > 0)
      bytes =
          capped(std::round(static_cast<double>(bytes) * (factor == factors.end() ? scale : factor->second)));
  };
  for (auto& [id, buffer] : graph.buffers) stretch(buffer.parent_offset_bytes, buffer.parent);
  for (Call& call : graph.calls) stretch(call.bytes, call.buffer);
  for (RunArg& argument : graph.run_args) {
    stretch(argument.offset_bytes, argument.buffer);
    stretch(argument.bytes, argument.buffer);
  }
  for (Transfer& row : graph.transfers) {
    const int64_t before = std::exchange(row.bytes, grown(smaller_transfer_bytes_, row.id, row.bytes));
    // The pieces of a buffer stay side by side, even if the host allocates it for its largest size.
    if (row.offset_bytes > 0 && before > 0)
      row.offset_bytes = capped(std::round(static_cast<double>(row.offset_bytes) * ratio(row.bytes, before)));
    const auto buffer = graph.buffers.find(row.buffer);
    if (buffer != graph.buffers.end() && known(buffer->second.bytes))
      buffer->second.bytes = std::max(
          buffer->second.bytes, std::max<int64_t>(row.offset_bytes, 0) + std::max<int64_t>(row.bytes, 0));
  }
}

void Growth::grow_times(double scale, End end, Program& program) const {
  for_each_time(recorded_, program, [&](const Like& like, Ns& length_ns, const Step&, const Task*) {
    const Law& law = laws_.at(like);
    auto own_ns = static_cast<double>(length_ns);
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
