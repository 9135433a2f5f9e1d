#include "core/import_trace/import_trace.h"

#include "core/analysis/finalise.h"
#include "core/import/import.h"
#include "core/import_trace/import_with.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {

void import_trace(const ImportRequest& request, OutputFile output) {
  VendorRun run = read_vendor_run(request.paths);
  run.shared_memory |= request.shared_memory;
  TraceWriter writer(std::move(output), "imported");
  if (request.with.empty()) {
    write_vendor_run(std::move(run), writer);
  } else {
    write_with_device_times(open_trace(request.with), run, writer);
  }
  finalise(writer);
  writer.commit();
}

}  // namespace xferprof
