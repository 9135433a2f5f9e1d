#include "viewer_export/page/drawing.h"

#include <nlohmann/json.hpp>

namespace xferprof::timeline {

void Drawing::summarise(Interval rest, int64_t cells) {
  detail_ = {rest.start_ns, std::max<Ns>(0, rest.length_ns()) / cells + 1, rest.end_ns};
}

Series& Drawing::series(SeriesRole role, const Lane& lane) {
  return series_.try_emplace({lane, role}, detail_, texts_, role != SeriesRole::items).first->second;
}

void Drawing::add_flight(DeviceId device, const Flight& flight) {
  states_.try_emplace(device, detail_, windows_).first->second.add(flight);
}

nlohmann::ordered_json Drawing::finish(const Catalog& catalog, Blobs& blobs) {
  using Json = nlohmann::ordered_json;
  Json json = {{"summarised", nullptr}, {"series", Json::array()}, {"states", Json::array()}};
  if (detail_.summarised()) {
    json["summarised"] = {{"exact_until_ns", detail_.exact_until_ns}, {"cell_ns", detail_.cell_ns}};
  }
  for (auto& [key, each] : series_) {
    const auto& [lane, role] = key;
    const bool path = role == SeriesRole::path;
    const std::string_view kind = code_name(kLaneKindNames, static_cast<unsigned>(lane.kind));
    each.finish();
    json["series"].push_back({{"kind", path                       ? "path"
                                       : role == SeriesRole::gaps ? "gaps"
                                                                  : kind},
                              {"name", path ? "Critical path" : lane_name(catalog, lane)},
                              {"group", path ? "" : group_name(catalog, lane)},
                              {"process", number(lane.process)},
                              {"device", number(lane.device)},
                              {"cu", number(lane.cu)},
                              {"count", each.size()}});
  }
  for (size_t column = 0; column < kItemColumns.size(); ++column) {
    std::string bytes;
    for (const auto& [key, each] : series_) bytes += each.column(column).bytes();
    json["columns"][kItemColumns[column]] = blobs.add(bytes);
  }
  for (auto& [device, states] : states_) {
    states.finish();
    json["states"].push_back({{"device", number(device)},
                              {"start_ns", states.start_ns()},
                              {"count", states.size()},
                              {"length", blobs.add(states.lengths().bytes())},
                              {"state", blobs.add(states.states().bytes())}});
  }
  return json;
}

}  // namespace xferprof::timeline
