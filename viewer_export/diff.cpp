#include "viewer_export/diff.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/analysis/advice/figures.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

// Less than this is noise between two runs of one program.
constexpr double kSmallestChange = 0.02;

struct Comparison {
  std::string name;
  FigureUnit unit{};
  int64_t device = kUnknown;  // the pair's number
  std::optional<double> a;
  std::optional<double> b;
};

const Summary& comparable(const Summary& summary) {
  return summary.projection ? *summary.projection : as_asked(summary);
}

// Beside the figures that `check` knows: why the CUs were idle, and how long each kernel's runs are.
std::vector<Figure> compared_figures(const Summary& summary, const DeviceMeasures& device) {
  std::vector<Figure> figures = figures_of(summary, device);
  const std::vector<Figure> details = details_of(summary, device);
  figures.insert(figures.end(), details.begin(), details.end());
  return figures;
}

std::vector<Comparison> compare(const Summary& a, const Summary& b) {
  std::vector<Comparison> rows;
  const auto add = [&](const std::vector<Figure>& figures, int64_t device,
                       std::optional<double> Comparison::*side) {
    for (const Figure& figure : figures) {
      auto row = std::find_if(rows.begin(), rows.end(), [&](const Comparison& each) {
        return each.device == device && each.name == figure.name;
      });
      if (row == rows.end()) row = rows.insert(row, {figure.name, figure.unit, device});
      (*row).*side = figure.value;
    }
  };
  const std::vector<const DeviceMeasures*> in_a = used_devices(a);
  const std::vector<const DeviceMeasures*> in_b = used_devices(b);
  for (size_t at = 0; at < std::max(in_a.size(), in_b.size()); ++at) {
    if (at < in_a.size()) add(compared_figures(a, *in_a[at]), static_cast<int64_t>(at) + 1, &Comparison::a);
    if (at < in_b.size()) add(compared_figures(b, *in_b[at]), static_cast<int64_t>(at) + 1, &Comparison::b);
  }
  add(figures_of(a), kUnknown, &Comparison::a);
  add(figures_of(b), kUnknown, &Comparison::b);
  return rows;
}

bool changed(const Comparison& row, Ns span_ns) {
  if (!row.a || !row.b) return row.a.has_value() != row.b.has_value();
  const double change = std::abs(*row.b - *row.a);
  if (row.unit == FigureUnit::count || row.unit == FigureUnit::bytes) return change > 0;
  if (row.unit == FigureUnit::fraction) return change >= kSmallestChange;
  return change > kSmallestChange * std::max(*row.a, *row.b) &&
         (row.unit != FigureUnit::ns || change > 0.01 * static_cast<double>(span_ns));
}

bool is_shown(const Comparison& row, Ns span_ns) {
  const bool repeats_another = row.name.rfind("hidden_fraction_", 0) == 0 || row.name == "findings";
  return changed(row, span_ns) && !repeats_another;
}

Ns longer_span_ns(const Summary& a, const Summary& b) {
  return std::max(a.measures.span.total_ns(), b.measures.span.total_ns());
}

std::string change_text(const Comparison& row) {
  if (!row.a || !row.b) return "";
  const double change = *row.b - *row.a;
  if (row.unit == FigureUnit::fraction) return fmt::format("{:+.1f} points", 100 * change);
  const std::string amount = (change < 0 ? "-" : "+") + figure_text(row.unit, std::abs(change));
  return *row.a > 0 && change < 10 * *row.a ? fmt::format("{} ({:+.1f}%)", amount, 100 * change / *row.a)
                                            : amount;
}

std::vector<const Finding*> findings_only_in(const Summary& one, const Summary& other) {
  std::vector<const Finding*> only;
  // One that was not searched has lost no finding.
  if (!other.searched && other.advice.findings.empty()) return only;
  for (const Finding& finding : one.advice.findings) {
    const auto same = [&](const Finding& each) { return each.kind == finding.kind; };
    if (std::none_of(other.advice.findings.begin(), other.advice.findings.end(), same))
      only.push_back(&finding);
  }
  return only;
}

std::vector<std::string> kinds_of(const std::vector<const Finding*>& findings) {
  std::vector<std::string> kinds;
  kinds.reserve(findings.size());
  for (const Finding* finding : findings) kinds.push_back(finding->kind);
  return kinds;
}

void write_titles(Page& page, const std::string& label, const std::vector<const Finding*>& findings) {
  std::vector<std::string> titles = kinds_of(findings);
  for (std::string& title : titles) title = say({title + ".title"});
  if (!titles.empty()) page.item(label, joined(titles, "; "));
}

Ns comparable_span_ns(const Summary& summary) {
  const Ns span_ns = summary.measures.span.recorded_ns();
  return span_ns > 0 && !summary.emulated() ? span_ns : kUnknown;
}

std::string origin_of(const Summary& summary) {
  return is_projection(summary.catalog) ? "projected" : summary.catalog.info_text("origin");
}

std::string diff_json(const Summary& a, const Summary& b, const std::vector<Comparison>& rows, Ns span_ns) {
  const auto side = [](const Summary& summary) {
    return ReportJson{{"trust", trust_json(summary.trust)},
                      {"origin", origin_of(summary)},
                      {"span_ns", or_null(comparable_span_ns(summary))},
                      {"limit", name_of(summary.verdict.limit)}};
  };
  ReportJson figures = ReportJson::array();
  for (const Comparison& row : rows) {
    const bool whole = row.unit != FigureUnit::fraction && row.unit != FigureUnit::rate;
    const auto value = [&](std::optional<double> each) {
      return each && whole ? ReportJson(capped(*each)) : or_null(each);
    };
    figures.push_back({{"name", row.name},
                       {"device", or_null(row.device)},
                       {"a", value(row.a)},
                       {"b", value(row.b)},
                       {"change", value(row.a && row.b ? std::optional(*row.b - *row.a) : std::nullopt)},
                       {"changed", changed(row, span_ns)}});
  }
  const Obstacle obstacle = why_incomparable(a, b);
  return json_document(
      {{"a", side(a)},
       {"b", side(b)},
       {"speedup", obstacle ? ReportJson() : ReportJson(ratio(comparable_span_ns(a), comparable_span_ns(b)))},
       {"incomparable", or_null(obstacle ? say(*obstacle) : "")},
       {"figures", figures},
       {"findings_gone", kinds_of(findings_only_in(a, b))},
       {"findings_new", kinds_of(findings_only_in(b, a))}});
}

std::string diff_headline(Ns a_ns, Ns b_ns) {
  const double change = ratio(b_ns, a_ns) - 1;
  const std::string effect =
      std::abs(change) < kSmallestChange ? "about the same"
      : change < 0 ? fmt::format("{} less, {:.2f} times as fast", format_percent(-change), ratio(a_ns, b_ns))
                   : format_percent(change) + " more";
  return fmt::format("B takes {} where A takes {}: {}.", duration_text(b_ns), duration_text(a_ns), effect);
}

}  // namespace

DiffOutline outline_diff(const Summary& given_a, const Summary& given_b) {
  const Summary& a = comparable(given_a);
  const Summary& b = comparable(given_b);
  DiffOutline outline;
  for (const auto& [name, summary] : {std::pair("A: ", &a), {"B: ", &b}}) {
    for (const std::string& doubt : doubt_sentences(summary->trust)) outline.doubts.push_back(name + doubt);
  }
  const Obstacle obstacle = why_incomparable(a, b);
  std::vector<std::string> sentences = {
      obstacle ? say(*obstacle) : diff_headline(comparable_span_ns(a), comparable_span_ns(b))};
  if (!obstacle && a.verdict.limit != b.verdict.limit && a.verdict.limit != Limit::unknown &&
      b.verdict.limit != Limit::unknown)
    sentences.push_back(
        fmt::format("The limit moved from {} to {}.", name_of(a.verdict.limit), name_of(b.verdict.limit)));
  for (const auto& [name, summary] : {std::pair("A", &a), {"B", &b}}) {
    const std::string origin = origin_of(*summary);
    if (origin == "predicted" || origin == "projected")
      sentences.push_back(fmt::format("{} is {}, not measured.", name, origin));
  }
  outline.headline = joined(sentences, " ");
  const std::vector<Comparison> rows = compare(a, b);
  const bool several =
      std::any_of(rows.begin(), rows.end(), [](const Comparison& row) { return row.device > 1; });
  outline.changes = {{"Changed", "A", "B", "by"}};
  for (const Comparison& row : rows) {
    if (!row.a || !row.b || !is_shown(row, longer_span_ns(a, b))) continue;
    outline.changes.push_back(
        {several && known(row.device) ? fmt::format("{} (device {})", row.name, row.device) : row.name,
         figure_text(row.unit, row.a), figure_text(row.unit, row.b), change_text(row)});
  }
  return outline;
}

std::string diff(const Summary& given_a, const Summary& given_b, ReportFormat format) {
  const Summary& a = comparable(given_a);
  const Summary& b = comparable(given_b);
  const std::vector<Comparison> rows = compare(a, b);
  const Ns span_ns = longer_span_ns(a, b);
  if (format == ReportFormat::json) return diff_json(a, b, rows, span_ns);

  Page page(format == ReportFormat::markdown);
  const DiffOutline outline = outline_diff(a, b);
  for (const std::string& doubt : outline.doubts) page.paragraph(doubt);
  page.paragraph(outline.headline);
  page.gap();
  std::vector<std::string> only_in_a;
  std::vector<std::string> only_in_b;
  for (const Comparison& row : rows) {
    if ((!row.a || !row.b) && is_shown(row, span_ns)) (row.a ? only_in_a : only_in_b).push_back(row.name);
  }
  page.table(outline.changes, "lrrl");
  if (outline.changes.size() == 1) page.paragraph("No figure changed by more than 2%.");
  page.gap();
  for (const auto& [label, names] :
       {std::pair("Not measured in B:", &only_in_a), {"Not measured in A:", &only_in_b}}) {
    // The causes of idle time go with it.
    const auto is_cause = [](const std::string& name) {
      return name != "idle_ns" && name.rfind("idle_", 0) == 0;
    };
    names->erase(std::remove_if(names->begin(), names->end(), is_cause), names->end());
    if (!names->empty()) page.item(label, joined(*names, ", "));
  }
  write_titles(page, "Gone", findings_only_in(a, b));
  write_titles(page, "New", findings_only_in(b, a));
  return page.text();
}

}  // namespace xferprof
