#include "core/analysis/advice/finding.h"

#include <set>

#include "core/analysis/advice/advisor.h"
#include "core/analysis/advice/verdict.h"
#include "core/analysis/changes/prediction.h"

namespace xferprof {

#define XFERPROF_EACH(name) void find_##name(Advisor& advisor);
#include "findings.list"
#undef XFERPROF_EACH

namespace {

// Keeps one way to rearrange the phase, with what builds on it.
void choose_rearrangement(size_t phase, std::vector<Finding>& findings) {
  const auto competes = [&](const Finding& finding) {
    return finding.phase == phase && finding.effort != Effort::independent_edit;
  };
  Ns best_ns = 0;
  for (const Finding& finding : findings) {
    if (competes(finding) && finding.builds_on.empty()) best_ns = std::max(best_ns, finding.saving_ns);
  }
  const Finding* chosen = nullptr;
  for (const Finding& finding : findings) {
    const bool enough = finding.effort == Effort::uncertain
                            ? finding.saving_ns == best_ns
                            : ratio(finding.saving_ns, best_ns) >= Policy::kNearlyAsMuch;
    if (competes(finding) && finding.builds_on.empty() && enough &&
        (chosen == nullptr || finding.effort < chosen->effort))
      chosen = &finding;
  }
  const std::string kind = chosen == nullptr ? "" : chosen->kind;
  const auto loses = [&](const Finding& finding) {
    return competes(finding) && finding.kind != kind && finding.builds_on != kind;
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), loses), findings.end());
}

}  // namespace

Advice advise(const Model& model) {
  Advice advice;
  if (too_brief(model)) return advice;
  const TransferHistory history = read_transfer_history(model);
  for (size_t phase = 0; phase < model.measures.phases.size(); ++phase) {
    if (model.pieces_of(phase).empty() ||
        ratio(model.span_ns(phase), model.span_ns()) < Policy::kWorthAFinding)
      continue;
    Advisor advisor(model, history, phase, advice);
    if (has_wrong_clock(advisor.graph)) continue;
#define XFERPROF_EACH(name) find_##name(advisor);
#include "findings.list"
#undef XFERPROF_EACH
    choose_rearrangement(phase, advice.findings);
  }
  std::stable_sort(advice.findings.begin(), advice.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.saving_ns > b.saving_ns; });
  return advice;
}

// Greedy: each step is the finding that gains most in one replay together with all the steps before it.
std::vector<PlanStep> plan(const Model& model, const std::vector<Finding>& findings, Ns judged_ns) {
  struct Made {
    Changes changes;
    Ns saving_ns = 0;
    std::set<std::string> kinds;
  };
  std::map<size_t, Made> phases;
  std::vector<std::optional<Ns>> gains_ns(findings.size());  // on top of the steps so far
  std::vector<PlanStep> steps;
  for (Ns now_ns = judged_ns;;) {
    std::optional<size_t> best;
    for (size_t at = 0; at < findings.size(); ++at) {
      const Finding& finding = findings[at];
      const Made& made = phases[finding.phase];
      if (made.kinds.count(finding.kind) > 0 ||
          (!finding.builds_on.empty() && made.kinds.count(finding.builds_on) == 0))
        continue;
      if (!gains_ns[at]) {
        gains_ns[at] = made.kinds.empty()
                           ? finding.saving_ns
                           : saving_in(model, finding.phase, Changes(made.changes).add(finding.changes)) -
                                 made.saving_ns + finding.outside_ns;
      }
      if (!best || gains_ns[at] > gains_ns[*best]) best = at;
    }
    const Ns gain_ns = best ? gains_ns[*best].value_or(0) : 0;
    if (!best || gain_ns < Policy::kSmallestSavingNs || ratio(gain_ns, now_ns) < Policy::kWorthAFinding)
      return steps;
    const Finding& finding = findings[*best];
    Made& made = phases[finding.phase];
    made.changes.add(finding.changes);
    made.saving_ns += gain_ns - finding.outside_ns;
    made.kinds.insert(finding.kind);
    steps.push_back({*best, now_ns -= gain_ns});
    for (size_t at = 0; at < findings.size(); ++at) {
      if (findings[at].phase == finding.phase) gains_ns[at].reset();
    }
  }
}

}  // namespace xferprof
