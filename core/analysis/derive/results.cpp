#include "core/analysis/derive/results.h"

#include <fmt/core.h>

#include "core/store/packed_tables.h"

namespace xferprof {

void write_idle(const TraceReader& trace, const std::string& prefix, const Measures& measures) {
  IntegerTable table(trace.database(), prefix + "_device_idle");
  for (const DeviceMeasures& device : measures.devices) {
    if (!known(device.overlap.compute_ns)) continue;
    const int64_t id = number(device.overlap.device);
    int64_t cause = 0;
    for (const IdleShare& share : device.idle) {
      Ns rest_ns = share.total_ns;
      for (const IdleSite& site : share.sites) {
        table.add({id, cause, id_or_unknown(site.call), site.total_ns});
        rest_ns -= site.total_ns;
      }
      if (rest_ns > 0) table.add({id, cause, kUnknown, rest_ns});
      ++cause;
    }
  }
  table.flush();
}

void write_advice(const TraceReader& trace, const std::string& prefix, const Summary& summary) {
  const Database& database = trace.database();
  database.execute(fmt::format("delete from {0}_phases; delete from {0}_findings", prefix));
  Statement phases(database, fmt::format("insert into {}_phases values (?, ?, ?, ?, ?, ?, ?, ?, ?)", prefix));
  for (const PhaseSummary& each : summary.phases) {
    const Phase& phase = each.phase;
    int at = 0;
    for (const int64_t value :
         {static_cast<int64_t>(each.index) + 1, id_or_unknown(phase.process),
          static_cast<int64_t>(phase.kind), id_or_unknown(phase.region), phase.time.start_ns,
          phase.time.length_ns(), phase.runs, each.loop ? each.loop->iterations : kUnknown})
      phases.bind(at++, value);
    phases.bind_text(at, name_of(each.verdict.limit));
    phases.step();
  }
  // As in the report, those of an emulated run are its projection's, whose phases are not the trace's.
  const Summary& searched = summary.projection ? *summary.projection : summary;
  Statement findings(database,
                     fmt::format("insert into {}_findings values (?, ?, ?, ?, nullif(?, ''))", prefix));
  for (const Finding& finding : searched.advice.findings) {
    findings.bind_text(0, finding.kind);
    findings.bind(1, finding.saving_ns);
    findings.bind(2, summary.projection ? kUnknown : static_cast<int64_t>(finding.phase) + 1);
    findings.bind(3, id_or_unknown(finding.place.call));
    findings.bind_text(4, as_flags(searched.whatif_options(finding)));
    findings.step();
  }
  StripTable path(database, prefix + "_path");
  for (const PathSegment& segment : summary.critical_path.segments)
    path.add(0, {segment.start_ns, segment.end_ns},
             {static_cast<int64_t>(segment.kind), id_or_unknown(segment.event)});
  path.finish();
}

}  // namespace xferprof
