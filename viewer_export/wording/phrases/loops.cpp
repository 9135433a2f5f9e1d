// How a loop's iterations, and a kernel's runs, differ from one another.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases loops_phrases() {
  return {
      {"loop.tail",
       "{per_second} iterations a second. One takes {p50_ns} (median), {p99_ns} (p99). The slowest is "
       "iteration "
       "{number:plain} (from 0), at {max_ns}[: {cause}]."},
      {"slow.upload", "its uploads were slow"},
      {"slow.compute", "its runs were slow"},
      {"slow.download", "its downloads were slow"},
      {"slow.host", "the host was slow"},
      {"slow.waiting", "it waited longer between its steps"},

      {"runs.blocks", "The runs of {kernel} fall into blocks of different lengths: {blocks}."},
      {"runs.block", "{median_ns} for {runs:run} from {start_ns}"},
      {"runs.after_pause",
       "After the CUs have stood idle for {pause_ns} or more, a run of {kernel} takes {median_ns} "
       "({runs:run}); "
       "the others take {other_ns}."},
  };
}

}  // namespace xferprof
