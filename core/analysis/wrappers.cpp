#include "core/analysis/wrappers.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace xferprof {
namespace {

// As a copy and a sync, or a start and a wait. A function with a whole iteration has more.
constexpr size_t kMostLinesOfAWrapper = 3;

using Line = std::tuple<TextId, TextId, int64_t>;

Line line_of(const Site& site) { return {site.file, site.function, site.line}; }

}  // namespace

void look_past_wrappers(Catalog& catalog, const std::vector<std::string>& skip) {
  struct Function {
    std::set<int64_t> lines;
    std::set<Line> callers;
    bool is_wrapper() const { return lines.size() <= kMostLinesOfAWrapper && callers.size() > 1; }
  };
  const IdTable<Site> sites = catalog.sites;
  std::map<std::pair<TextId, TextId>, Function> functions;
  for (const Site& site : sites) {
    if (site.sampled) continue;
    Function& function = functions[{site.file, site.function}];
    function.lines.insert(site.line);
    if (site.outer != SiteId::none) function.callers.insert(line_of(sites[site.outer]));
  }
  std::set<TextId> files_of_wrappers;
  for (const auto& [name, function] : functions) {
    if (function.is_wrapper()) files_of_wrappers.insert(name.first);
  }
  const auto is_passed_over = [&](const Site& site) {
    const Function& function = functions[{site.file, site.function}];
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(("*" + pattern + "*").c_str(), catalog.text(site.file).c_str(), 0) == 0 ||
             fnmatch(("*" + pattern + "*").c_str(), catalog.text(site.function).c_str(), 0) == 0;
    };
    return std::any_of(skip.begin(), skip.end(), matches) ||
           (sites[site.outer].file != TextId::none &&
            (function.is_wrapper() ||
             (function.lines.size() <= kMostLinesOfAWrapper && files_of_wrappers.count(site.file) > 0 &&
              sites[site.outer].file != site.file)));
  };
  for (Site& site : catalog.sites) {
    if (site.sampled) continue;
    const Site* named = &sites[site.id];
    while (named->outer != SiteId::none && is_passed_over(*named)) named = &sites[named->outer];
    std::tie(site.file, site.function, site.line) = line_of(*named);
  }
}

}  // namespace xferprof
