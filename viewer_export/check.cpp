#include "viewer_export/check.h"

#include <charconv>
#include <cmath>

#include "core/analysis/advice/regressions.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "viewer_export/report_page.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

struct Requirement {
  std::string name;
  std::string comparison;
  std::string bound;

  bool holds(double value, double limit) const {
    if (comparison == "!=") return value != limit;
    return value == limit ? comparison.back() == '=' : comparison.front() == (value < limit ? '<' : '>');
  }
};

Requirement parse_requirement(std::string text) {
  const std::string typed = printable(text);
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  const size_t from = text.find_first_of("<>=!");
  const size_t to = text.find_first_not_of("<>=!", from);
  const std::string comparison = to == std::string::npos ? "" : text.substr(from, to - from);
  for (const char* known : {"<", "<=", ">", ">=", "=", "==", "!="}) {
    if (comparison == known && from > 0) return {text.substr(0, from), comparison, text.substr(to)};
  }
  fail(
      "'{}' is not a requirement: give a figure, a comparison and a value, in quotes, as in "
      "'overlap_efficiency>=0.8'",
      typed);
}

double parse_bound(const std::string& text, FigureUnit unit) {
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view suffix(rest, text.data() + text.size() - rest);
  const bool number = error == std::errc() && std::isfinite(value);
  if (number && unit == FigureUnit::fraction && suffix == "%") return value / 100;
  if (number && suffix.empty()) {
    if (unit == FigureUnit::fraction && value > 1)
      fail("{0} is above 1, which no fraction is: did you mean {0}%?", text);
    return value;
  }
  if (unit == FigureUnit::ns || unit == FigureUnit::item_ns)
    return static_cast<double>(parse_duration_ns(text));
  if (unit == FigureUnit::bytes) return static_cast<double>(parse_bytes(text));
  if (unit == FigureUnit::rate) return parse_rate(text);
  fail("'{}' is not a number", printable(text));
}

double parse_allowed(const std::string& text) {
  constexpr double kUsualAllowance = 0.05;
  if (text.empty()) return kUsualAllowance;
  const double allowed = parse_bound(text, FigureUnit::fraction);
  if (allowed < 0) fail("the largest regression cannot be negative, and is {}", printable(text));
  return allowed;
}

void hold_against_baseline(const Summary& summary, const Baseline& baseline, CheckResult& result) {
  const double allowed = parse_allowed(baseline.max_regression);
  if (const Obstacle obstacle = why_no_baseline(summary, as_asked(baseline.summary), allowed))
    fail("cannot compare with {}: {}", printable(baseline.name), printable(say(*obstacle)));
  const std::vector<HeldFigure> figures = hold_against(summary, as_asked(baseline.summary), allowed);
  if (figures.empty())
    fail("cannot compare with {}: the two have no figure in common", printable(baseline.name));
  std::vector<std::string> regressed;
  for (const HeldFigure& figure : figures) {
    const std::string projected = figure.projected ? say({"held.projected"}) : "";
    std::vector<std::string> parts = say_each(figure.where);
    if (figure.standing == Standing::negligible) parts.push_back(say({"held.negligible"}));
    if (figure.standing == Standing::outweighed) parts.push_back(say({"held.outweighed"}));
    parts.insert(
        parts.begin(),
        say({"held.figure",
             {{"projected", projected},
              {"name", figure.name},
              {"device", figure.device == DeviceId::none ? kUnknown : int64_t{number(figure.device)}},
              {"value", figure_text(figure.unit, figure.value)},
              {"baseline", figure_text(figure.unit, figure.baseline)},
              {"change", figure.baseline > 0
                             ? fmt::format("{:+.1f}%", 100 * (figure.value / figure.baseline - 1))
                             : ""}}}));
    const bool failed = figure.standing == Standing::regressed;
    if (failed) regressed.push_back(joined({projected, figure.name}, " "));
    result.text += fmt::format("{}  {}\n", failed ? "FAIL" : "pass", printable(joined(parts, "; ")));
  }
  result.passed = result.passed && regressed.empty();
  result.text +=
      printable(
          say({regressed.empty() ? "held.passed" : "held.failed",
               {{"allowed", fmt::format("{:g}%", 100 * allowed)}, {"names", joined(regressed, ", ")}}})) +
      "\n";
}

}  // namespace

CheckResult check(const Summary& recorded, const std::vector<std::string>& requirements,
                  const std::optional<Baseline>& baseline) {
  const Summary& summary = as_asked(recorded);
  if (requirements.empty() && !baseline)
    fail("nothing to check: give a requirement, as in --require 'overlap_efficiency>=0.8', or a --baseline");
  std::vector<std::pair<std::string, std::vector<Figure>>> scopes = {{"", figures_of(summary)}};
  const std::vector<const DeviceMeasures*> devices = used_devices(summary);
  for (const DeviceMeasures* device : devices) {
    scopes.emplace_back(
        devices.size() > 1 ? fmt::format(" on device {}", number(device->overlap.device)) : "",
        figures_of(summary, *device));
  }
  if (devices.empty()) {
    // An empty trace must not pass for having no failures.
    for (Figure& figure : scopes.emplace_back("", figures_of(summary, {})).second)
      figure = {figure.name, figure.unit, {}, {"none.no_device"}};
  }

  CheckResult result;
  for (const std::string& doubt : doubt_sentences(summary.trust)) result.text += printable(doubt) + "\n";
  const Doubt* doubt = doubt_against_gates(summary.trust);
  for (const std::string& text : requirements) {
    const Requirement requirement = parse_requirement(text);
    std::vector<std::string> names;
    for (const auto& [where, figures] : scopes) {
      for (const Figure& figure : figures) {
        if (std::find(names.begin(), names.end(), figure.name) == names.end()) names.push_back(figure.name);
        if (figure.name != requirement.name) continue;
        const double limit = parse_bound(requirement.bound, figure.unit);
        const bool passed = doubt == nullptr && figure.value && requirement.holds(*figure.value, limit);
        const std::string found =
            doubt != nullptr ? fmt::format("the trace cannot answer it ({})", name_of(doubt->kind))
            : !figure.value  ? "it has no value (" + say(figure.why_none) + ")"
            : figure.unit == FigureUnit::fraction ? fmt::format("it is {:.4f}", *figure.value)
                                                  : "it is " + figure_text(figure.unit, figure.value);
        result.passed = result.passed && passed;
        result.text +=
            fmt::format("{}  {}{}: {}\n", passed ? "pass" : "FAIL", printable(text), where, printable(found));
      }
    }
    if (std::find(names.begin(), names.end(), requirement.name) == names.end()) {
      fail("no figure is called '{}': the figures are {}", printable(requirement.name), joined(names, ", "));
    }
  }
  if (baseline) hold_against_baseline(summary, *baseline, result);
  return result;
}

}  // namespace xferprof
