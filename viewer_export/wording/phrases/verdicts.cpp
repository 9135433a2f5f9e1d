// The limit, and the notes beside it.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases verdicts_phrases() {
  return {
      {"verdict.stake", "{stake_ns} of the {judged_ns} span ({stake_share})"},
      {"verdict.link", "Limited by the link: transfers decide {stake}."},
      {"verdict.compute", "Limited by the compute units: runs decide {stake}."},
      {"verdict.launch", "Launch-bound: dispatch and wake-up decide {stake}."},
      {"verdict.latency", "Limited by latency: the delays round each transfer decide {stake}."},
      {"verdict.host", "Limited by the host: its own code and its calls decide {stake}."},
      {"verdict.preparation",
       "Limited by the host: it prepares for {preparing_ns} before the first transfer or run, and all of "
       "those take {span_ns}."},
      {"verdict.stream", "Limited by the stream: data in flight decides {stake}."},
      {"verdict.mpi", "Limited by MPI: the devices wait for it for {stake}."},
      {"verdict.stuck",
       "Stuck: the host waited {stuck_ns} for what never finished[, after {moving_ns} of work that did]."},
      {"verdict.stuck_phase", "Stuck: the host waits for what never finishes for {stake}."},
      {"verdict.late_ends",
       "The limit is {one} or {other}: ends were noticed late, so the trace cannot tell the device's time "
       "from the host's delay. To settle it, wait for each run or transfer right after it was started, "
       "on a machine that has a processor to spare."},
      {"verdict.unknown_dispatch",
       "The limit is {one} or {other}: the trace does not show how much of a run is its dispatch. To settle "
       "it, measure the card with `xferprof calibrate`, and give the result as the calibration."},
      {"verdict.unobserved_link",
       "Runs decide {stake}, with link traffic not observed: either may be the limit."},
      {"verdict.waits_for_unseen",
       "The limit is unknown: the host waits for kernels whose work it cannot see for {stake}."},
      {"verdict.wrong_clock",
       "The limit is unknown: many operations end before the calls that asked for them, so the device's "
       "clock in this trace is wrong, and so are the times below."},
      {"verdict.nothing_decides", "The limit is unknown: nothing that the trace shows decides the time."},
      {"verdict.work_unseen",
       "The kernels' work was not seen, so the limit is unknown.[ Transfers take {transfer_ns}.]"},
      {"verdict.restarts",
       "The kernel restarts itself, so the host cannot see how busy it is, and the limit is unknown."},
      {"verdict.nothing_finished", "No transfer or run finished."},
      {"verdict.nothing_selected", "No transfer or run finished in the selected part of the trace."},
      {"verdict.hw_emu",
       "Hardware emulation: the wall clock measures the simulator, so only bytes, order and simulated times "
       "hold."},
      {"verdict.sw_emu",
       "Software emulation: the kernels ran on the host's processor, so only bytes and order hold."},

      {"resource.link", "the link"},
      {"resource.compute", "the compute units"},
      {"resource.launch", "the launches"},
      {"resource.host", "the host"},
      {"resource.stream", "the stream"},
      {"resource.mpi", "MPI"},

      {"note.nothing_hidden", "None of that is hidden behind compute."},
      {"note.tie", "Making {other} faster would gain about as much."},
      {"note.exposed", "Transfers are exposed, with no kernel running, for {exposed_ns} ({exposed_share})."},
      {"note.shared_memory",
       "Host and kernels share memory: syncs only clean caches, and take {cache_ns} ({cache_share})."},
      {"note.tiny_runs",
       "Runs are about as short as a dispatch, so a busy CU is not a working one, and more CUs will not "
       "help."},
      {"note.host_code",
       "The largest part, {total_ns}[ ({times} times {each_ns})], is its code[ after {previous} and] before "
       "{place:call}."},
      {"note.host_calls", "The largest part, {total_ns}, is spent in {count:call} of {place:call}."},
      {"note.host_registers", "{count} register accesses[ at {place}] take {total_ns}."},
      {"note.paced",
       "Input comes every {period_ns}, from a clock or from a thread that makes no calls, and the host waits "
       "{waiting_ns} for each[ before {place}]. The device keeps up, so no change to transfers or runs gains "
       "anything."},
      {"note.brief",
       "So brief a span is mostly first uses and jitter: record more work before you act on it."},
      {"note.mostly_setup", "The span is only {span_share} of the recording: most of the rest is set-up."},
      {"note.mostly_outside",
       "The span is only {span_share} of the recording: most of the rest is the host's work before and after "
       "it."},
      {"note.straggling_rank",
       "The straggler is rank {number}[ on {host}]: the others wait up to {wait_ns} longer in MPI than it "
       "does."},
      {"note.straggling_process",
       "The straggler is process {number}[ on {host}]: the others wait up to {wait_ns} longer in MPI than it "
       "does."},
      {"note.registers", "{count} register accesses took {total_ns}."},
      {"note.between_packets",
       "Nothing crosses a link here. What is exposed is the host's work: for {between_ns} ({between_share}) "
       "nothing is in flight."},
      {"note.streams",
       "A stream's time, from armed to done, includes the core's work: the host cannot tell the two apart."},
      {"note.unobserved_link",
       "P2P or host-only buffers are in use: link traffic not observed for them, and no figure includes it."},
      {"note.linked",
       "CUs joined by streams are one stage: each one's runs include its stalls for the others."},
      {"note.stalled",
       "For {stalled_ns} of its runs, {kernel} only waits for {other} at the other end of its stream, which "
       "the host starts later[ at {place}]. That wait is in the compute time below."},
      {"note.counted_restarts",
       "{starts:start} of {kernel} made {iterations:iteration}[ in {total_ns}]. A kernel that restarts "
       "itself is left out of utilisation and overlap."},
      {"note.restarts",
       "{starts:start} of {kernel} kept it going[ for {total_ns}]. A kernel that restarts itself is left out "
       "of utilisation and overlap."},
      {"note.shared_device",
       "Several processes share a device: the figures cover the recorded processes only."},
      {"note.no_projection", "No projection onto hardware: {why}."},
      {"note.measured", "This rests on measured shares: the trace cannot be replayed."},

      {"hint.pageable",
       "Transfers[ at {place}] take {total_ns}. If their memory is pageable, pinning it would gain: "
       "`xferprof "
       "calibrate` shows how much."},
      {"hint.hash", "Uploads[ at {place}] take {total_ns}. `run --hash` would show if any is needless."},
      {"hint.hash@python", "Uploads[ at {place}] take {total_ns}. hash=True would show if any is needless."},

      {"phase.setup", "set-up"},
      {"phase.host", "host work"},
      {"phase.loop", "loop"},
      {"phase.transfers", "transfers"},
      {"phase.work", "single pass"},
      {"phase.ending", "end"},

      {"feedback.swapped", "each run takes buffer {buffer} from the run before it as another argument"},
      {"feedback.in_place", "each iteration works on what the one before it left in buffer {buffer}"},
      {"feedback.sent_back", "each iteration uploads to buffer {buffer} what an earlier one downloaded"},
      {"feedback.copied_back", "each run's result is copied to buffer {buffer} for the next"},
  };
}

}  // namespace xferprof
