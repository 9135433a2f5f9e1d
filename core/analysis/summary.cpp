#include "core/analysis/summary.h"

#include <fmt/core.h>

#include "core/analysis/verdict.h"
#include "core/common/units.h"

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

}  // namespace

const Place& Summary::place(EventId call) const {
  static const Place nowhere;
  const auto found = places.find(call);
  return found == places.end() ? nowhere : found->second;
}

Summary summarise(const TraceReader& trace, const Selection& selection, const LinkModel&) {
  Summary summary;
  summary.catalog = trace.catalog();
  summary.selection = selection;
  summary.measures = measures_of(trace, selection);
  for (const EventId id : summary.measures.pending) summary.pending.push_back(describe_pending(trace, id));
  for (const DeviceMeasures& device : summary.measures.devices) {
    for (const IdleShare& share : device.idle) summary.places[share.call] = place_of(trace, share.call);
  }
  summary.verdict = judge(summary);
  return summary;
}

}  // namespace xferprof
