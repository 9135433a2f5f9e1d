// --speedup-host FUNCTION_OR_REGION=X: that part of the host's own code is X times as fast.
#include <set>

#include "core/analysis/changes/change.h"
#include "core/analysis/host_functions.h"
#include "core/analysis/model/host_part.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/text.h"

namespace xferprof {
namespace {

[[noreturn]] void fail_unknown_host_part(const Model& model, const std::string& name) {
  constexpr size_t kMostNamed = 8;
  const HostTime& host = model.measures.host_in(HostScope::span);
  std::set<std::string> names;
  for (const RegionTime& region : host.regions) {
    if (names.size() < kMostNamed / 2) names.insert(model.catalog.text(region.name));
  }
  for (const StackTime& time : host.stacks) {
    if (names.size() < kMostNamed && time.stack != SiteId::none)
      names.insert(plain_function_name(model.catalog.text(model.catalog.sites[time.stack].function)));
  }
  std::string choices;
  for (const std::string& each : names) choices += (choices.empty() ? "" : ", ") + each;
  fail("no region or sampled function is called '{}': the trace has {}", printable(name),
       choices.empty() ? "none" : choices + " and those in its `frames` and `ranges` views");
}

Obstacle check_host_part(const Model& model, const std::string& name) {
  const HostPart part(model, name);
  if (!part.exists()) fail_unknown_host_part(model, name);
  for (size_t at = 0; at < model.pieces.size(); ++at) {
    const Piece& piece = model.pieces[at];
    const std::vector<Ns> parts_ns = part.before_steps(piece.graph);
    // With paced input, the replay says whether its source gains.
    if (piece.loop && piece.loop->pace) return {};
    for (size_t step = 0; step < parts_ns.size(); ++step) {
      if (parts_ns[step] > 0 && piece.graph.program.steps[step].in_span &&
          piece.graph.recorded.steps[step].start_ns > piece.graph.recorded.span.start_ns)
        return {};
    }
    if (at > 0 && part.between_ns(model.pieces[at - 1], piece) > 0) return {};
  }
  return Remark{"declined.host_part_elsewhere", {{"name", name}}};
}

Change parse_speedup_host(const std::string& value) {
  const auto [name, factor] =
      parse_for_name("speedup_host", value, 1e-6, 1e9, "a function or a region", "decode");
  const auto saved_ns = [factor = factor](Ns part_ns) { return part_ns - scaled(part_ns, 1 / factor); };
  Change change = {{}, Stage::resources, {}, value};
  change.host_part = name;
  change.check = [name = name](const Model& model) { return check_host_part(model, name); };
  change.apply = [name = name, saved_ns](Rewrite& rewrite) -> Obstacle {
    const HostPart part(rewrite.model, name);
    const std::vector<Ns> parts_ns = part.before_steps(rewrite.graph());
    for (size_t at = 0; at < parts_ns.size(); ++at) {
      Step& step = rewrite.program.steps[at];
      Ns& own_ns = step.handover_ns > 0 ? step.handover_ns : step.think_ns;
      own_ns = std::max<Ns>(0, own_ns - saved_ns(parts_ns[at]));
    }
    if (!part.is_region()) rewrite.assumptions.push_back({"assumed.sampled_function"});
    return {};
  };
  change.saved_between_ns = [name = name, saved_ns](const Model& model, const Piece& earlier,
                                                    const Piece& later) {
    return saved_ns(HostPart(model, name).between_ns(earlier, later));
  };
  return change;
}

}  // namespace

ChangeOption speedup_host_option() {
  return {"speedup_host", "FUNCTION_OR_REGION=X", 65, true, parse_speedup_host};
}

}  // namespace xferprof
