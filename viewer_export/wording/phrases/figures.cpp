// Why a figure has no value, and why two traces cannot be compared.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases figures_phrases() {
  return {
      {"none.emulated",
       "in emulation the wall clock does not measure hardware; with a board or a scale, the projection is "
       "checked"},
      {"none.nothing_finished", "no transfer or run finished"},
      {"none.no_device", "no device was used"},
      {"none.no_loop", "the host has no loop"},
      {"none.not_searched", "the trace cannot be replayed, so it was not searched for findings"},
      {"none.reason", "{reason}"},
      {"none.work_unseen", "the host did not see the kernels' work"},
      {"none.no_run_seen", "no run was seen to end"},
      {"none.restarts", "the kernel restarts itself, and the host did not say how often"},
      {"none.no_sizes", "the trace has no sizes"},
      {"none.no_rate", "no transfer of a known size and length crossed a link that way"},

      {"diff.not_whole", "No comparison of speed: {side} is not the whole of a run that ended well."},
      {"diff.no_span",
       "No comparison of speed: {side} has no span, as it is emulated or its work was not measured."},
      {"diff.troubles", "No comparison of speed: in {side}, operations failed or never finished."},
      {"diff.other_work",
       "No comparison of speed, as the two did not do the same work. A has {a}; B has {b}."},
      {"diff.work", "{runs:run}, {up_bytes} up and {down_bytes} down"},
  };
}

}  // namespace xferprof
