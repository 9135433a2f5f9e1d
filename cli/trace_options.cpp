#include "cli/trace_options.h"

namespace xferprof {

void declare_selection(Options& options, SelectionOptions& selection) {
  options.optional("--from", "TIME", selection.from, "Leave out what came before this time, as in 1.5ms");
  options.optional("--to", "TIME", selection.to, "Leave out what came after this time");
  options.optional("--range", "NAME", selection.range, "Keep only the regions of this name");
  options.optional("--device", "DEVICE", selection.device,
                   "Keep only this device: its id, name or PCI address");
}

}  // namespace xferprof
