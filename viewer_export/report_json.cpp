#include "viewer_export/report_json.h"

#include <nlohmann/json.hpp>

#include "core/analysis/advice/notes.h"
#include "core/analysis/statistics.h"
#include "core/store/overlap_reasons.h"
#include "viewer_export/report_host.h"
#include "viewer_export/report_kernels.h"
#include "viewer_export/wording/finding_words.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

// The totals cover the whole path; this keeps the document small.
constexpr size_t kMostPathSegments = 20'000;

template <class Id>
ReportJson id_or_null(Id id) {
  return id == Id::none ? ReportJson() : ReportJson(number(id));
}

template <class Items, class Convert>
ReportJson array_of(const Items& items, Convert convert) {
  ReportJson array = ReportJson::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

ReportJson split_json(const TimeSplit& split) {
  return {{"total_ns", split.total_ns()},     {"setup_ns", split.setup_ns},
          {"host_ns", split.host_ns},         {"exposed_transfer_ns", split.exposed_transfer_ns},
          {"compute_ns", split.compute_ns},   {"stream_ns", split.stream_ns},
          {"cache_ns", split.cache_ns},       {"mpi_ns", split.mpi_ns},
          {"profiler_ns", split.profiler_ns}, {"stuck_ns", split.stuck_ns},
          {"unseen_ns", split.unseen_ns},     {"unrecorded_ns", split.unrecorded_ns},
          {"waiting_ns", split.waiting_ns}};
}

ReportJson traffic_json(const Catalog& catalog, const Traffic& traffic, bool timed) {
  const bool has_rate =
      timed && traffic.kind != TransferKind::cache && traffic.busy_ns > 0 && traffic.bytes > 0;
  return {{"kind", name_of(traffic.kind)},
          {"direction", name_of(traffic.direction)},
          {"bank", or_null(catalog.text(traffic.bank))},
          {"count", traffic.count},
          {"bytes", traffic.bytes},
          {"busy_ns", or_null(timed ? traffic.busy_ns : kUnknown)},
          {"median_ns", or_null(timed ? traffic.median_ns : kUnknown)},
          {"rate_is_a_bound", traffic.rate_is_a_bound()},
          {"bytes_per_second", has_rate ? ReportJson(traffic.bytes_per_second()) : ReportJson()}};
}

ReportJson unit_json(const Catalog& catalog, const UnitUse& unit, Ns span_ns, bool timed) {
  const bool seen = timed && unit.observed() && span_ns > 0;
  ReportJson idle;
  for (unsigned cause = 0; seen && cause < kIdleCauses; ++cause) {
    idle[std::string(name_of(static_cast<IdleCause>(cause)))] = unit.idle_ns[cause];
  }
  return {{"cu_id", id_or_null(unit.cu)},
          {"name", or_null(unit.cu == CuId::none ? "" : catalog.text(catalog.compute_units[unit.cu].name))},
          {"kernel", or_null(catalog.text(unit.kernel))},
          {"runs", unit.runs},
          {"spacing_runs", unit.spacing_runs},
          {"continuous_runs", unit.continuous_runs},
          {"continuous_iterations", or_null(unit.continuous_iterations)},
          {"continuous_ns", or_null(timed && unit.continuous_ns > 0 ? unit.continuous_ns : kUnknown)},
          {"unseen_runs", unit.unseen_runs},
          {"free_running", unit.free_running},
          {"linked", unit.linked},
          {"busy_ns", or_null(seen ? unit.busy_ns : kUnknown)},
          {"median_ns", or_null(seen && unit.runs > 0 ? unit.median_ns : kUnknown)},
          {"utilisation", seen ? ReportJson(ratio(unit.busy_ns, span_ns)) : ReportJson()},
          {"sim_busy_ns", or_null(unit.sim_busy_ns)},
          {"idle_ns", idle}};
}

ReportJson device_json(const Summary& summary, const DeviceMeasures& device) {
  const Catalog& catalog = summary.catalog;
  const OverlapRow& row = device.overlap;
  const Device& described = catalog.devices[row.device];
  const bool timed = described.is_timed();
  const auto traffic = [&](const Traffic& each) { return traffic_json(catalog, each, timed); };
  ReportJson idle = ReportJson::array();
  for (unsigned cause = 0; timed && cause < kIdleCauses; ++cause) {
    const auto largest = summary.idle_places.find({row.device, static_cast<IdleCause>(cause)});
    if (largest == summary.idle_places.end()) continue;
    const auto& [place, time] = largest->second;
    idle.push_back({{"cause", name_of(static_cast<IdleCause>(cause))},
                    {"total_ns", device.idle[cause].total_ns},
                    {"start_ns", time.longest.start_ns},
                    {"end_ns", time.longest.end_ns},
                    {"place", place_json(place)},
                    {"place_ns", time.total_ns}});
  }
  return {
      {"device_id", number(row.device)},
      {"name", or_null(catalog.text(described.name))},
      {"mode", name_of(described.mode)},
      {"start_ns", device.span.start_ns},
      {"end_ns", device.span.end_ns},
      {"span_ns", row.span_ns},
      {"transfer_ns", or_null(row.transfer_ns)},
      {"compute_ns", or_null(row.compute_ns)},
      {"overlap_ns", or_null(row.overlap_ns)},
      {"exposed_ns", or_null(row.exposed_ns)},
      {"idle_ns", or_null(row.idle_ns)},
      {"hidden_fraction", or_null(row.hidden_fraction)},
      {"hidden_fraction_min", or_null(row.hidden_fraction_min)},
      {"hidden_fraction_max", or_null(row.hidden_fraction_max)},
      {"overlap_efficiency", or_null(row.overlap_efficiency)},
      {"reason", or_null(std::string(reason_text(device.reason)))},
      {"stream_ns", device.stream_ns},
      {"cache_ns", device.cache_ns},
      {"unfinished", device.unfinished},
      {"failed", device.failed},
      {"directions", array_of(device.directions, traffic)},
      {"banks", array_of(device.banks, traffic)},
      {"link_fits", array_of(device.fits,
                             [](const LinkFit& fit) {
                               return ReportJson{{"direction", name_of(fit.direction)},
                                                 {"latency_ns", fit.latency_ns},
                                                 {"bytes_per_second", fit.bytes_per_second},
                                                 {"latency_bound_bytes", capped(fit.latency_bound_bytes())}};
                             })},
      {"compute_units", array_of(device.units,
                                 [&](const UnitUse& unit) {
                                   return unit_json(catalog, unit, row.span_ns - device.unrecorded_ns, timed);
                                 })},
      {"idle_causes", idle}};
}

ReportJson loop_json(const Summary& summary, const PhaseSummary* phase) {
  if (phase == nullptr || !phase->loop) return {};
  const Loop& loop = *phase->loop;
  ReportJson slowest;
  const Tail tail = loop.tail.value_or(Tail{kUnknown, kUnknown, {0, {}, kUnknown}});
  if (loop.tail) {
    slowest = {{"number", tail.slowest.number},
               {"start_ns", tail.slowest.time.start_ns},
               {"end_ns", tail.slowest.time.end_ns},
               {"duration_ns", tail.slowest.duration_ns},
               {"slow_because", or_null(tail.slowest.slow_because)}};
  }
  const auto stage_json = [&](const LoopStage& stage) {
    return ReportJson{{"kind", name_of(stage.kind)},
                      {"device_id", id_or_null(stage.device)},
                      {"kernel", or_null(summary.catalog.text(stage.kernel))},
                      {"busy_ns", stage.busy_ns},
                      {"lanes", stage.lanes},
                      {"linked", stage.linked}};
  };
  return {{"iterations", loop.iterations},
          {"threads", loop.threads},
          {"warm_up_iterations", loop.warm_up_iterations},
          {"warm_up_ns", loop.warm_up_ns},
          {"start_ns", loop.steady.start_ns},
          {"end_ns", loop.steady.end_ns},
          {"period_ns", loop.period_ns},
          {"perfect_period_ns", loop.perfect_period_ns()},
          {"in_flight", loop.in_flight},
          {"stages", array_of(loop.stages, stage_json)},
          {"limiting_stage", loop.limiting_stage},
          {"feedback", or_null(loop.feedback ? say(*loop.feedback) : "")},
          {"paced", loop.pace.has_value()},
          {"per_second", ratio(1'000'000'000, loop.period_ns)},
          {"p50_ns", or_null(tail.p50_ns)},
          {"p99_ns", or_null(tail.p99_ns)},
          {"max_ns", or_null(tail.slowest.duration_ns)},
          {"slowest", slowest},
          {"phase_id", phase->index + 1},
          {"place", place_json(phase->place)}};
}

ReportJson uneven_json(const Catalog& catalog, const UnevenRuns& uneven) {
  const auto block_json = [](const RunBlock& block) {
    return ReportJson{{"start_ns", block.time.start_ns},
                      {"end_ns", block.time.end_ns},
                      {"runs", block.runs},
                      {"median_ns", block.median_ns}};
  };
  const ReportJson after_pause = {{"pause_ns", uneven.pause_ns},
                                  {"runs", uneven.paused_runs},
                                  {"median_ns", uneven.paused_median_ns},
                                  {"others_median_ns", uneven.other_median_ns}};
  return {{"device_id", number(uneven.device)},
          {"kernel", catalog.text(uneven.kernel)},
          {"blocks", array_of(uneven.blocks, block_json)},
          {"after_pause", uneven.paused_runs > 0 ? after_pause : ReportJson()}};
}

ReportJson verdict_json(const Verdict& verdict, Voice voice) {
  ReportJson gains;
  for (size_t at = 0; verdict.replayed && at < kLimits; ++at) {
    if (verdict.gains.ns[at] > 0)
      gains[std::string(name_of(static_cast<Limit>(at)))] = capped(verdict.gains.ns[at]);
  }
  return {{"limit", name_of(verdict.limit)},
          {"at_stake_ns", or_null(verdict.at_stake_ns)},
          {"headline", say(verdict.headline, voice)},
          {"notes", say_each(verdict.notes, voice)},
          {"basis", verdict.replayed ? "replay" : "measured"},
          {"gains_ns", gains},
          {"used_share", or_null(verdict.used_share)},
          {"place", place_json(verdict.place)}};
}

ReportJson phase_json(const Summary& summary, const PhaseSummary& phase, Voice voice) {
  return {{"id", phase.index + 1},
          {"process_id", id_or_null(phase.phase.process)},
          {"name", phase_name(summary.catalog, phase)},
          {"start_ns", phase.phase.time.start_ns},
          {"end_ns", phase.phase.time.end_ns},
          {"iterations", or_null(phase.loop ? phase.loop->iterations : kUnknown)},
          {"limited_by", name_of(phase.verdict.limit)},
          {"verdict", verdict_json(phase.verdict, voice)},
          {"loop", loop_json(summary, &phase)}};
}

ReportJson platform_json(const Summary& summary) {
  if (summary.emulated() || summary.measures.span.total_ns() == 0) return {};
  const auto cost_json = [](const Cost& cost, double unit = 1) {
    return ReportJson{{"low", unit * cost.low},
                      {"likely", unit * cost.likely},
                      {"high", unit * cost.high},
                      {"source", name_of(cost.source)}};
  };
  const auto if_known = [&](const std::optional<Cost>& cost) {
    return cost ? cost_json(*cost) : ReportJson();
  };
  const Platform& platform = summary.platform;
  const auto link_json = [&](const auto& entry) {
    return ReportJson{{"device_id", number(entry.first.first)},
                      {"direction", name_of(entry.first.second)},
                      {"latency_ns", cost_json(entry.second.latency_ns)},
                      {"bytes_per_second", cost_json(entry.second.bytes_per_ns, 1e9)}};
  };
  return {{"links", array_of(platform.links, link_json)},
          {"pageable_links", array_of(platform.pageable_links, link_json)},
          {"link_slowdown", cost_json(platform.link_slowdown)},
          {"pageable_slowdown", if_known(platform.pageable_slowdown)},
          {"cu_slowdown", cost_json(platform.cu_slowdown)},
          {"dispatch_ns", cost_json(platform.dispatch_ns)},
          {"queued_dispatch_share", cost_json(platform.queued_dispatch_share)},
          {"run_after_transfer_ns", if_known(platform.run_after_transfer_ns)},
          {"transfer_after_run_ns", if_known(platform.transfer_after_run_ns)},
          {"wake_ns", cost_json(platform.wake_ns)}};
}

ReportJson path_json(const CriticalPath& path) {
  if (path.segments.empty()) return {};
  ReportJson segments = ReportJson::array();
  for (const PathSegment& segment : path.segments) {
    if (segments.size() == kMostPathSegments) break;
    segments.push_back({{"kind", name_of(segment.kind)},
                        {"event_id", id_or_null(segment.event)},
                        {"start_ns", segment.start_ns},
                        {"end_ns", segment.end_ns}});
  }
  return {{"start_ns", path.span.start_ns},
          {"end_ns", path.span.end_ns},
          {"total_ns", path_totals_json(path.total_ns)},
          {"segments", std::move(segments)}};
}

ReportJson finding_json(const Summary& summary, const Finding& finding, Voice voice) {
  const FindingWords words = words_of(summary, finding, voice);
  return {{"kind", finding.kind},
          {"title", words.title},
          {"requires", words.condition},
          {"saving_ns", finding.saving_ns},
          {"builds_on", or_null(finding.builds_on)},
          {"evidence", words.evidence},
          {"fix", words.fix},
          {"code", or_null(words.code)},
          {"whatif", or_null(words.whatif_flags)},
          {"whatif_python", or_null(spell_options(words.whatif, Voice::python))},
          {"place", place_json(finding.place)},
          {"phase_id", finding.phase + 1},
          {"start_ns", finding.window.start_ns},
          {"end_ns", finding.window.end_ns}};
}

}  // namespace

ReportJson or_null(int64_t value) { return known(value) ? ReportJson(value) : ReportJson(); }
ReportJson or_null(const std::string& text) { return text.empty() ? ReportJson() : ReportJson(text); }
ReportJson or_null(const std::optional<double>& value) { return value ? ReportJson(*value) : ReportJson(); }

ReportJson place_json(const Place& place) {
  if (place.call == EventId::none) return {};
  return {{"call_id", number(place.call)},
          {"name", or_null(place.name)},
          {"file", or_null(place.file)},
          {"line", or_null(place.line)},
          {"caller", or_null(place.caller)}};
}

ReportJson disturbance_json(const Disturbance& disturbance) {
  return {{"added_ns",
           or_null(disturbance.basis == Disturbance::Basis::unknown ? kUnknown : disturbance.added_ns)},
          {"source", name_of(disturbance.basis)}};
}

ReportJson path_totals_json(const std::array<Ns, kPathKinds>& total_ns) {
  ReportJson totals;
  for (size_t kind = 0; kind < kPathKinds; ++kind)
    totals[std::string(name_of(static_cast<PathKind>(kind)))] = total_ns[kind];
  return totals;
}

std::string json_document(const ReportJson& json) {
  return json.dump(1, ' ', false, ReportJson::error_handler_t::replace) + "\n";
}

ReportJson summary_json(const Summary& summary, Voice voice) {
  const Catalog& catalog = summary.catalog;
  const Measures& measures = summary.measures;
  const std::vector<Finding>& findings = summary.advice.findings;
  const auto step_json = [&](const PlanStep& step) {
    const Finding& finding = findings[step.finding];
    return ReportJson{
        {"kind", finding.kind}, {"phase_id", finding.phase + 1}, {"predicted_ns", step.predicted_ns}};
  };
  const auto rank_json = [&](const RankUse& rank) {
    return ReportJson{{"process_id", number(rank.process)},
                      {"rank", or_null(catalog.processes[rank.process].rank)},
                      {"mpi_ns", rank.mpi_ns},
                      {"run_ns", rank.run_ns},
                      {"transfer_ns", rank.transfer_ns},
                      {"straggler", &rank == straggler(measures)}};
  };
  const auto diagnostic_json = [](const Diagnostic& each) {
    return ReportJson{{"severity", name_of(each.severity)},
                      {"kind", each.kind},
                      {"count", each.count},
                      {"message", each.message}};
  };
  ReportJson calls = ReportJson::object();
  for (size_t role = 0; role < measures.calls.size(); ++role) {
    const CallTotal& total = measures.calls[role];
    if (total.count == 0) continue;
    calls[std::string(name_of(static_cast<CallRole>(role)))] = {{"count", total.count},
                                                                {"total_ns", total.total_ns}};
  }
  return {
      {"trust", trust_json(summary.trust)},
      {"trace_info", catalog.info},
      {"verdict", verdict_json(summary.verdict, voice)},
      {"recording", split_json(measures.recording)},
      {"span", split_json(measures.span)},
      {"devices",
       array_of(measures.devices, [&](const DeviceMeasures& each) { return device_json(summary, each); })},
      {"inside_cus", kernels_json(summary)},
      {"calls", calls},
      {"hot_spots", hot_spots_json(summary.host)},
      {"host", host_json(summary)},
      {"ranks", array_of(measures.ranks, rank_json)},
      {"findings",
       array_of(findings, [&](const Finding& each) { return finding_json(summary, each, voice); })},
      {"plan", array_of(summary.plan, step_json)},
      {"hints", say_each(summary.advice.hints, voice)},
      {"phases",
       array_of(summary.phases, [&](const PhaseSummary& each) { return phase_json(summary, each, voice); })},
      {"loop", loop_json(summary, summary.main_loop())},
      {"uneven_runs",
       array_of(measures.uneven_runs, [&](const UnevenRuns& each) { return uneven_json(catalog, each); })},
      {"disturbance", disturbance_json(summary.disturbance)},
      {"platform", platform_json(summary)},
      {"assumptions", say_each(summary.assumptions, voice)},
      {"sampled", summary.sampled},
      {"pending", say_each(summary.troubles.unfinished)},
      {"failures", say_each(summary.troubles.failed)},
      {"diagnostics", array_of(catalog.diagnostics, diagnostic_json)},
      {"critical_path", path_json(summary.critical_path)},
      {"projection", summary.projection ? summary_json(*summary.projection, voice) : ReportJson()}};
}

}  // namespace xferprof
