// xferprof import: the files of Vitis' own profiler, or a simulator's waveform, as a trace.
#include "cli/new_trace.h"
#include "cli/trace_options.h"
#include "core/common/error.h"
#include "core/import_trace/import_trace.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {
namespace {

class ImportVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.list("PATH", "", request_.paths,
                 "A folder, a run summary, or files such as opencl_trace.csv; or a simulator's VCD");
    options.required("-o,--output", "TRACE", output_, "The trace to write");
    options.optional("--with", "TRACE", request_.with,
                     "A trace of the same run; the output is that trace with the device's own times");
    options.flag("--shared-memory", request_.shared_memory,
                 "The device works in the host's memory (Zynq, Kria), though the files do not show it");
    force_.declare(options);
  }

  int run() override {
    if (request_.shared_memory && !request_.with.empty()) {
      fail("--shared-memory does not go with --with, whose trace knows its devices");
    }
    std::vector<std::string> inputs = request_.paths;
    inputs.push_back(request_.with);
    import_trace(request_, new_trace_file(output_, force_.overwrite(), inputs));
    announce_new_trace(output_, "joined");
    return 0;
  }

 private:
  ImportRequest request_;
  std::string output_;
  ForceOption force_;
};

const bool import_registered =
    register_verb<ImportVerb>(100, "import", "Make a trace from Vitis' own profiler files, or a waveform",
                              "xferprof import build/ -o trace.db");

}  // namespace
}  // namespace xferprof
