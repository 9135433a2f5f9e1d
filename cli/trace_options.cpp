#include "cli/trace_options.h"

#include "core/analysis/model/model.h"
#include "core/common/text.h"
#include "core/open_trace/open_trace.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {

void declare_selection(Options& options, SelectionOptions& selection) {
  options.optional("--from", "TIME", selection.from, "Leave out what came before this time, as in 1.5ms");
  options.optional("--to", "TIME", selection.to, "Leave out what came after this time");
  options.optional("--last", "TIME", selection.last, "Keep only this much of the end");
  options.optional("--range", "NAME", selection.range, "Keep only the regions of this name");
  options.optional("--device", "DEVICE", selection.device,
                   "Keep only this device: its id, name or PCI address");
  options.optional("--phase", "N", selection.phase, "Keep only this phase, as the report numbers them");
  options.repeated("--skip", "PATTERN", selection.skip,
                   "Name no line of a file or function that matches, but its caller's");
  options.optional("--calibration", "FILE", selection.calibration,
                   "Take the device's costs from this file of `xferprof calibrate`");
}

TraceReader open_trace(const std::string& path, const SelectionOptions& options) {
  return calibrated(open_trace(path), options.calibration);
}

void tell_doubts(const TraceReader& trace, const std::string& label) {
  for (const std::string& doubt : doubt_sentences(trust_with_disturbance(trace)))
    std::fprintf(stderr, "xferprof: %s\n", printable(label + doubt).c_str());
}

}  // namespace xferprof
