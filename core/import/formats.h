// The readers of the profiler's formats. Each adds to a VendorRun, and throws Error with the file and the
// line.
#pragma once

#include "core/import/sources.h"
#include "core/import/vendor_run.h"

namespace xferprof {

// opencl_trace.csv and its kind, from XRT 2.9 on. The files of one run are read together, because an event
// may start in one and end in another.
void read_sectioned_traces(const std::vector<Source>& sources, VendorRun& run);

// timeline_trace.csv, up to XRT 2.8.
void read_timeline_trace(const Source& source, VendorRun& run);

// summary.csv and its older names: no events, but the device, the target and the CUs. Read it last.
void read_profile_summary(const Source& source, VendorRun& run);

// Notes that the file breaks off.
void warn_of_cut(VendorRun& run, const std::string& path, int64_t line);

}  // namespace xferprof
