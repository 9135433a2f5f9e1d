// Tests a trace's figures against requirements such as "overlap_efficiency>=0.8".
#pragma once

#include "core/analysis/advice/summary.h"

namespace xferprof {

struct CheckResult {
  bool passed = true;
  std::string text;  // a line for each requirement and device
};

struct Baseline {
  std::string name;  // for messages
  Summary summary;
  std::string max_regression;  // as "5%", which is the default if it is empty
};

// A device's figure must hold on every device that was used, and a figure without a value fails, as do all
// of a trace that lacks rows or is of a host that failed. Throws Error
// for an unknown name or a malformed requirement, and for a baseline with which the trace cannot be compared.
CheckResult check(const Summary& summary, const std::vector<std::string>& requirements,
                  const std::optional<Baseline>& baseline = {});

}  // namespace xferprof
