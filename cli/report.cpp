// xferprof report: what limits the program, and what to do about it.
#include "viewer_export/report.h"

#include <fmt/core.h>

#include "cli/target_options.h"
#include "cli/trace_options.h"

namespace xferprof {
namespace {

class ReportVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to read");
    options.choice("--format", {"text", "json", "markdown"}, format_, "How to write the report");
    declare_target(options, target_);
    declare_selection(options, selection_);
  }

  int run() override {
    const TraceReader trace = open_trace(trace_, selection_);
    fmt::print("{}",
               report(summarise(trace, select(trace, selection_), target_for(trace, target_, selection_)),
                      parse_report_format(format_)));
    return 0;
  }

 private:
  std::string trace_;
  std::string format_ = "text";
  TargetOptions target_;
  SelectionOptions selection_;
};

const bool report_registered = register_verb<ReportVerb>(
    20, "report", "Say what limits the program, and how much transfer time is hidden",
    "xferprof report trace.db");

}  // namespace
}  // namespace xferprof
