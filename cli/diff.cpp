// xferprof diff: what changed between two traces.
#include "viewer_export/diff.h"

#include <fmt/core.h>

#include "cli/trace_options.h"

namespace xferprof {
namespace {

class DiffVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("A", "TRACE", a_, "The trace before");
    options.required("B", "TRACE", b_, "The trace after");
    options.choice("--format", {"text", "json", "markdown"}, format_, "How to write it");
    declare_selection(options, selection_);
  }

  int run() override {
    const Summary a = summary_of(a_);
    fmt::print("{}", diff(a, summary_of(b_), parse_report_format(format_)));
    return 0;
  }

 private:
  Summary summary_of(const std::string& path) const {
    const TraceReader trace = open_trace(path, selection_);
    return summarise(trace, select(trace, selection_));
  }

  std::string a_;
  std::string b_;
  std::string format_ = "text";
  SelectionOptions selection_;
};

const bool diff_registered = register_verb<DiffVerb>(
    62, "diff", "Name what changed between two traces, and by how much", "xferprof diff before.db after.db");

}  // namespace
}  // namespace xferprof
