// Turns the files of Vitis' own profiler into rows.
#pragma once

#include "core/import/vendor_run.h"
#include "core/store/writer.h"

namespace xferprof {

// Reads the one run that the paths hold: files, folders or run summaries. Throws Error if they hold none, or
// several.
VendorRun read_vendor_run(const std::vector<std::string>& paths);

// Fills an empty trace with it, short of finalising.
void write_vendor_run(VendorRun run, TraceWriter& writer);

}  // namespace xferprof
