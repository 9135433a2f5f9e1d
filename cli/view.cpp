// xferprof view: writes the timeline as one HTML file.
#include <fmt/core.h>

#include <filesystem>

#include "cli/target_options.h"
#include "cli/trace_options.h"
#include "core/common/text.h"
#include "viewer_export/page.h"

namespace xferprof {
namespace {

class ViewVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", page_.trace_name = "", "The trace to read");
    options.optional("-o,--output", "FILE", output_,
                     "The page to write; by default the trace's name with .html");
    options.optional("--compare", "TRACE", other_, "Draw this trace too, on the same axis");
    options.flag("--source", page_.source,
                 "Put the host's source files into the page, with each line's time");
    options.count("--detail", detail_, "With more intervals than this, draw the later ones in blocks");
    declare_selection(options, selection_);
    declare_target(options, target_);
    force_.declare(options);
  }

  int run() override {
    const TraceReader trace = open_trace(page_.trace_name, selection_);
    if (output_.empty()) output_ = std::filesystem::path(page_.trace_name).replace_extension(".html");
    page_.most_intervals = detail_;
    page_.target = target_for(trace, target_, selection_);
    std::optional<TraceReader> other;
    if (!other_.empty()) {
      const TraceReader& second = other.emplace(open_trace(other_, selection_));
      page_.compared = {&second, other_, selection_, target_beside(trace, second, target_, selection_)};
    }
    refuse_inputs(output_, {page_.trace_name, other_, target_.smaller, target_.board, target_.link_from});
    save_page(trace, selection_, page_, output_, force_.overwrite());
    tell_doubts(trace);
    if (other) tell_doubts(*other, other_ + ": ");
    fmt::print("Wrote {}: open it in a browser\n", printable(output_));
    return 0;
  }

 private:
  PageOptions page_;
  std::string output_;
  std::string other_;
  int detail_ = static_cast<int>(page_.most_intervals);
  SelectionOptions selection_;
  TargetOptions target_;
  ForceOption force_;
};

const bool view_registered =
    register_verb<ViewVerb>(30, "view", "Write the timeline as one HTML file that needs no network",
                            "xferprof view trace.db -o trace.html");

}  // namespace
}  // namespace xferprof
