// What `check --baseline` says of a figure, and why it may refuse two traces.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases baseline_phrases() {
  return {
      {"held.figure",
       "[{projected} ]{name}[ on device {device:plain}]: {value} against {baseline}[ ({change})]"},
      {"held.projected", "projected"},
      {"held.negligible", "too little of the span to count"},
      {"held.outweighed", "but the span is shorter"},
      {"held.passed", "Nothing is more than {allowed} worse than in the baseline."},
      {"held.failed", "More than {allowed} worse than in the baseline: {names}."},

      {"grew.part", "{part} grew most, by {growth_ns}"},
      {"part.compute", "compute"},
      {"part.transfers", "exposed transfer"},
      {"part.streams", "streaming"},
      {"part.cache", "the time in cache syncs"},
      {"part.unseen", "waiting for unseen work"},
      {"part.setup", "set-up"},
      {"part.mpi", "the time in MPI"},
      {"part.waiting", "the host's waiting"},
      {"part.host", "host work"},
      {"grew.phase", "phase {phase:plain}[ at {place}] takes {growth_ns} longer"},
      {"grew.loop", "the loop of phase {phase:plain}[ at {place}]"},
      {"grew.kernel", "[{kernel} takes ]{growth_ns} longer"},
      {"grew.bank_bytes", "{bank} has {growth_bytes} more"},
      {"grew.bank_time", "the transfers of {bank} take {growth_ns} longer"},
      {"grew.idle", "the CUs wait {growth_ns} longer for {cause}[, mostly at {place}]"},
      {"waiting_for.input", "uploads"},
      {"waiting_for.output", "downloads"},
      {"waiting_for.kernel", "another run"},
      {"waiting_for.host", "the host's own work"},
      {"waiting_for.late_wait", "the host to learn of an end"},
      {"waiting_for.launch", "launches"},
      {"waiting_for.setup", "set-up"},
      {"waiting_for.mpi", "MPI"},
      {"waiting_for.unrecorded", "something that was not recorded"},
      {"waiting_for.stuck", "something that failed or hung"},

      {"side.trace", "the trace"},
      {"side.baseline", "the baseline"},
      {"baseline.doubt", "{side} is not the whole of a real run that ended well. {doubt}"},
      {"baseline.troubles", "in {side}, operations failed or never finished"},
      {"baseline.no_span", "{side} has no span, as no work of a device was measured in it"},
      {"baseline.no_projection",
       "{side} cannot be projected onto hardware, and the other can; `xferprof report` says why"},
      {"baseline.sampled_times",
       "the runs take {simulated_ns} against {baseline_ns}, but those times were sampled and may be off by "
       "{error_ns}. For exact ones, set debug_mode=batch in the section Emulation of xrt.ini"},
      {"baseline.other_mode", "the trace is of {mode}, and the baseline of {baseline}"},
      {"baseline.other_work",
       "they did not do the same work. The trace has {work}; the baseline has {baseline}"},
  };
}

}  // namespace xferprof
