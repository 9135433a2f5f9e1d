// xferprof diff: what changed between two traces.
#include "viewer_export/diff.h"

#include <fmt/core.h>

#include "cli/target_options.h"
#include "cli/trace_options.h"

namespace xferprof {
namespace {

class DiffVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("A", "TRACE", a_, "The trace before");
    options.required("B", "TRACE", b_, "The trace after");
    options.choice("--format", {"text", "json", "markdown"}, format_, "How to write it");
    declare_size_and_board(options, target_);
    options.repeated("--smaller", "TRACE", smaller_,
                     std::string(kSmallerHelp) + "; once for each that is projected");
    declare_link_rate(options, target_);
    declare_selection(options, selection_);
  }

  int run() override {
    const std::array<TraceReader, 2> traces = {open_trace(a_, selection_), open_trace(b_, selection_)};
    // Beside a trace of a card, only the emulation is projected: onto what that card did.
    const bool alike =
        is_hardware_emulation(traces[0].catalog()) == is_hardware_emulation(traces[1].catalog());
    if (!smaller_.empty() && smaller_.size() != (alike ? 2 : 1))
      fail("give --smaller {}", alike ? "twice: for A, and then for B" : "once, for the emulation");
    const auto summary_of = [&](size_t side) {
      const TraceReader& trace = traces[side];
      TargetOptions options = target_;
      if (!smaller_.empty()) options.smaller = smaller_[alike ? side : 0];
      const bool projected = alike || is_hardware_emulation(trace.catalog());
      return summarise(trace, select(trace, selection_),
                       projected ? target_for(trace, options, selection_) : Target());
    };
    const Summary a = summary_of(0);
    fmt::print("{}", diff(a, summary_of(1), parse_report_format(format_)));
    return 0;
  }

 private:
  std::string a_;
  std::string b_;
  std::string format_ = "text";
  TargetOptions target_;
  std::vector<std::string> smaller_;
  SelectionOptions selection_;
};

const bool diff_registered = register_verb<DiffVerb>(
    62, "diff", "Name what changed between two traces, and by how much", "xferprof diff before.db after.db");

}  // namespace
}  // namespace xferprof
