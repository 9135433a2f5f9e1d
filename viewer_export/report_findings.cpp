#include "viewer_export/report_findings.h"

#include <fmt/core.h>

namespace xferprof {
namespace {

std::string named(const Summary& summary, const Finding& finding) {
  const std::string where = finding.place.where();
  return say({finding.kind + ".title"}) + (where.empty() ? "" : " at " + where) +
         (summary.work_phases() > 1 ? fmt::format(" in phase {}", finding.phase + 1) : "");
}

std::string whatif_hint(const FindingWords& words, Voice voice) {
  if (words.whatif.empty()) return "";
  return voice == Voice::python ? "(trace.whatif(" + spell_options(words.whatif, voice) + "))"
                                : "(whatif " + spell_options(words.whatif, voice) + ")";
}

}  // namespace

void write_findings(Page& page, const Summary& summary, Voice voice, Detail detail) {
  const std::vector<Finding>& findings = summary.advice.findings;
  const char* more = voice == Voice::python ? " (report(\"markdown\") has the fix and code for each)"
                                            : " (--format markdown has the fix and code for each)";
  if (!findings.empty())
    page.heading(std::string("Findings, by what each would save") +
                 (detail.with_code < findings.size() ? more : ""));
  for (size_t at = 0; at < findings.size(); ++at) {
    const FindingWords words = words_of(summary, findings[at], voice);
    page.item("-" + duration_text(findings[at].saving_ns),
              named(summary, findings[at]) + ". " + words.condition);
    if (at < detail.explained)
      page.item("", joined({capitalised(words.evidence), words.fix, whatif_hint(words, voice)}, " "));
    if (at < detail.with_code) page.code(words.code, words.language);
  }
  std::vector<std::string> steps;
  for (const PlanStep& step : summary.plan)
    steps.push_back(fmt::format("{}. {}: {}", steps.size() + 1, say({findings[step.finding].kind + ".title"}),
                                duration_text(step.predicted_ns)));
  if (findings.size() > 1 && !steps.empty())
    page.item("Plan", fmt::format("From {}, after each step: {}.", duration_text(summary.verdict.judged_ns),
                                  joined(steps, "; ")));
  if (findings.empty()) page.gap();
  for (const std::string& hint : say_each(summary.advice.hints, voice)) page.item("Hint", hint);
}

}  // namespace xferprof
