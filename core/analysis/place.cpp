#include "core/analysis/place.h"

namespace xferprof {

std::string Place::where() const {
  if (file.empty()) return caller;
  const std::string base = file.substr(file.find_last_of('/') + 1);
  return known(line) ? base + ":" + std::to_string(line) : base;
}

std::string Place::text() const {
  const std::string site = where();
  return site.empty() ? name : name + (file.empty() ? " in " : " at ") + site;
}

Place place_of(const Catalog& catalog, const Call& call) {
  Place place;
  place.call = call.id;
  if (call.function != FunctionId::none) {
    place.api = catalog.functions[call.function].api;
    place.name = catalog.text(catalog.functions[call.function].name);
  }
  if (call.site != SiteId::none) {
    const Site& site = catalog.sites[call.site];
    place.file = catalog.text(site.file);
    place.line = site.line;
    place.caller = catalog.text(site.function);
  }
  return place;
}

Place place_of(const TraceReader& trace, EventId call) {
  const std::optional<Call> row = call == EventId::none ? std::nullopt : trace.find<Call>(call);
  return row ? place_of(trace.catalog(), *row) : Place{};
}

}  // namespace xferprof
