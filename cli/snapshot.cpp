// xferprof snapshot
#include <fmt/core.h>

#include "cli/trace_options.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {
namespace {

class SnapshotVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "", trace_, "The trace that is being recorded");
    options.required("-o,--output", "COPY", output_, "The trace to write");
    options.optional("--last", "TIME", last_, "Keep only this much of the end, as in 10s");
    force_.declare(options);
  }

  int run() override {
    const Ns last_ns = last_.empty() ? 0 : parse_duration_ns(last_);
    if (!last_.empty() && last_ns <= 0) fail("--last must be more than 0");
    write_snapshot(trace_, new_trace_file(output_, force_.overwrite(), {trace_}), last_ns);
    fmt::print("wrote {0}. Next: xferprof report {0}\n", printable(output_));
    return 0;
  }

 private:
  std::string trace_;
  std::string output_;
  std::string last_;
  ForceOption force_;
};

const bool snapshot_registered =
    register_verb<SnapshotVerb>(106, "snapshot", "Make a finished trace of a recording that goes on",
                                "xferprof snapshot trace.db -o now.db --last 10s");

}  // namespace
}  // namespace xferprof
