// xferprof merge: several traces as one.
#include "core/merge/merge.h"

#include "cli/new_trace.h"
#include "cli/trace_options.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {
namespace {

class MergeVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.list("TRACE", "", traces_, "Traces of processes that ran at the same time");
    options.required("-o,--output", "TRACE", output_, "The trace to write");
    force_.declare(options);
  }

  int run() override {
    merge_traces(traces_, new_trace_file(output_, force_.overwrite(), traces_));
    announce_new_trace(output_, "clock");
    return 0;
  }

 private:
  std::vector<std::string> traces_;
  std::string output_;
  ForceOption force_;
};

const bool merge_registered = register_verb<MergeVerb>(
    110, "merge", "Join traces, such as those of MPI ranks", "xferprof merge trace.*.db -o job.db");

}  // namespace
}  // namespace xferprof
