// xferprof check: gates a user's CI on the figures of a trace.
#include "viewer_export/check.h"

#include <fmt/core.h>

#include "cli/target_options.h"
#include "cli/trace_options.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

class CheckVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to check");
    options.repeated("--require", "EXPR", requirements_,
                     "A figure, a comparison and a value, as in 'span_ns<20ms'");
    options.optional("--baseline", "TRACE", baseline_,
                     "Fail if a time, a rate or the bytes are worse than in this trace");
    options.optional("--max-regression", "SHARE", max_regression_,
                     "By how much they may be worse (default 5%)");
    declare_target(options, target_);
    declare_selection(options, selection_);
  }

  int run() override {
    if (baseline_.empty() && !max_regression_.empty())
      fail("--max-regression needs a trace to compare with: give --baseline");
    const TraceReader trace = open_trace(trace_, selection_);
    std::optional<Baseline> baseline;
    if (!baseline_.empty()) baseline = {baseline_, baseline_summary(trace), max_regression_};
    const CheckResult result =
        check(summarise(trace, select(trace, selection_), target_for(trace, target_, selection_)),
              requirements_, baseline);
    fmt::print("{}", result.text);
    return result.passed ? 0 : 1;
  }

 private:
  Summary baseline_summary(const TraceReader& checked) const try {
    const TraceReader trace = open_trace(baseline_, selection_);
    return summarise(trace, select_in(trace, baseline_, selection_),
                     target_beside(checked, trace, target_, selection_));
  } catch (const Error& error) {
    fail("the baseline: {}", error.what());
  }

  std::string baseline_;
  std::string max_regression_;
  std::string trace_;
  std::vector<std::string> requirements_;
  TargetOptions target_;
  SelectionOptions selection_;
};

const bool check_registered =
    register_verb<CheckVerb>(64, "check", "Fail unless a trace's figures meet requirements",
                             "xferprof check trace.db --require 'overlap_efficiency>=0.8'");

}  // namespace
}  // namespace xferprof
