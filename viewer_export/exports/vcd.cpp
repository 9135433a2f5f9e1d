// A value change dump of the devices alone.
#include <fmt/core.h>

#include <ostream>
#include <utility>

#include "core/common/strings.h"
#include "core/common/version.h"
#include "viewer_export/exports/vcd_signals.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof::timeline {

bool is_our_vcd(std::string_view head) { return begins_with(head, "$version xferprof "); }

std::string vcd_opening(const Trust& trust) {
  std::string text = fmt::format("$version xferprof {} $end\n", version());
  for (const std::string& doubt : doubt_sentences(trust)) text += vcd_comment(doubt);
  return text;
}

void write_vcd(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
               std::ostream& out) {
  Ns now_ns = 0;
  VcdSignals signals(trace.catalog(), clock, "", [&](Ns at_ns, const std::string& line) {
    if (std::exchange(now_ns, at_ns) != at_ns) out << fmt::format("#{}\n", at_ns);
    out << line;
  });
  for_each_slice(trace, selection, clock, "Finding signals", [&](const Slice& slice) {
    if (!slice.lane.on_host()) signals.discover(slice);
  });
  out << vcd_opening(trust)
      << vcd_comment(clock == Clock::simulated ? "simulated time" : "time from the start of the trace")
      << "$timescale 1ns $end\n"
      << signals.declare();
  out << "$enddefinitions $end\n#0\n$dumpvars\n" << signals.initial_values() << "$end\n";
  for_each_slice(trace, selection, clock, "Exporting", [&](const Slice& slice) {
    if (!slice.lane.on_host()) signals.add(slice);
  });
  signals.finish();
}

}  // namespace xferprof::timeline
