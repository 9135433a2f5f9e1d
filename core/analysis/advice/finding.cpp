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

class Planner {
 public:
  Planner(const Model& model, const std::vector<Finding>& findings)
      : model_(model), findings_(findings), gains_ns_(findings.size()) {}

  // The findings that can be followed now and that one edit settles: a line may serve several phases.
  std::vector<size_t> edit_of(size_t finding) {
    const Finding& own = findings_[finding];
    std::vector<size_t> edit;
    for (size_t at = 0; at < findings_.size(); ++at) {
      const Finding& other = findings_[at];
      const bool same =
          at == finding || (other.kind == own.kind && known(own.place.line) &&
                            other.place.line == own.place.line && other.place.file == own.place.file);
      const std::set<std::string>& made = phases_[other.phase].kinds;
      if (same && made.count(other.kind) == 0 && (other.builds_on.empty() || made.count(other.builds_on) > 0))
        edit.push_back(at);
    }
    return edit;
  }

  // On top of those that were followed.
  Ns gain_ns(size_t at) {
    const Finding& finding = findings_[at];
    const Made& made = phases_[finding.phase];
    std::optional<Ns>& known_ns = gains_ns_[at];
    if (!known_ns) {
      known_ns = made.kinds.empty()
                     ? finding.saving_ns
                     : saving_in(model_, finding.phase, Changes(made.changes).add(finding.changes)) -
                           made.saving_ns + finding.outside_ns;
    }
    return *known_ns;
  }

  void follow(size_t at) {
    const Finding& finding = findings_[at];
    Made& made = phases_[finding.phase];
    made.saving_ns += gain_ns(at) - finding.outside_ns;
    made.changes.add(finding.changes);
    made.kinds.insert(finding.kind);
    for (size_t other = 0; other < findings_.size(); ++other) {
      if (findings_[other].phase == finding.phase) gains_ns_[other].reset();
    }
  }

 private:
  struct Made {
    Changes changes;
    Ns saving_ns = 0;
    std::set<std::string> kinds;
  };

  const Model& model_;
  const std::vector<Finding>& findings_;
  std::map<size_t, Made> phases_;
  std::vector<std::optional<Ns>> gains_ns_;
};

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

// Greedy: each step is the edit that gains most in one replay together with all the steps before it.
std::vector<PlanStep> plan(const Model& model, const std::vector<Finding>& findings, Ns judged_ns) {
  Planner planner(model, findings);
  std::vector<PlanStep> steps;
  for (Ns now_ns = judged_ns;;) {
    std::vector<size_t> best;
    Ns best_ns = 0;
    for (size_t at = 0; at < findings.size(); ++at) {
      const std::vector<size_t> edit = planner.edit_of(at);
      Ns gain_ns = 0;
      for (const size_t each : edit) gain_ns += planner.gain_ns(each);
      if (gain_ns > best_ns) std::tie(best, best_ns) = std::pair(edit, gain_ns);
    }
    if (best_ns < Policy::kSmallestSavingNs || ratio(best_ns, now_ns) < Policy::kWorthAFinding) return steps;
    for (const size_t each : best) planner.follow(each);
    steps.push_back({best.front(), now_ns -= best_ns});
  }
}

}  // namespace xferprof
