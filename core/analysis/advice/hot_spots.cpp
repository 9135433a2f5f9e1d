#include "core/analysis/advice/hot_spots.h"

#include <set>

#include "core/analysis/advice/policy.h"
#include "core/analysis/advice/verdict.h"
#include "core/analysis/host_functions.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

constexpr size_t kMostHotSpots = 50;

HostScope scope_for(const Model& model) {
  if (dwarfing_preparation(model)) return HostScope::with_preparation;
  const Ns within_ns = model.measures.host_in(HostScope::span).work_ns;
  const Ns outside_ns = model.measures.host_in(HostScope::recording).work_ns - within_ns;
  const bool little_within = ratio(within_ns, model.span_ns()) < Policy::kWorthANote;
  return little_within && outside_ns > std::max(model.span_ns(), Policy::kNoticeableOutsideNs)
             ? HostScope::recording
             : HostScope::span;
}

class SpotFinder {
 public:
  // The trace's own catalog: one that looks past wrappers has lost their names.
  explicit SpotFinder(const Catalog& catalog) : catalog_(catalog) {
    for (const Site& site : catalog.sites) {
      if (!site.sampled) spot_of(site).drives = true;
    }
  }

  void add(const StackTime& time) {
    std::set<const Tally*> counted;  // a recursive function counts once
    Tally* outermost = nullptr;
    const SiteId imported = outermost_import(time.stack);
    const SiteId innermost = imported == SiteId::none ? time.stack : imported;
    for (SiteId id = innermost; id != SiteId::none; id = catalog_.sites[id].outer) {
      const Site& site = catalog_.sites[id == imported ? catalog_.sites[id].outer : id];
      Tally& tally = id == imported ? tally_of({"import", catalog_.text(site.file)}) : spot_of(site);
      if ((!tally.drives || id == innermost) && counted.insert(&tally).second) {
        add_capped(tally.spot.exposed_ns, time.exposed_ns);
        add_capped(tally.spot.total_ns, time.total_ns);
        add_capped(tally.lines_ns[site.line], time.exposed_ns);
      }
      if (tally.drives && outermost != nullptr) add_capped(outermost->spot.outermost_ns, time.exposed_ns);
      if (tally.drives) return;
      outermost = id == imported ? nullptr : &tally;
    }
  }

  std::vector<HotSpot> spots() const {
    std::vector<HotSpot> found;
    for (const auto& [name, tally] : tallies_) {
      if (tally.spot.exposed_ns == 0) continue;
      found.push_back(tally.spot);
      found.back().line =
          std::max_element(tally.lines_ns.begin(), tally.lines_ns.end(), [](const auto& a, const auto& b) {
            return a.second < b.second;
          })->first;
    }
    std::stable_sort(found.begin(), found.end(), [](const HotSpot& a, const HotSpot& b) {
      return std::tie(a.exposed_ns, a.outermost_ns) > std::tie(b.exposed_ns, b.outermost_ns);
    });
    found.resize(std::min(found.size(), kMostHotSpots));
    return found;
  }

 private:
  struct Tally {
    HotSpot spot;
    std::map<int64_t, Ns> lines_ns;
    bool drives = false;  // it is among the callers of some call
  };

  Tally& tally_of(const HotSpot& spot) {
    return tallies_.try_emplace({spot.function, spot.file}, Tally{spot}).first->second;
  }

  Tally& spot_of(const Site& site) {
    Tally*& tally = by_texts_[{site.function, site.file}];
    if (tally != nullptr) return *tally;
    return *(tally =
                 &tally_of({plain_function_name(catalog_.text(site.function)), catalog_.text(site.file)}));
  }

  // A Python module that imports others would fill the list with them, so its whole import is one spot.
  SiteId outermost_import(SiteId stack) {
    SiteId found{};
    for (SiteId id = stack; id != SiteId::none && !spot_of(catalog_.sites[id]).drives;
         id = catalog_.sites[id].outer) {
      const Site& site = catalog_.sites[id];
      if (site.outer != SiteId::none && catalog_.text(site.function) == "<module>") found = id;
    }
    return found;
  }

  const Catalog& catalog_;
  std::map<std::pair<std::string, std::string>, Tally> tallies_;
  std::map<std::pair<TextId, TextId>, Tally*> by_texts_;
};

}  // namespace

const HotSpot* HostProfile::main_spot() const {
  if (spots.empty() || time.exposed_samples < Policy::kFewestSamples) return nullptr;
  const auto step = std::max_element(spots.begin(), spots.end(), [](const HotSpot& a, const HotSpot& b) {
    return a.outermost_ns < b.outermost_ns;
  });
  const HotSpot& spot = 2 * step->outermost_ns >= spots.front().exposed_ns ? *step : spots.front();
  return ratio(spot.exposed_ns, std::max(sampled_ns, time.running_ns())) >= Policy::kWorthANote ? &spot
                                                                                                : nullptr;
}

HostProfile profile_host(const Model& model) {
  if (is_emulated(model.catalog, model.measures)) return {};
  const HostScope scope = scope_for(model);
  HostProfile profile = {scope, model.measures.host_in(scope)};
  SpotFinder finder(model.trace.catalog());
  for (const StackTime& time : profile.time.stacks) {
    add_capped(profile.sampled_ns, time.exposed_ns);
    finder.add(time);
  }
  profile.spots = finder.spots();
  return profile;
}

}  // namespace xferprof
