// xferprof check: gates a user's CI on the figures of a trace.
#include "viewer_export/check.h"

#include <fmt/core.h>

#include "cli/trace_options.h"

namespace xferprof {
namespace {

class CheckVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to check");
    options.repeated("--require", "EXPR", requirements_,
                     "A figure, a comparison and a value, as in 'span_ns<20ms'");
    declare_selection(options, selection_);
  }

  int run() override {
    const TraceReader trace = open_trace(trace_, selection_);
    const CheckResult result = check(summarise(trace, select(trace, selection_)), requirements_);
    fmt::print("{}", result.text);
    return result.passed ? 0 : 1;
  }

 private:
  std::string trace_;
  std::vector<std::string> requirements_;
  SelectionOptions selection_;
};

const bool check_registered =
    register_verb<CheckVerb>(64, "check", "Fail unless a trace's figures meet requirements",
                             "xferprof check trace.db --require 'overlap_efficiency>=0.8'");

}  // namespace
}  // namespace xferprof
