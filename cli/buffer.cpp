// xferprof buffer: one buffer's life.
#include "viewer_export/buffer.h"

#include <iostream>

#include "cli/trace_options.h"

namespace xferprof {
namespace {

class BufferVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace, which may still be being recorded");
    options.required("BUFFER", "BUFFER", buffer_, "The name or the id of a buffer");
    options.choice("--format", {"text", "json", "markdown"}, format_, "How to write it");
    declare_selection(options, selection_);
  }

  int run() override {
    const TraceReader trace = open_trace(trace_, selection_);
    tell_doubts(trace);
    write_buffer_report(trace, buffer_, select(trace, selection_), parse_report_format(format_), std::cout);
    return 0;
  }

 private:
  std::string trace_;
  std::string buffer_;
  std::string format_ = "text";
  SelectionOptions selection_;
};

const bool buffer_registered =
    register_verb<BufferVerb>(60, "buffer", "Show one buffer's life, from its allocation to its release",
                              "xferprof buffer trace.db weights");

}  // namespace
}  // namespace xferprof
