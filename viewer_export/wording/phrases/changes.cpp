// The options of `whatif`, what they require and assume, and why they are declined.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases changes_phrases() {
  return {
      {"option.pipeline", "Keep this many iterations in flight, each on its own buffers"},
      {"option.chunks", "Cut each pass into this many pieces, and pipeline them"},
      {"option.async_transfers", "No transfer or wait holds up another iteration"},
      {"option.cus", "Give the kernel this many compute units"},
      {"option.batch", "Join this many iterations, or transfers in a row, into one"},
      {"option.link_rate", "Give the link this rate each way, as in 12GB/s"},
      {"option.pinned", "Transfer from and to pinned memory; needs a calibration"},
      {"option.speedup", "Make the kernel this many times as fast"},

      {"requires.independent_iterations", "no iteration needs an earlier one's result"},
      {"requires.divisible_work",
       "the work divides, so that each chunk needs only its own part of every buffer"},

      {"assumed.pipeline", "Each thread keeps {depth} iterations in flight on {depth} sets of buffers."},
      {"assumed.packets",
       "One packet is in flight at a time, and all of the host's work between two packets is done during the "
       "first."},
      {"assumed.chunks",
       "Each of {chunks} chunks takes its share of the bytes and of the time, on buffers of its own."},
      {"assumed.batched_transfers",
       "Up to {size} transfers in a row become one; the host's own work for each stays."},
      {"assumed.batched_iterations",
       "Up to {size} iterations become one; the host's own work for each stays."},
      {"assumed.still_blocking",
       "A blocking transfer or wait still occupies its thread; --async-transfers lifts that."},
      {"assumed.still_blocking@python",
       "A blocking transfer or wait still occupies its thread; async_transfers=True lifts that."},
      {"assumed.asynchronous",
       "No transfer or wait holds up another iteration, as if each had a thread. The host's own work for "
       "them still takes turns."},
      {"assumed.any_cu", "Every run may use any CU of its kernel."},
      {"assumed.not_paced",
       "The host works between iterations. If it only waits there for paced input, as from a camera, nothing "
       "is gained."},
      {"assumed.paced", "Input keeps coming every {period_ns}, as it did."},
      {"assumed.latency.fitted",
       "Each transfer has a latency of {likely_ns} ({low_ns} to {high_ns}), fitted to this trace."},
      {"assumed.latency.assumed",
       "Each transfer has a latency of {likely_ns} ({low_ns} to {high_ns}), a usual figure: the trace has no "
       "small transfer to show it. `xferprof calibrate` measures it."},
      {"assumed.latency.calibrated",
       "Each transfer has a latency of {likely_ns} ({low_ns} to {high_ns}), as calibrated."},
      {"assumed.latency.published", "Each transfer has a latency of {likely_ns}, as published."},
      {"assumed.dispatch.published", "{likely_ns} of each run is its dispatch, as published."},
      {"assumed.dispatch.fitted",
       "{likely_ns} of each run ({low_ns} to {high_ns}) is its dispatch, as long as the shortest runs take."},
      {"assumed.dispatch.assumed",
       "{likely_ns} of each run ({low_ns} to {high_ns}) is its dispatch, a usual figure: the trace has no "
       "short run to show it. `xferprof calibrate` measures it."},
      {"assumed.dispatch.calibrated",
       "{likely_ns} of each run ({low_ns} to {high_ns}) is its dispatch, as calibrated."},
      {"assumed.unknown_driver_cost",
       "The trace does not know what the OpenCL driver added by timing each command for the profiler, and "
       "the "
       "range allows for the most. A new recording of 1,000 commands or more has that measured."},
      {"assumed.maybe_pageable",
       "The transfers may be of pageable memory, which the driver copies on the host and which overlaps "
       "badly. The range allows for that; `xferprof calibrate` settles it."},
      {"assumed.pinned",
       "Each transfer of pageable memory gains what pinned memory gained in the calibration."},
      {"assumed.link_sharing",
       "Uploads and downloads overlap. The range allows for that making them up to {slower_share} longer."},
      {"assumed.cu_sharing",
       "Runs overlap. The range allows for each making the others up to {slower_share} longer."},
      {"assumed.phase_stays", "Phase {phase} keeps its order: {why}."},
      {"assumed.late_ends",
       "{runs:run} whose end was noticed late took all of that time; up to {error_ns} of it may not be "
       "work."},
      {"assumed.mpi", "MPI calls take as long as they did."},
      {"assumed.holes", "What was paused or not selected is left out, as if it took no time."},
      {"assumed.sampled",
       "The trace is long: {operations:operation}, from samples spread over each phase, stand for all of "
       "it."},

      {"declined.emulation", "in emulation the times are not those of any hardware"},
      {"declined.no_projection", "the trace cannot be projected: {why}"},
      {"declined.not_emulated", "the trace is not of hardware emulation, and no size or board was given"},
      {"declined.no_host", "the trace has the simulator's times, but nothing of the host"},
      {"declined.no_run", "no run finished"},
      {"declined.no_simulated_time", "some runs have no simulated time"},
      {"declined.nothing_finished", "no transfer or run finished"},
      {"declined.no_calls", "the trace does not say which calls asked for its transfers and runs"},
      {"declined.no_buffers", "the trace does not say which buffers the transfers and runs use"},
      {"declined.no_sizes", "the trace does not say how many bytes the transfers moved"},
      {"declined.streams",
       "data streams through the device, and the host cannot tell the link's time from the core's"},
      {"declined.restarts", "the kernel restarts itself, so the host cannot see its work"},
      {"declined.late_ends", "the runs' ends were seen late or never, so their lengths are unknown"},
      {"declined.contradiction", "the recorded order of calls and operations contradicts itself"},
      {"declined.replay_error", "a replay with no change is already {error_share} off the measured time"},
      {"declined.deadlock", "after this change the host's threads would wait for each other for ever"},
      {"declined.not_calibrated",
       "only a calibration shows what pinned memory gains: `xferprof calibrate` makes one, for "
       "--calibration"},
      {"declined.not_calibrated@python",
       "only a calibration shows what pinned memory gains: `xferprof calibrate` makes one, for calibration="},
      {"declined.unknown_costs",
       "it turns on this device's latency and dispatch, which the trace does not show: `xferprof calibrate` "
       "measures them"},
      {"declined.nothing_pageable", "no transfer is slowed by pageable memory"},
      {"declined.no_link", "no transfer crosses a link"},
      {"declined.linked",
       "{kernel} is joined to other kernels by streams, and the host cannot tell its work from its stalls"},
      {"declined.unseen_kernel", "the host did not see how long {kernel} works"},
      {"declined.unobserved_link",
       "link traffic not observed: with P2P or host-only buffers, a run's time may be the link's"},
      {"declined.shared_passes",
       "one thread transfers what another runs, and their handing over is not recorded"},
      {"declined.lock", "the threads take turns at a lock, and no trace shows what it guards"},
      {"declined.load_between",
       "an xclbin is loaded between the runs, and nothing can be in flight across that"},
      {"declined.feedback", "the loop feeds on its own last result: {how}"},
      {"declined.thread_for_each_pass",
       "each thread makes one pass, and what starts the threads is not recorded"},
      {"declined.single_pass", "the host makes a single pass, not a loop: --chunks N cuts it into one"},
      {"declined.single_pass@python", "the host makes a single pass, not a loop: chunks=N cuts it into one"},
      {"declined.nothing_to_batch", "the host has no loop and no row of transfers to batch"},
      {"declined.unlike_iterations",
       "no two iterations in a row make the same calls, so they cannot be batched"},
      {"declined.no_run_to_overlap", "there is no run for the chunks' transfers to overlap with"},
      {"declined.too_many_chunks", "so many chunks are too many to replay: ask for fewer"},
  };
}

}  // namespace xferprof
