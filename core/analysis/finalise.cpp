#include "core/analysis/finalise.h"

#include "core/analysis/derive/derivation.h"
#include "core/analysis/derive/results.h"
#include "core/store/overlap_reasons.h"
#include "core/store/packed_tables.h"

namespace xferprof {

void finalise(TraceWriter& writer, TraceUse use) {
  Catalog& catalog = writer.catalog();
  // A catalog copied from another trace brings that trace's results.
  catalog.overlap.clear();
  catalog.cache.clear();
  const TraceReader rows = writer.read();
  Derivation derivation(rows, {});
  StripTable gaps(rows.database(), "_gaps");
  const Measures& measures = derivation.sweep([&](const IdleGap& gap) {
    // In emulation a gap's length is the simulator's doing.
    if (!catalog.devices[gap.device].is_timed()) return;
    gaps.add(number(gap.device) + kLanesOfACu * number(gap.cu), {gap.start_ns, gap.end_ns},
             {static_cast<int64_t>(gap.cause), id_or_unknown(gap.call)});
  });
  gaps.finish();
  for (const DeviceMeasures& device : measures.devices) {
    catalog.overlap.emplace_back(device.overlap).reason = catalog.intern(reason_text(device.reason));
  }
  for (const Interval& wait : measures.host_waits.intervals())
    writer.add(HostWait{wait.start_ns, wait.end_ns});
  keep_measures(measures, catalog);
  write_idle(rows, "", measures);

  try {
    const TraceReader measured = writer.read();
    const Model model(measured, {});
    derivation.mark_rows(&model);
    if (use == TraceUse::file) write_advice(measured, "", summarise(model));
  } catch (const std::exception& error) {
    // The recorded rows are worth more than what a model makes of them.
    catalog.diagnose(
        Severity::error, "analysis",
        std::string("the views of phases, iterations and findings are incomplete: ") + error.what());
  }
}

}  // namespace xferprof
