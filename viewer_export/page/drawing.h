// A timeline's lanes and device states at one level of detail.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "viewer_export/page/items.h"
#include "viewer_export/page/strip.h"

namespace xferprof::timeline {

// What a series of a lane holds.
enum class SeriesRole { items, gaps, path };

class Drawing {
 public:
  Drawing(PageTexts& texts, const std::vector<Interval>& windows) : texts_(texts), windows_(windows) {}
  Drawing(const Drawing&) = delete;
  Drawing& operator=(const Drawing&) = delete;

  // Gives up detail in `rest`, in which nothing may have been added yet.
  void summarise(Interval rest, int64_t cells);

  Series& series(SeriesRole role, const Lane& lane);
  void add_flight(DeviceId device, const Flight& flight);

  // Ends the drawing. The result has `summarised`, `series`, `columns` and `states`.
  nlohmann::ordered_json finish(const Catalog& catalog, Blobs& blobs);

 private:
  PageTexts& texts_;
  const std::vector<Interval>& windows_;
  Detail detail_;
  std::map<std::pair<Lane, SeriesRole>, Series> series_;
  std::map<DeviceId, Strip> states_;
};

}  // namespace xferprof::timeline
