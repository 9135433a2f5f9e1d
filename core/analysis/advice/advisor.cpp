#include "core/analysis/advice/advisor.h"

#include <memory>
#include <set>

#include "core/analysis/changes/prediction.h"

namespace xferprof {
namespace {

SiteId site_of(const Graph& graph, Index step) {
  const Index row = graph.program.steps[step].row;
  return row == kNoIndex ? SiteId::none : graph.calls[row].site;
}

}  // namespace

void Waste::add(const Piece& of, Index at, EventId event, Ns length_ns, int64_t amount) {
  events.insert(event);
  count += of.weight * static_cast<double>(amount);
  total_ns += of.weight * static_cast<double>(length_ns);
  const double site_ns = sites_ns_[site_of(of.graph, at)] += of.weight * static_cast<double>(length_ns);
  if (site_ns > largest_ns_) std::tie(largest_ns_, piece, step) = std::tuple(site_ns, &of, at);
}

void Waste::add_call(const Piece& of, Index at) {
  const Step& own = of.graph.program.steps[at];
  add(of, at, of.graph.calls[own.row].id, own.own_ns, of.graph.calls[own.row].count);
}

void Waste::add_transfer(const Piece& of, Index task) {
  const Task& own = of.graph.program.tasks[task];
  bytes += of.weight * static_cast<double>(own.bytes);
  add(of, own.step, of.graph.operation(own).id, own.service_ns, 1);
}

Remark Waste::evidence(std::string code) const {
  return {std::move(code),
          {{"count", capped(std::round(count))},
           {"bytes", capped(std::round(bytes))},
           {"total_ns", capped(total_ns)}}};
}

Change Waste::removal(const std::string& name, const std::function<double(const Task&)>& kept) const {
  const auto apply = [removed = std::make_shared<std::unordered_set<EventId>>(events),
                      kept](Rewrite& rewrite) -> Obstacle {
    for (Task& task : rewrite.program.tasks) {
      if (removed->count(rewrite.graph().operation(task).id) == 0) continue;
      task.service_ns = kept ? scaled(task.service_ns, kept(task)) : 0;
      task.fixed_ns = std::min(task.fixed_ns, task.service_ns);
    }
    for (Step& step : rewrite.program.steps) {
      if (step.row == kNoIndex || removed->count(rewrite.graph().calls[step.row].id) == 0) continue;
      step.own_ns = 0;
      for (const Index task : step.issues) rewrite.program.tasks[task].issue_ns = 0;
    }
    return {};
  };
  return {name, Stage::resources, apply};
}

Advisor::Advisor(const Model& model, const TransferHistory& history, size_t phase, Advice& advice)
    : model(model),
      history(history),
      phase(phase),
      pieces(model.pieces_of(phase)),
      piece(weightiest(pieces)),
      graph(piece.graph),
      program(graph.program),
      loop(piece.loop && piece.loop->evident() ? &*piece.loop : nullptr),
      advice_(advice) {}

Ns Advisor::saving_ns(const Changes& changes) const {
  const std::string options = as_flags(changes.as_options());
  if (options.empty()) return saving_in(model, phase, changes);
  const auto [at, added] = savings_ns_.try_emplace(options);
  return added ? at->second = saving_in(model, phase, changes) : at->second;
}

bool Advisor::worth(Ns saving_ns, double share) const {
  return saving_ns >= Policy::kSmallestSavingNs && ratio(saving_ns, model.span_ns(phase)) >= share &&
         ratio(saving_ns, model.span_ns()) >= Policy::kWorthAFinding;
}

void Advisor::add(Finding finding, Index step, const Piece* of) {
  if (of == nullptr) of = &piece;
  const Graph& own = of->graph;
  finding.phase = phase;
  finding.place = model.place(*of, step);
  finding.window = own.recorded.steps[step];
  const Index pass = own.program.steps[step].pass;
  for (size_t task = 0; pass != kNoIndex && task < own.program.tasks.size(); ++task) {
    if (own.program.tasks[task].pass != pass) continue;
    const Interval served = own.recorded.tasks[task].served;
    finding.window = {std::min(finding.window.start_ns, served.start_ns),
                      std::max(finding.window.end_ns, served.end_ns)};
  }
  advice_.findings.push_back(std::move(finding));
}

void Advisor::add_if_worth(const std::string& kind, const Waste& waste, Remark evidence, double share,
                           const std::function<double(const Task&)>& kept) {
  if (!worth(capped(waste.total_ns), share)) return;
  const Changes changes = Changes().add(waste.removal(kind, kept));
  const Ns saved_ns = std::min(saving_ns(changes), capped(waste.total_ns));
  if (worth(saved_ns, share)) add({kind, std::move(evidence), changes, saved_ns}, waste.step, waste.piece);
}

void Advisor::hint(Remark remark) {
  const auto same = [&](const Remark& each) { return each.code == remark.code; };
  if (std::none_of(advice_.hints.begin(), advice_.hints.end(), same))
    advice_.hints.push_back(std::move(remark));
}

Index Advisor::typical_step(const std::function<bool(const Task&)>& holds) const {
  std::map<SiteId, std::pair<Ns, std::vector<Index>>> sites;
  for (const Task& task : program.tasks) {
    if (!holds(task)) continue;
    auto& [total_ns, steps] = sites[site_of(graph, task.step)];
    add_capped(total_ns, task.service_ns);
    steps.push_back(task.step);
  }
  const auto most = std::max_element(sites.begin(), sites.end(), [](const auto& a, const auto& b) {
    return a.second.first < b.second.first;
  });
  return most == sites.end() ? kNoIndex : most->second.second[most->second.second.size() / 2];
}

Index Advisor::typical_run() const {
  return typical_step([](const Task& task) { return task.kind == TaskKind::run; });
}

std::vector<std::vector<Index>> Advisor::twin_cus() const {
  std::set<CuId> seen;
  for (const DeviceMeasures& device : model.measures.devices) {
    for (const UnitUse& unit : device.units) {
      if (unit.cu != CuId::none && unit.observed() && !unit.linked) seen.insert(unit.cu);
    }
  }
  std::map<std::tuple<DeviceId, TextId, TextId>, std::vector<Index>> kernels;
  for (Index at = 0; at < program.lanes.size(); ++at) {
    const Lane& lane = program.lanes[at];
    if (seen.count(lane.cu) > 0)
      kernels[{lane.device, lane.kernel, model.catalog.compute_units[lane.cu].xclbin_uuid}].push_back(at);
  }
  std::vector<std::vector<Index>> twins;
  for (auto& [kernel, lanes] : kernels) {
    if (lanes.size() > 1 && std::get<1>(kernel) != TextId::none) twins.push_back(std::move(lanes));
  }
  return twins;
}

Waste Advisor::transfers_where(const std::function<bool(const Piece&, Index)>& holds) const {
  Waste waste;
  for (const Piece* each : pieces) {
    for (Index at = 0; at < each->graph.program.tasks.size(); ++at) {
      if (each->graph.program.tasks[at].kind != TaskKind::run && holds(*each, at))
        waste.add_transfer(*each, at);
    }
  }
  return waste;
}

Waste Advisor::transfers_that_are(Needless reason) const {
  if (history.empty()) return {};
  return transfers_where([&](const Piece& each, Index task) {
    const auto found = history.find(each.graph.operation(each.graph.program.tasks[task]).id);
    return found != history.end() && found->second == reason;
  });
}

Waste Advisor::calls_in_loop(const std::function<bool(CallRole, const Call&)>& holds) const {
  Waste waste;
  int64_t with = 0;
  int64_t iterations = 0;
  for (const Piece* each : pieces) {
    std::set<Index> passes;
    const std::vector<Step>& steps = each->graph.program.steps;
    for (Index at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      if (step.pass == kNoIndex || step.row == kNoIndex || !holds(step.role, each->graph.calls[step.row]) ||
          !step.issues.empty())
        continue;
      if (!each->passes.looped[step.pass] && each->passes.count == 1) continue;
      waste.add_call(*each, at);
      passes.insert(step.pass);
    }
    with += static_cast<int64_t>(passes.size());
    iterations += each->passes.count;
  }
  return with >= 3 && 2 * with > iterations ? waste : Waste{};
}

}  // namespace xferprof
