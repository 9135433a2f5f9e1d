// A timeline's lanes and device states at one level of detail.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "viewer_export/page/items.h"
#include "viewer_export/page/states.h"

namespace xferprof::timeline {

// What a series of a lane holds.
enum class SeriesRole { items, gaps, path };

class Drawing {
 public:
  Drawing(PageTexts& texts, const std::vector<Interval>& windows, Clock clock)
      : texts_(texts), windows_(windows), clock_(clock) {}
  Drawing(const Drawing&) = delete;
  Drawing& operator=(const Drawing&) = delete;

  // Gives up detail in `rest`, in which nothing may have been added yet.
  void summarise(Interval rest, int64_t cells);

  Series& series(SeriesRole role, const Lane& lane);
  void add_state(const Slice& slice);

  // Ends the drawing. The result has `summarised`, `series`, `columns` and `states`.
  nlohmann::ordered_json finish(const Catalog& catalog, Blobs& blobs);

 private:
  PageTexts& texts_;
  const std::vector<Interval>& windows_;
  Clock clock_;
  Detail detail_;
  std::map<std::pair<Lane, SeriesRole>, Series> series_;
  std::map<DeviceId, States> states_;
};

}  // namespace xferprof::timeline
