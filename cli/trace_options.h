// The options that several verbs share.
#pragma once

#include "cli/verb.h"
#include "core/analysis/select.h"
#include "core/common/output_file.h"

namespace xferprof {

// --from, --to, --range, --device and the like.
void declare_selection(Options& options, SelectionOptions& selection);

// With the calibration that the options name.
TraceReader open_trace(const std::string& path, const SelectionOptions& options);

// On stderr, for the verbs whose own output has no place for them.
void tell_doubts(const TraceReader& trace, const std::string& label = "");

// --force.
struct ForceOption {
  void declare(Options& options) {
    options.flag("--force", given, "Replace an earlier output of the same kind");
  }
  Overwrite overwrite() const { return given ? Overwrite::yes : Overwrite::no; }
  bool given = false;
};

}  // namespace xferprof
