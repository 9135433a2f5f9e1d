// Names calls in words that hold in every recording of one build of a host.
#pragma once

#include <fmt/core.h>

#include "core/analysis/model/graph.h"

namespace xferprof {

// The function and all its frames: a wrapper's line is another for each of its callers.
class CallNames {
 public:
  explicit CallNames(const Catalog& catalog) : catalog_(catalog) {}

  const std::string& of(const Call& call) {
    const auto [at, added] = names_.try_emplace({call.function, call.site});
    if (!added || call.function == FunctionId::none) return at->second;
    at->second = catalog_.text(catalog_.functions[call.function].name);
    for (SiteId id = call.site; id != SiteId::none; id = catalog_.sites[id].outer) {
      const Site& site = catalog_.sites[id];
      at->second += fmt::format(" {}:{}", catalog_.text(site.function), site.line);
    }
    return at->second;
  }
  const std::string& of(const Graph& graph, Index step) {
    const Index row = step == kNoIndex ? kNoIndex : graph.program.steps[step].row;
    return of(row == kNoIndex ? Call{} : graph.calls[row]);
  }

 private:
  const Catalog& catalog_;
  std::map<std::pair<FunctionId, SiteId>, std::string> names_;
};

}  // namespace xferprof
