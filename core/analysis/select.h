// Turns --from, --to, --last, --range, --device, --phase and --skip into a Selection.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

// The options as the user typed them; an empty one was not given.
struct SelectionOptions {
  std::string from;
  std::string to;
  std::string range;   // every region of this name
  std::string device;  // an id, a PCI address or a name
  std::string phase;   // an id
  std::vector<std::string> skip;
  std::string calibration;  // a file, for calibrated()
  std::string last;         // this much of the end
};

// Throws Error if an option is malformed or matches nothing.
Selection select(const TraceReader& trace, const SelectionOptions& options);
// The same where there are several traces: an error names this one.
Selection select_in(const TraceReader& trace, const std::string& name, const SelectionOptions& options);

}  // namespace xferprof
