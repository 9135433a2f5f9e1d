#include "viewer_export/report.h"

#include <nlohmann/json.hpp>

#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"
#include "viewer_export/calibration.h"
#include "viewer_export/report_device.h"
#include "viewer_export/report_findings.h"
#include "viewer_export/report_host.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_kernels.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

constexpr ptrdiff_t kScreenLines = 40;
constexpr size_t kMostPhasesShown = 8;
constexpr size_t kMostDiagnosticsShown = 4;

void write_split(Page& page, const Summary& summary) {
  const TimeSplit& split = summary.measures.recording;
  std::vector<std::string> parts;
  const auto part = [&](const char* name, Ns ns, bool always) {
    if (always || ns > 0) parts.push_back(fmt::format("{} {}", name, duration_text(ns)));
  };
  const bool has_link = split.stream_ns + split.cache_ns == 0;
  part("set-up", split.setup_ns, true);
  part("host work", split.host_ns, true);
  part("the profiler", split.profiler_ns, false);
  part("waiting", split.waiting_ns, false);
  part("MPI", split.mpi_ns, false);
  part("cache syncs", split.cache_ns, false);
  part("streams", split.stream_ns, false);
  part("exposed transfer", split.exposed_transfer_ns, has_link);
  part("compute", split.compute_ns, false);
  part("waiting for unseen work", split.unseen_ns, false);
  part("waiting for what failed or hung", split.stuck_ns, false);
  part("not recorded", split.unrecorded_ns, false);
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

void write_costs(Page& page, const Summary& summary) {
  const Disturbance& disturbance = summary.disturbance;
  const Ns span_ns = summary.measures.span.recorded_ns();
  if (is_noticeable(disturbance, span_ns) && summary.trust.find(DoubtKind::disturbed) == nullptr) {
    page.item("Profiler",
              say({disturbance.basis == Disturbance::Basis::partial ? "cost.partly_added" : "cost.added",
                   {{"added_ns", disturbance.added_ns}, {"span_ns", span_ns}}}));
  }
  if (summary.platform.calibration) page.item("Costs", calibrated_costs_text(summary.platform));
}

std::string stage_name(const Catalog& catalog, const LoopStage& stage) {
  std::string name =
      stage.kind == StageKind::compute ? catalog.text(stage.kernel) : std::string(name_of(stage.kind));
  if (name.empty()) name = "runs";
  if (stage.linked) name += " with its linked kernels";
  return catalog.devices.size() > 1 && stage.device != DeviceId::none
             ? fmt::format("{} (device {})", name, number(stage.device))
             : name;
}

void write_loop(Page& page, const Summary& summary, const PhaseSummary& phase, const Loop& loop) {
  const LoopStage& slowest = loop.stages[loop.limiting_stage];
  std::vector<std::string> stages;
  for (const LoopStage& stage : loop.stages) {
    if (loop.pace && stage.kind == StageKind::host) continue;  // it holds the wait
    if (ratio(stage.bound_ns, slowest.bound_ns) < 0.02 || stages.size() == 6) continue;
    const char* lanes = stage.kind == StageKind::host ? "threads" : "CUs";
    stages.push_back(fmt::format("{} {}{}", stage_name(summary.catalog, stage), duration_text(stage.busy_ns),
                                 stage.lanes > 1 ? fmt::format(" on {} {}", stage.lanes, lanes) : ""));
  }
  const bool joint = phase.phase.process == ProcessId::none && summary.catalog.processes.size() > 1;
  const std::string where = phase.place.where();
  const std::string warm_up =
      loop.warm_up_ns > 0 ? fmt::format(" after {} of warm-up", duration_text(loop.warm_up_ns)) : "";
  std::string outlook =
      fmt::format("A perfect pipeline takes {}, set by {}", duration_text(loop.perfect_period_ns()),
                  stage_name(summary.catalog, slowest));
  if (phase.phase.runs == 0) outlook = "It makes no runs";
  if (loop.feedback) outlook = "Its iterations depend on each other: " + say(*loop.feedback);
  if (summary.measures.span.stream_ns > 0) outlook = "The streams' times include the core's work";
  if (loop.pace) outlook = "Its input sets that rate";
  page.item("Loop", fmt::format("{}{}{}, one every {}{}{}{}. {}.",
                                summary.work_phases() > 1 ? fmt::format("Phase {}, ", phase.index + 1) : "",
                                format_count(loop.iterations, "iteration") +
                                    (joint ? " of several processes together" : ""),
                                where.empty() ? "" : " at " + where, duration_text(loop.period_ns), warm_up,
                                stages.empty() ? "" : ": ", joined(stages, ", "), outlook));
}

void write_tail(Page& page, const Loop& loop) {
  if (!loop.tail) return;
  const Iteration& slowest = loop.tail->slowest;
  Remarks cause;
  if (!slowest.slow_because.empty()) cause.push_back({"slow." + slowest.slow_because});
  const double per_second = ratio(1'000'000'000, loop.period_ns);
  constexpr double kFirstWholeRate = 100;
  page.item("Rate",
            say({"loop.tail",
                 {{"per_second", per_second < kFirstWholeRate ? fmt::format("{:.3g}", per_second)
                                                              : format_count(capped(std::round(per_second)))},
                  {"p50_ns", loop.tail->p50_ns},
                  {"p99_ns", loop.tail->p99_ns},
                  {"number", slowest.number},
                  {"max_ns", slowest.duration_ns},
                  {"cause", cause}}}));
}

void write_uneven_runs(Page& page, const Summary& summary) {
  constexpr size_t kMostKernelsShown = 3;
  size_t shown = 0;
  for (const UnevenRuns& uneven : summary.measures.uneven_runs) {
    if (++shown > kMostKernelsShown) return;
    const std::string& kernel = summary.catalog.text(uneven.kernel);
    std::vector<std::string> blocks;
    blocks.reserve(uneven.blocks.size());
    for (const RunBlock& block : uneven.blocks) {
      blocks.push_back(
          say({"runs.block",
               {{"median_ns", block.median_ns}, {"runs", block.runs}, {"start_ns", block.time.start_ns}}}));
    }
    if (!blocks.empty())
      page.item("Runs", say({"runs.blocks", {{"kernel", kernel}, {"blocks", joined(blocks, ", ")}}}));
    if (uneven.paused_runs == 0) continue;
    page.item("Runs", say({"runs.after_pause",
                           {{"kernel", kernel},
                            {"pause_ns", uneven.pause_ns},
                            {"runs", uneven.paused_runs},
                            {"median_ns", uneven.paused_median_ns},
                            {"other_ns", uneven.other_median_ns}}}));
  }
}

void write_gains(Page& page, const Verdict& verdict) {
  std::vector<Limit> resources = {Limit::link, Limit::compute, Limit::launch,
                                  Limit::host, Limit::stream,  Limit::mpi};
  std::stable_sort(resources.begin(), resources.end(),
                   [&](Limit a, Limit b) { return verdict.gains[a] > verdict.gains[b]; });
  std::vector<std::string> parts;
  for (const Limit resource : resources) {
    const Ns gain_ns = capped(verdict.gains[resource]);
    if (ratio(gain_ns, verdict.judged_ns) >= 0.01)
      parts.push_back(fmt::format("{} {}", name_of(resource), duration_text(gain_ns)));
  }
  if (verdict.replayed && !parts.empty())
    page.item("Gains", "if one thing were twice as fast: " + joined(parts, ", "));
}

// Those between the set-up and the end, if there are several; of many, the longest.
void write_phases(Page& page, const Summary& summary) {
  std::vector<const PhaseSummary*> phases;
  for (const PhaseSummary& phase : summary.phases) {
    if (phase.phase.kind == PhaseKind::work || phase.phase.kind == PhaseKind::host) phases.push_back(&phase);
  }
  if (summary.work_phases() < 2) return;
  const size_t count = phases.size();
  std::stable_sort(phases.begin(), phases.end(),
                   [](const auto* a, const auto* b) { return a->length_ns > b->length_ns; });
  phases.resize(std::min(count, kMostPhasesShown));
  std::sort(phases.begin(), phases.end());
  std::vector<Page::Row> rows = {{"Phase", "from", "lasts", "iterations", "limit", "at"}};
  for (const PhaseSummary* phase : phases) {
    rows.push_back({fmt::format("{} {}", phase->index + 1, phase_name(summary.catalog, *phase)),
                    duration_text(phase->phase.time.start_ns), duration_text(phase->length_ns),
                    phase->loop ? format_count(phase->loop->iterations) : "-",
                    std::string(name_of(phase->verdict.limit)), phase->place.where()});
  }
  if (count > phases.size()) rows.push_back({fmt::format("and {} shorter", count - phases.size())});
  page.table(rows, "lrrrll");
}

void write_diagnostics(Page& page, const Summary& summary, Voice voice) {
  std::vector<Diagnostic> shown;
  for (const Diagnostic& each : summary.catalog.diagnostics) {
    if (!is_told_first(each)) shown.push_back(each);
  }
  std::stable_sort(shown.begin(), shown.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.severity > b.severity; });
  const std::vector<std::string> assumed = say_each(summary.assumptions, voice);
  if (shown.empty() && assumed.empty()) return;
  page.heading("Lost, guessed or assumed");
  for (const std::string& sentence : assumed) page.item("info", sentence);
  for (size_t at = 0; at < std::min(shown.size(), kMostDiagnosticsShown); ++at) {
    const Diagnostic& each = shown[at];
    page.item(std::string(name_of(each.severity)),
              each.message + (each.count > 1 ? " (" + format_count(each.count) + " times)" : ""));
  }
  if (shown.size() > kMostDiagnosticsShown) {
    page.item("", fmt::format("{} more in the `diagnostics` view", shown.size() - kMostDiagnosticsShown));
  }
}

void write_summary(Page& page, const Summary& summary, Voice voice, Detail detail) {
  for (const std::string& sentence : opening_of(summary)) page.paragraph(sentence);
  page.paragraph(say(summary.verdict.headline, voice));
  if (!summary.verdict.notes.empty()) page.paragraph(joined(say_each(summary.verdict.notes, voice), " "));
  if (!summary.emulated() && summary.measures.span.total_ns() > 0) {
    page.gap();
    write_split(page, summary);
    write_costs(page, summary);
    write_gains(page, summary.verdict);
    write_host(page, summary);
    if (const PhaseSummary* main = summary.main_loop(); main != nullptr && main->loop) {
      write_loop(page, summary, *main, *main->loop);
      write_tail(page, *main->loop);
    }
    write_uneven_runs(page, summary);
    write_phases(page, summary);
  }
  write_devices(page, summary);
  write_kernels(page, summary);
  write_findings(page, summary, voice, detail);
}

}  // namespace

ReportFormat parse_report_format(const std::string& name) {
  if (name == "text") return ReportFormat::text;
  if (name == "json") return ReportFormat::json;
  if (name == "markdown") return ReportFormat::markdown;
  fail("'{}' is not a format: give text, json or markdown", name);
}

std::string report(const Summary& summary, ReportFormat format, Voice voice) {
  if (format == ReportFormat::json) return json_document(summary_json(summary, voice));
  std::string text;
  // In a terminal, the findings get as much detail as fits on one screen. Markdown has it all.
  for (const Detail detail : {Detail{}, Detail{3, 1}, Detail{1, 1}, Detail{3, 0}, Detail{1, 0}}) {
    Page page(format == ReportFormat::markdown);
    // A card's own verdict and findings, at another size, would be taken for the projection's.
    const bool both = summary.projection && summary.emulated();
    if (both) {
      write_summary(page, summary, voice, detail);
      page.gap();
    }
    write_summary(page, summary.projection ? *summary.projection : summary, voice, detail);
    write_diagnostics(page, summary.projection ? *summary.projection : summary, voice);
    text = page.text();
    const auto lines = std::count(text.begin(), text.end(), '\n');
    if (format == ReportFormat::markdown || lines <= (summary.projection ? 2 : 1) * kScreenLines) break;
  }
  return text;
}

}  // namespace xferprof
