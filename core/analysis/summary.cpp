#include "core/analysis/summary.h"

#include <fmt/core.h>

#include "core/analysis/findings/findings.h"
#include "core/analysis/replay/replay.h"
#include "core/analysis/statistics.h"
#include "core/analysis/verdict.h"
#include "core/common/units.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

std::string describe_pending(const TraceReader& trace, EventId id) {
  const auto asked_by = [&](const Operation& operation) {
    const std::string place = place_of(trace, operation.call).text();
    return place.empty() ? place : " (" + place + ")";
  };
  if (const auto run = trace.find<Run>(id))
    return "a run of " + trace.catalog().text(run->kernel) + asked_by(*run);
  if (const auto transfer = trace.find<Transfer>(id)) {
    const std::string size =
        known(transfer->bytes) ? " of " + format_bytes(static_cast<double>(transfer->bytes)) : "";
    return fmt::format("a transfer{} {}{}", size, name_of(transfer->direction), asked_by(*transfer));
  }
  return "the call " + place_of(trace, id).text();
}

void measure_gaps(const TraceReader& trace, Summary& summary) {
  const Interval span = span_of_all(summary.measures);
  if (span.length_ns() == 0) return;
  if (summary.catalog.has_diagnostic("paused")) {
    std::map<ProcessId, Ns> paused_ns;
    trace.for_each<Range>(summary.selection, Order::stored, [&](const Range& range) {
      const Interval within = {std::max(range.start_ns, span.start_ns),
                               std::min(known(range.end_ns) ? range.end_ns : span.end_ns, span.end_ns)};
      if (within.length_ns() <= 0 || summary.catalog.text(range.name) != kPauseRegion) return;
      for (const Interval piece : summary.selection.clip(within))
        add_capped(paused_ns[range.process], piece.length_ns());
    });
    for (const auto& [process, total_ns] : paused_ns)
      summary.paused_ns = std::max(summary.paused_ns, total_ns);
  }
  summary.has_gaps = ratio(summary.measures.span.total_ns() - summary.paused_ns, span.length_ns()) < 0.95;
}

}  // namespace

const Place& Summary::place(EventId call) const {
  static const Place nowhere;
  const auto found = places.find(call);
  return found == places.end() ? nowhere : found->second;
}

bool emulated(const Summary& summary) {
  const std::vector<DeviceMeasures>& devices = summary.measures.devices;
  return std::any_of(devices.begin(), devices.end(), [&](const DeviceMeasures& device) {
    return device.processes > 0 && summary.catalog.devices[device.overlap.device].mode != DeviceMode::hw;
  });
}

Summary summarise(const TraceReader& trace, const Selection& selection, const LinkModel& link) {
  Summary summary;
  summary.catalog = trace.catalog();
  summary.selection = selection;
  summary.measures = measures_of(trace, selection);
  for (const EventId id : summary.measures.pending) summary.pending.push_back(describe_pending(trace, id));
  for (const DeviceMeasures& device : summary.measures.devices) {
    for (const IdleShare& share : device.idle) summary.places[share.call] = place_of(trace, share.call);
  }
  measure_gaps(trace, summary);
  if (is_hardware_emulation(summary.catalog)) {
    summary.no_projection = why_not_projectable(trace, selection);
    if (summary.no_projection.empty())
      summary.projection = std::make_shared<Summary>(summarise(project(trace, link, selection)));
  } else if (!emulated(summary) && !summary.has_gaps) {
    const Replay replay(trace, selection, summary.measures, kEventsForReport);
    summary.sampled = replay.sampled();
    // With the kernels' work unseen, a loop or a path would be made of the rest alone.
    if (!work_unseen(summary.measures)) {
      if (const std::optional<Loop>& loop = replay.loop(); loop && loop->evident()) summary.loop = loop;
      if (summary.loop) summary.places[summary.loop->call] = place_of(trace, summary.loop->call);
      summary.critical_path = replay.critical_path();
    }
    summary.findings = find_findings(replay);
    // They are sorted by saving. One that exceeds the span, as of register traffic before it, is no chance.
    while (too_brief(summary) && !summary.findings.empty() &&
           summary.findings.back().saving_ns < summary.measures.span.total_ns())
      summary.findings.pop_back();
  }
  summary.verdict = judge(summary);
  return summary;
}

}  // namespace xferprof
