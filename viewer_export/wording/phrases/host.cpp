// What the host waits for, and what it spends its time on.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases host_phrases() {
  return {
      {"verdict.waiting",
       "Waiting: the host sleeps or waits for input, with nothing in flight, for {stake}."},
      {"verdict.video",
       "Waiting: the host waits for each frame, which comes at the video's own rate, for {stake}."},
      {"phase.waiting", "waiting"},
      {"note.keeps_up",
       "Input comes every {period_ns}[, before {place}], and the program uses {used_share} of that. It keeps "
       "up, "
       "so nothing is gained by making it faster."},
      {"note.mostly_asleep",
       "The program uses {used_share} of its time. It is the waiting that decides, so no gain is promised."},
      {"note.hot_spot",
       "While the device stands idle, {share} of the host's samples are in {function}[ ({where})]."},
      {"note.preempted",
       "For {preempted_ns} of the host's time it had no processor: the machine was busy, or there are too "
       "many "
       "threads."},
      {"note.garbage", "Python collects garbage for {gc_ns} of the host's time."},

      {"host.functions", "Host"},
      {"host.regions", "Regions"},
      {"host.span", "{work_ns} of work with the device idle: {parts}"},
      {"host.recording", "{work_ns} of work with the device idle, in the whole recording: {parts}"},
      {"host.function", "{function}[ at {where}] {share}"},
      {"host.kernel", "besides {kernel_ns} that has no samples, as in system calls"},
      {"host.by_region", "the host's work with the device idle: {parts}"},
      {"host.region", "{name} {exposed_ns} ({share})"},

      {"live.idle", "No transfer or run finished in this time."},
      {"live.runs", "runs"},
      {"live.each_second", "a second"},
      {"live.rate", "rate"},
      {"live.busy", "busy"},
      {"live.overlap", "Overlap"},
      {"live.hidden", "{share} of the transfers' time is hidden behind compute[ on device {device}]"},
      {"live.hidden_range",
       "{share} to {most_share} of the transfers' time is hidden behind compute[ on device {device}]"},

      {"option.speedup_host", "Make a function or a region of the host this many times as fast"},
      {"assumed.sampled_function",
       "The function's share of the time between two lines is that of the samples taken there."},
      {"declined.host_part_elsewhere",
       "the device does not wait for {name}: it runs before the first operation, after the last, within a "
       "call, "
       "or on a thread that makes no calls and is not seen to feed the others"},

      {"host_function.title", "Host function on the critical path"},
      {"host_function.requires", "{function} can work on one item while the device has another"},
      {"host_function.evidence",
       "the device stands idle for {exposed_ns} while {function}[ at {where}] runs."},
      {"host_function.fix",
       "Run it on a thread of its own, one item ahead of the device or behind it. `whatif --speedup-host "
       "{function}=2` prices making it faster instead."},
      {"host_function.fix@python",
       "Run it on a thread of its own, one item ahead of the device or behind it. The speedup_host argument "
       "of "
       "whatif prices making it faster instead."},
      {"host_function.in_python.requires",
       "{function} can work on one item while the device has another, and lets go of the interpreter's lock "
       "as "
       "NumPy does, or runs in another process"},
  };
}

}  // namespace xferprof
