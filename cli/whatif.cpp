// xferprof whatif: what a change to the host or the card would gain.
#include "cli/link_options.h"
#include "cli/trace_options.h"
#include "viewer_export/prediction.h"

namespace xferprof {
namespace {

class WhatifVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to replay");
    options.count("--pipeline", changes_.pipeline,
                  "Keep this many iterations in flight, each on its own buffers");
    options.count("--chunks", changes_.chunks, "Cut each pass into this many pieces, and pipeline them");
    options.flag("--async-transfers", changes_.async_transfers,
                 "No transfer blocks the thread that asks for it");
    options.repeated("--cus", "KERNEL=N", cus_, "Give the kernel this many compute units");
    options.count("--batch", changes_.batch, "Join this many iterations, or transfers in a row, into one");
    options.optional("--link-rate", "RATE", rate_, "Give the link this rate each way, as in 12GB/s");
    options.repeated("--speedup", "KERNEL=X", speedups_, "Make the kernel this many times as fast");
    link_.declare_board(options);
    options.choice("--format", {"text", "json"}, format_, "How to write the prediction");
    options.optional("-o,--output", "TRACE", output_,
                     "Save the predicted schedule as a trace, for view and diff");
    force_.declare(options);
    declare_selection(options, selection_);
  }

  int run() override {
    for (const std::string& text : cus_) parse_cus(text, changes_);
    for (const std::string& text : speedups_) parse_speedup(text, changes_);
    if (!rate_.empty()) changes_.link_bytes_per_second = parse_rate(rate_);
    const TraceReader trace = open_trace(trace_);
    std::optional<OutputFile> output;
    if (!output_.empty()) output.emplace(new_trace_file(output_, force_.overwrite(), {trace_, link_.board}));
    const Prediction prediction =
        whatif(trace, select(trace, selection_), changes_, std::move(output), link_.model(trace.catalog()));
    fmt::print("{}", format_ == "json" ? prediction_json(prediction) : prediction_text(prediction));
    if (!output_.empty() && !prediction.made())
      fail("{} was not written: there is no prediction to save", output_);
    return 0;
  }

 private:
  std::string trace_;
  Changes changes_;
  std::vector<std::string> cus_;
  std::vector<std::string> speedups_;
  std::string rate_;
  LinkOptions link_;
  std::string format_ = "text";
  std::string output_;
  ForceOption force_;
  SelectionOptions selection_;
};

const bool whatif_registered =
    register_verb<WhatifVerb>(30, "whatif", "Predict what a change to the host or the card would gain",
                              "xferprof whatif trace.db --pipeline 2");

}  // namespace
}  // namespace xferprof
