// xferprof recover
#include <fmt/core.h>

#include "cli/trace_options.h"
#include "core/common/text.h"
#include "core/recording/journal_folder.h"

namespace xferprof {
namespace {

class RecoverVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "", trace_,
                     "The trace whose recording was cut off; TRACE.journal lies beside it");
    options.optional("-o,--output", "TRACE", output_, "Write the trace here instead");
    force_.declare(options);
  }

  int run() override {
    fmt::print("{}\n", printable(recover(trace_, output_, force_.overwrite())));
    return 0;
  }

 private:
  std::string trace_;
  std::string output_;
  ForceOption force_;
};

const bool recover_registered = register_verb<RecoverVerb>(
    110, "recover", "Finish a trace whose recorder was killed", "xferprof recover trace.db");

}  // namespace
}  // namespace xferprof
