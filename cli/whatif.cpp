// xferprof whatif: what a change to the host or the card would gain.
#include "cli/target_options.h"
#include "cli/trace_options.h"
#include "viewer_export/prediction.h"

namespace xferprof {
namespace {

class WhatifVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.required("TRACE", "TRACE", trace_, "The trace to replay");
    for (const ChangeOption& option : change_options()) {
      Given& given = given_[option.name];
      const std::string help = say({std::string("option.") + option.name});
      if (option.placeholder == nullptr) {
        options.flag(flag_of(option.name), given.flag, help);
      } else {
        options.repeated(flag_of(option.name), option.placeholder, given.values, help);
      }
    }
    declare_size_and_board(options, target_);
    options.optional("--smaller", "TRACE", target_.smaller, kSmallerHelp);
    options.choice("--format", {"text", "json"}, format_, "How to write the prediction");
    options.optional("-o,--output", "TRACE", output_,
                     "Save the predicted schedule as a trace, for view and diff");
    force_.declare(options);
    declare_selection(options, selection_);
  }

  int run() override {
    Changes changes;
    for (const ChangeOption& option : change_options()) {
      const Given& given = given_[option.name];
      if (given.values.size() > 1 && !option.per_kernel) fail("give {} only once", flag_of(option.name));
      if (given.flag) changes.add(option.name);
      for (const std::string& value : given.values) changes.add(option.name, value);
    }
    const TraceReader trace = open_trace(trace_, selection_);
    std::optional<OutputFile> output;
    if (!output_.empty())
      output.emplace(new_trace_file(output_, force_.overwrite(),
                                    {trace_, target_.smaller, target_.board, target_.link_from}));
    const Prediction prediction = whatif(trace, select(trace, selection_), changes, std::move(output),
                                         target_for(trace, target_, selection_));
    fmt::print("{}", format_ == "json" ? prediction_json(prediction) : prediction_text(prediction));
    if (!output_.empty() && !prediction.made())
      fail("{} was not written: there is no prediction to save", output_);
    return 0;
  }

 private:
  struct Given {
    bool flag = false;
    std::vector<std::string> values;
  };

  std::string trace_;
  std::map<std::string, Given> given_;  // by option
  TargetOptions target_;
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
