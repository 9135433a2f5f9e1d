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
                                : "(whatif " + words.whatif_flags + ")";
}

// For each finding, its turn to be explained where not all fit: that of the plan, which is where to begin.
std::vector<size_t> turns_of(const Summary& summary) {
  std::vector<size_t> turns(summary.advice.findings.size(), SIZE_MAX);
  size_t next = 0;
  for (const PlanStep& step : summary.plan) turns[step.finding] = next++;
  for (size_t& turn : turns) turn = turn == SIZE_MAX ? next++ : turn;
  return turns;
}

// With its line, if another finding has the same title.
std::string step_name(const std::vector<Finding>& findings, const Finding& finding) {
  const std::string where = finding.place.where();
  const bool ambiguous = std::any_of(findings.begin(), findings.end(), [&](const Finding& other) {
    return other.kind == finding.kind && other.place.where() != where;
  });
  return say({finding.kind + ".title"}) + (ambiguous && !where.empty() ? " at " + where : "");
}

}  // namespace

void write_findings(Page& page, const Summary& summary, Voice voice, Detail detail) {
  const std::vector<Finding>& findings = summary.advice.findings;
  const char* more = voice == Voice::python ? " (report(\"markdown\") has the fix and code for each)"
                                            : " (--format markdown has the fix and code for each)";
  if (!findings.empty())
    page.heading(std::string("Findings, by what each would save") +
                 (detail.with_code < findings.size() ? more : ""));
  const std::vector<size_t> turns = turns_of(summary);
  for (size_t at = 0; at < findings.size(); ++at) {
    const FindingWords words = words_of(summary, findings[at], voice);
    page.item("-" + duration_text(findings[at].saving_ns),
              named(summary, findings[at]) + ". " + words.condition);
    if (turns[at] < detail.explained)
      page.item("", joined({capitalised(words.evidence), words.fix, whatif_hint(words, voice)}, " "));
    if (turns[at] < detail.with_code) page.code(words.code, words.language);
  }
  std::vector<std::string> steps;
  for (const PlanStep& step : summary.plan)
    steps.push_back(fmt::format("{}. {}: {}", steps.size() + 1, step_name(findings, findings[step.finding]),
                                duration_text(step.predicted_ns)));
  if (findings.size() > 1 && !steps.empty())
    page.item("Plan", fmt::format("From {}, after each step: {}.", duration_text(summary.verdict.judged_ns),
                                  joined(steps, "; ")));
  if (findings.empty()) page.gap();
  for (const std::string& hint : say_each(summary.advice.hints, voice)) page.item("Hint", hint);
}

}  // namespace xferprof
