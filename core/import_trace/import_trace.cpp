#include "core/import_trace/import_trace.h"

#include <algorithm>

#include "core/analysis/finalise.h"
#include "core/common/error.h"
#include "core/import/import.h"
#include "core/import_trace/import_waveform.h"
#include "core/import_trace/import_with.h"
#include "core/open_trace/open_trace.h"
#include "core/waveform/vcd_reader.h"

namespace xferprof {
namespace {

void write_from_waveform(const ImportRequest& request, const std::string& waveform, TraceWriter& writer) {
  if (request.paths.size() > 1)
    fail("{} is a waveform: import it by itself, and other files before it", waveform);
  if (request.with.empty()) {
    fail("{} is a waveform, which shows no host: add --with TRACE, a recording of the same emulation",
         waveform);
  }
  write_with_waveform(open_trace(request.with), waveform, writer);
}

void write_from_vendor_files(const ImportRequest& request, TraceWriter& writer) {
  VendorRun run = read_vendor_run(request.paths);
  run.shared_memory |= request.shared_memory;
  if (request.with.empty()) {
    write_vendor_run(std::move(run), writer);
  } else {
    write_with_device_times(open_trace(request.with), run, writer);
  }
}

}  // namespace

void import_trace(const ImportRequest& request, OutputFile output) {
  TraceWriter writer(std::move(output), "imported");
  const auto waveform = std::find_if(request.paths.begin(), request.paths.end(), is_waveform);
  if (waveform != request.paths.end()) {
    write_from_waveform(request, *waveform, writer);
  } else {
    write_from_vendor_files(request, writer);
  }
  finalise(writer);
  writer.commit();
}

}  // namespace xferprof
