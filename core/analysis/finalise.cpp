#include "core/analysis/finalise.h"

#include "core/analysis/measure/measures.h"
#include "core/store/overlap_reasons.h"

namespace xferprof {

void finalise(TraceWriter& writer) {
  Catalog& catalog = writer.catalog();
  // A catalog copied from another trace brings that trace's results.
  catalog.overlap.clear();
  catalog.cache.clear();
  const Measures measures = measure(writer.read(), {}, [&](const IdleGap& gap) {
    // In emulation a gap's length is the simulator's doing.
    if (catalog.devices[gap.device].is_timed()) writer.add(gap);
  });
  for (const DeviceMeasures& device : measures.devices) {
    catalog.overlap.emplace_back(device.overlap).reason = catalog.intern(reason_text(device.reason));
  }
  keep_measures(measures, catalog);
}

}  // namespace xferprof
