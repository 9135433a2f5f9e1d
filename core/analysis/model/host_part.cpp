#include "core/analysis/model/host_part.h"

#include <fmt/core.h>

#include <utility>

#include "core/analysis/host_functions.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Samples that add up to this much of some time are taken to cover it. Less means that the thread was also
// blocked, or in the kernel.
constexpr double kCovering = 0.75;

}  // namespace

HostPart::HostPart(const Model& model, const std::string& name)
    : model_(model), stacks_(stacks_within(model.trace.catalog(), name)) {
  is_sampled_ = std::find(stacks_.begin(), stacks_.end(), true) != stacks_.end();
  const std::vector<std::string>& texts = model.catalog.texts();
  const auto id = std::find(texts.begin(), texts.end(), name) - texts.begin() + 1;
  if (known(model.trace.database().scalar(
          fmt::format("select 1 from _ranges where name = {} and end_dt > 0", id))))
    region_ = static_cast<TextId>(id);
}

Ns HostPart::awake_ns(Interval time) const {
  return std::max<Ns>(0, time.length_ns() - model_.measures.host_waits.length_within_ns(time) -
                             model_.holes.length_within_ns(time));
}

std::vector<Ns> HostPart::in_region(const std::vector<Gap>& gaps, Interval hull) const {
  std::map<Thread, IntervalSet> regions;
  model_.trace.for_each<Range>({{hull}}, Order::by_start, [&](const Range& range) {
    if (range.name == region_ && known(range.start_ns) && range.end_ns > range.start_ns)
      regions[{range.process, range.thread}].append({range.start_ns, range.end_ns});
  });
  std::vector<Ns> parts_ns;
  parts_ns.reserve(gaps.size());
  for (const Gap& gap : gaps) parts_ns.push_back(regions[gap.thread].length_within_ns(gap.time));
  return parts_ns;
}

// Most gaps are too short to hold a sample, so those of a kind share theirs.
std::vector<Ns> HostPart::in_function(const std::vector<Gap>& gaps, const std::vector<size_t>& kinds,
                                      Interval hull) const {
  struct Kind {
    double awake_ns = 0;
    double sampled_ns = 0;
    double matched_ns = 0;
  };
  std::map<size_t, Kind> sums;
  std::map<std::pair<Thread, Ns>, size_t> by_end;
  for (size_t at = 0; at < gaps.size(); ++at) {
    if (gaps[at].time.length_ns() <= 0) continue;
    sums[kinds[at]].awake_ns += static_cast<double>(awake_ns(gaps[at].time));
    by_end[{gaps[at].thread, gaps[at].time.end_ns}] = at;
  }
  // Samples count processor time, and on a busy machine that takes longer to get.
  const HostTime& host = model_.measures.host_in(HostScope::span);
  const double stretch = std::max(1.0, ratio(host.work_ns, host.running_ns()));
  model_.trace.for_each<StackSample>({{hull}}, Order::stored, [&](const StackSample& sample) {
    const Thread thread(sample.process, sample.thread);
    const auto next = by_end.upper_bound({thread, sample.time_ns});
    if (next == by_end.end() || next->first.first != thread ||
        sample.time_ns < gaps[next->second].time.start_ns)
      return;
    Kind& kind = sums[kinds[next->second]];
    const double weight_ns = stretch * static_cast<double>(std::max<Ns>(0, sample.weight_ns));
    kind.sampled_ns += weight_ns;
    if (number(sample.stack) < stacks_.size() && stacks_[number(sample.stack)]) kind.matched_ns += weight_ns;
  });
  std::vector<Ns> parts_ns(gaps.size());
  for (size_t at = 0; at < gaps.size(); ++at) {
    const Kind& kind = sums[kinds[at]];
    if (kind.matched_ns == 0) continue;
    const double whole_ns = kind.sampled_ns >= kCovering * kind.awake_ns ? kind.sampled_ns : kind.awake_ns;
    parts_ns[at] = scaled(awake_ns(gaps[at].time), kind.matched_ns / whole_ns);
  }
  return parts_ns;
}

std::vector<Ns> HostPart::before_steps(const Graph& graph) const {
  const Program& program = graph.program;
  std::vector<Gap> gaps(program.steps.size());
  std::vector<size_t> kinds(gaps.size());
  std::map<std::tuple<SiteId, SiteId, FunctionId>, size_t> between;
  Interval hull = graph.recorded.span;
  for (const std::vector<Index>& thread : program.threads) {
    SiteId previous{};
    for (const Index at : thread) {
      const Step& step = program.steps[at];
      const auto producer = graph.producers.find(step.thread);
      if (step.row == kNoIndex && producer == graph.producers.end()) continue;
      const Call call = step.row != kNoIndex ? graph.calls[step.row]
                                             : Call{{}, producer->second.first, producer->second.second};
      const Ns start_ns = graph.recorded.steps[at].start_ns;
      gaps[at] = {{call.process, call.thread}, {start_ns - step.think_ns - step.handover_ns, start_ns}};
      kinds[at] =
          between.try_emplace({std::exchange(previous, call.site), call.site, call.function}, between.size())
              .first->second;
      hull = {std::min(hull.start_ns, gaps[at].time.start_ns), std::max(hull.end_ns, start_ns)};
    }
  }
  return is_region() ? in_region(gaps, hull) : in_function(gaps, kinds, hull);
}

Ns HostPart::between_ns(const Piece& earlier, const Piece& later) const {
  const std::vector<Phase>& phases = model_.measures.phases;
  const Interval time = {phases[earlier.phase].work.end_ns, phases[later.phase].work.start_ns};
  if (earlier.phase == later.phase || time.length_ns() <= 0) return 0;
  // The thread that goes on to ask for the next operation is the one that the device waits for.
  const Operation& next = later.graph.operation(later.graph.program.tasks.front());
  const std::vector<Gap> gap = {{{next.process, next.thread}, time}};
  return (is_region() ? in_region(gap, time) : in_function(gap, {0}, time)).front();
}

}  // namespace xferprof
