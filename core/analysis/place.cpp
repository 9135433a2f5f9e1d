#include "core/analysis/place.h"

#include <fmt/core.h>

#include "core/common/strings.h"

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

bool Place::is_python() const {
  return file.substr(std::min(file.rfind('.'), file.size())) == ".py" || begins_with(file, "In[") ||
         begins_with(file, "<");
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

Place place_of(const TraceReader& trace, EventId call) { return place_of(trace, trace.catalog(), call); }

Place place_of(const TraceReader& trace, const Catalog& catalog, EventId call) {
  const std::optional<Call> row = call == EventId::none ? std::nullopt : trace.find<Call>(call);
  return row ? place_of(catalog, *row) : Place{};
}

int64_t repetition_of(const TraceReader& trace, const Call& call) {
  if (call.site == SiteId::none) return kUnknown;
  const int64_t count = trace.database().scalar(fmt::format(
      "select count(*) from _calls where id <= {} and site = {} and function = {} and process = {}",
      number(call.id), number(call.site), number(call.function), number(call.process)));
  return count > 1 ? count : kUnknown;
}

std::string functions_where(const Catalog& catalog, bool (*holds)(CallRole)) {
  std::string ids;
  for (const Function& function : catalog.functions) {
    if (holds(function.role)) ids += (ids.empty() ? "" : ",") + std::to_string(number(function.id));
  }
  return ids;
}

}  // namespace xferprof
