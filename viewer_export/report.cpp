#include "viewer_export/report.h"

#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"
#include "viewer_export/report_device.h"
#include "viewer_export/report_json.h"

namespace xferprof {
namespace {

constexpr size_t kMostFindingsShown = 3;
constexpr size_t kMostDiagnosticsShown = 4;
constexpr size_t kMostPendingShown = 3;

void write_split(Page& page, const Summary& summary) {
  const TimeSplit& split = summary.measures.recording;
  std::vector<std::string> parts;
  const auto part = [&](const char* name, Ns ns, bool always) {
    if (always || ns > 0) parts.push_back(fmt::format("{} {}", name, duration_text(ns)));
  };
  const bool has_link = split.stream_ns + split.cache_ns == 0;
  part("set-up", split.setup_ns, true);
  part("host work", split.host_ns, true);
  part("MPI", split.mpi_ns, false);
  part("cache syncs", split.cache_ns, false);
  part("streams", split.stream_ns, false);
  part("exposed transfer", split.exposed_transfer_ns, has_link);
  part("compute", split.compute_ns, false);
  page.item(summary.selection.windows.empty() ? "Recording" : "Selected",
            duration_text(split.total_ns()) + ": " + joined(parts, ", "));
  for (const auto& [label, role] :
       {std::pair("Registers", CallRole::registers), {"Mailbox", CallRole::mailbox}}) {
    const CallTotal& total = summary.measures.calls[static_cast<size_t>(role)];
    if (total.count == 0) continue;
    page.item(label, fmt::format("{} {} in {}", format_count(total.count),
                                 total.count == 1 ? "access" : "accesses", duration_text(total.total_ns)));
  }
}

std::string stage_name(const Catalog& catalog, const LoopStage& stage) {
  std::string name = stage.kind == StageKind::compute ? catalog.text(stage.kernel) : name_of(stage.kind);
  if (name.empty()) name = "runs";
  if (stage.linked) name += " with its linked kernels";
  return catalog.devices.size() > 1 && stage.device != DeviceId::none
             ? fmt::format("{} (device {})", name, number(stage.device))
             : name;
}

void write_loop(Page& page, const Summary& summary, const Loop& loop) {
  std::vector<std::string> stages;
  for (const LoopStage& stage : loop.stages) {
    if (ratio(stage.bound_ns(), loop.perfect_period_ns()) < 0.02 || stages.size() == 6) continue;
    const char* lanes = stage.kind == StageKind::host ? "threads" : "CUs";
    stages.push_back(fmt::format("{} {}{}", stage_name(summary.catalog, stage), duration_text(stage.busy_ns),
                                 stage.lanes > 1 ? fmt::format(" on {} {}", stage.lanes, lanes) : ""));
  }
  const std::string where = summary.place(loop.call).where();
  const std::string warm_up =
      loop.warm_up_iterations > 0 ? fmt::format(" after {} of warm-up", duration_text(loop.warm_up_ns)) : "";
  std::string outlook =
      fmt::format("A perfect pipeline takes {}, set by {}", duration_text(loop.perfect_period_ns()),
                  stage_name(summary.catalog, loop.stages[loop.limiting_stage]));
  if (!loop.feedback.empty()) outlook = "It cannot be pipelined: " + loop.feedback;
  if (summary.measures.span.stream_ns > 0) outlook = "The streams' times include the core's work";
  page.item("Loop",
            fmt::format("{}{}{}, one every {}{}: {}. {}.", summary.sampled ? "a sample of " : "",
                        format_count(loop.iterations, "iteration"), where.empty() ? "" : " at " + where,
                        duration_text(loop.period_ns), warm_up, joined(stages, ", "), outlook));
}

void write_findings(Page& page, const Summary& summary) {
  if (summary.findings.empty()) return;
  page.heading("Findings, by predicted saving");
  for (size_t at = 0; at < std::min(summary.findings.size(), kMostFindingsShown); ++at) {
    const Finding& finding = summary.findings[at];
    const std::string where = finding.place.where();
    page.item("-" + duration_text(finding.saving_ns),
              fmt::format("{}{}: {}", finding.title, where.empty() ? "" : " at " + where, finding.evidence));
    page.item("", finding.fix + (finding.whatif.empty() ? "" : " (whatif " + finding.whatif + ")"));
  }
  std::vector<std::string> rest;
  for (size_t at = kMostFindingsShown; at < summary.findings.size(); ++at) {
    rest.push_back(
        fmt::format("{} (-{})", summary.findings[at].title, duration_text(summary.findings[at].saving_ns)));
  }
  if (!rest.empty()) page.item("Also", joined(rest, "; "));
}

void write_diagnostics(Page& page, const Summary& summary) {
  std::vector<Diagnostic> shown;
  for (const Diagnostic& each : summary.catalog.diagnostics) {
    const bool in_headline = summary.verdict.headline.find(each.message) != std::string::npos;
    if (!in_headline) shown.push_back(each);
  }
  std::stable_sort(shown.begin(), shown.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.severity > b.severity; });
  int64_t failed = 0;
  for (const DeviceMeasures& device : summary.measures.devices) failed += device.failed;
  if (shown.empty() && summary.pending.empty() && failed == 0) return;
  page.heading("Lost, guessed or assumed");
  if (!summary.pending.empty()) {
    std::vector<std::string> pending = summary.pending;
    if (pending.size() > kMostPendingShown) {
      pending.resize(kMostPendingShown);
      pending.emplace_back("and more");
    }
    page.item("warning", "Unfinished, and in no total: " + joined(pending, "; "));
  }
  if (failed > 0) page.item("warning", "Failed, and in no total: " + format_count(failed, "operation"));
  for (size_t at = 0; at < std::min(shown.size(), kMostDiagnosticsShown); ++at) {
    const Diagnostic& each = shown[at];
    page.item(std::string(name_of(each.severity)),
              each.message + (each.count > 1 ? " (" + format_count(each.count) + " times)" : ""));
  }
  if (shown.size() > kMostDiagnosticsShown) {
    page.item("", fmt::format("{} more in the `diagnostics` view", shown.size() - kMostDiagnosticsShown));
  }
}

void write_summary(Page& page, const Summary& summary) {
  page.paragraph(summary.verdict.headline);
  if (!summary.verdict.notes.empty()) page.paragraph(joined(summary.verdict.notes, " "));
  if (!emulated(summary) && summary.measures.span.total_ns() > 0) {
    page.gap();
    write_split(page, summary);
    if (summary.loop) write_loop(page, summary, *summary.loop);
    if (summary.critical_path.length_ns() > 0)
      page.item("Critical path:", path_text(summary.critical_path.total_ns));
  }
  write_devices(page, summary);
  write_findings(page, summary);
}

void write_origin(Page& page, const Catalog& catalog) {
  if (const auto link = catalog.info.find("projection"); link != catalog.info.end()) {
    page.heading("PROJECTION onto hardware, not a measurement. Link: " + link->second + ".");
  } else if (const auto changes = catalog.info.find("prediction"); changes != catalog.info.end()) {
    page.heading("PREDICTION, not a measurement: whatif " + changes->second);
  }
}

}  // namespace

ReportFormat parse_report_format(const std::string& name) {
  if (name == "text") return ReportFormat::text;
  if (name == "json") return ReportFormat::json;
  if (name == "markdown") return ReportFormat::markdown;
  fail("'{}' is not a format: give text, json or markdown", name);
}

std::string report(const Summary& summary, ReportFormat format) {
  if (format == ReportFormat::json) return report_json(summary);
  Page page(format == ReportFormat::markdown);
  write_origin(page, summary.catalog);
  write_summary(page, summary);
  if (summary.projection) {
    write_origin(page, summary.projection->catalog);
    write_summary(page, *summary.projection);
  }
  write_diagnostics(page, summary.projection ? *summary.projection : summary);
  if (summary.projection && !summary.pending.empty())
    page.item("warning", "Unfinished: " + joined(summary.pending, "; "));
  return page.text();
}

}  // namespace xferprof
