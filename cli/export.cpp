// xferprof export: writes a trace for another tool.
#include "viewer_export/export.h"

#include "cli/target_options.h"
#include "cli/trace_options.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {
namespace {

class ExportVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to read");
    options.choice("--format", {"perfetto", "chrome", "vcd", "csv"}, export_.format, "What to write");
    options.required("-o,--output", "PATH", output_, "The file to write; for csv, a folder");
    options.choice("--time", {"auto", "wall", "simulated", "projected"}, export_.time,
                   "The time axis, for a trace of hardware emulation");
    options.optional("--waveform", "SIM.vcd", export_.waveform,
                     "For vcd: write the host's signals into a copy of the simulator's waveform");
    declare_selection(options, selection_);
    declare_target(options, target_);
    force_.declare(options);
  }

  int run() override {
    const TraceReader trace = open_trace(trace_, selection_);
    export_.target = target_for(trace, target_, selection_);
    if (export_.target.changes_size_or_board() && export_.time != "projected")
      fail("--scale and --board need --time projected");
    refuse_inputs(output_, {trace_, target_.smaller, target_.board, target_.link_from});
    for (const std::string& remark : export_trace(trace, selection_, export_, output_, force_.overwrite()))
      fmt::print(stderr, "xferprof: {}\n", printable(remark));
    tell_doubts(trace);
    return 0;
  }

 private:
  std::string trace_;
  std::string output_;
  ExportOptions export_;
  SelectionOptions selection_;
  TargetOptions target_;
  ForceOption force_;
};

const bool export_registered =
    register_verb<ExportVerb>(50, "export", "Write a trace for Perfetto, Chrome, GTKWave or a spreadsheet",
                              "xferprof export trace.db --format perfetto -o trace.pftrace");

}  // namespace
}  // namespace xferprof
