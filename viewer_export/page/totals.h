// What the page's tables and charts show. They count every row, whatever the level of detail.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <unordered_map>

#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

class Totals {
 public:
  explicit Totals(const Catalog& catalog);

  void add(const Slice& slice);
  void add(const Buffer& buffer);
  // Adds `calls`, `regions`, `kernels`, `buffers` and `rates`.
  void write(nlohmann::ordered_json& json) const;

 private:
  struct Timed {
    int64_t count = 0;
    Ns total_ns = 0;
    Interval longest;
  };
  struct Moved {
    int64_t transfers = 0;
    std::array<int64_t, 2> bytes{};  // to the device, and from it
    Interval first;
  };
  struct Dot {
    int64_t count = 0;
    double bytes = 0;
    double ns = 0;
  };
  // A function and its site, or a name alone.
  using Timings = std::map<std::pair<TextId, SiteId>, Timed>;

  void add(const Slice& slice, const Transfer& transfer);
  // The first of the sites that differ from this one only in who called them.
  SiteId line_of(SiteId site) const;
  nlohmann::ordered_json table(const Timings& timings) const;

  const Catalog& catalog_;
  std::vector<SiteId> lines_;  // by site
  Timings calls_;
  Timings regions_;
  Timings kernels_;
  std::unordered_map<BufferId, Moved> moved_;
  std::multimap<int64_t, Buffer> busiest_;  // by bytes moved
  int64_t buffers_ = 0;
  std::map<std::tuple<LaneKind, int, int>, Dot> rates_;  // by steps of size and of rate
};

// For each bank, its peak and its bytes in use over time, thinned without losing a peak.
nlohmann::ordered_json memory_json(const TraceReader& trace, const Selection& selection, Interval extent);

}  // namespace xferprof::timeline
