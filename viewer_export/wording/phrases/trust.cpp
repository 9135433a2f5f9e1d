// Why a trace is not the whole of a real run that ended well, and what failed or never finished.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases trust_phrases() {
  return {
      {"doubt.aborted",
       "The host[ (rank {rank:plain})] aborted ({signal})[ {last}].[ Others that failed too: {others}.]"},
      {"doubt.killed",
       "The host[ (rank {rank:plain})] was killed by {signal}[ {last}].[ Others that failed too: {others}.]"},
      {"doubt.interrupted",
       "The host[ (rank {rank:plain})] was interrupted ({signal})[ {last}].[ Others that failed too: "
       "{others}.]"},
      {"doubt.status",
       "The host[ (rank {rank:plain})] failed with exit status {exit_status}[ {last}].[ Others that failed "
       "too: {others}.]"},
      {"doubt.vanished",
       "A process of the host[ (rank {rank:plain})] ended inside a call, as if it was killed[ {last}]."},
      {"doubt.last_call", "after {place:call}[, in its {iteration:nth} iteration]"},
      {"doubt.empty", "The trace is empty, since {cause}."},
      {"doubt.lost_calls", "Not the whole run: {count} {cause}."},
      {"doubt.lost", "Not the whole run: {cause}."},
      {"doubt.cut_short", "Not the whole run: {cause}."},
      {"doubt.escaped", "Not the whole run: {cause}."},
      {"doubt.unrecorded", "Not the whole run: {cause}."},
      {"doubt.windowed", "Only a part of the run: {cause}."},
      {"doubt.paused",
       "The host paused the recording for {paused_ns}[, in {count} pauses]. What it did then is unknown, and "
       "counts as nobody's time."},
      {"doubt.disturbed",
       "Recording slowed this host: it added about {added_ns} to the {span_ns} span ({added_share})[, of "
       "which "
       "{hashing_ns} is hashing]. The verdict, the savings and predictions leave that out; measured times "
       "include it."},
      {"doubt.predicted",
       "PREDICTION, not a measurement[: whatif {options}].[ It was made from only {part_share} of its "
       "trace's span.]"},
      {"doubt.projected",
       "PROJECTION onto hardware[ (the {board})][ at {scale} times the recorded size], not a measurement. "
       "Link: {link}.[ Over the ranges of what it assumes, the span is {min_ns} to {max_ns}.][ Only "
       "{part_share} of the run was projected.][ {misfit}]"},
      {"doubt.misfit", "It cannot run so: its buffers do not fit the board."},
      {"doubt.emulated", "The run was emulated ({mode}), so its wall times are not those of any hardware."},

      {"trouble.unfinished", "{what} never finished[: the host waited {waited_ns}[ in {wait:call}]]."},
      {"trouble.failed", "{what} failed."},
      {"trouble.others", "{count:more operation} failed or never finished. None of them is in any total."},
      {"trouble.call", "the call {place:call}[ in its {iteration:nth} iteration]"},
      {"trouble.run", "a run[ of {kernel}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.h2d",
       "an upload[ of {bytes}][ to buffer {buffer}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.d2h",
       "a download[ of {bytes}][ from buffer {buffer}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.d2d",
       "a copy[ of {bytes}][ to buffer {buffer}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.stream_h2d",
       "a send[ of {bytes}][ from buffer {buffer}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.stream_d2h",
       "a receive[ of {bytes}][ into buffer {buffer}][ ({place:call}[, {iteration:nth} iteration])]"},
      {"trouble.stream_d2d", "a stream[ of {bytes}][ ({place:call}[, {iteration:nth} iteration])]"},
  };
}

}  // namespace xferprof
