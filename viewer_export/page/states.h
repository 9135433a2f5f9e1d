// A device's time as stretches of one state each. The page draws its strip from them, and gets a window's
// figures by adding up their lengths.
#pragma once

#include <array>
#include <queue>

#include "viewer_export/page/columns.h"
#include "viewer_export/page/detail.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

// viewer/states.js has the same bits. The sure and possible ones allow for the errors of the ends.
enum State : uint32_t {
  kTransferring = 1 << 0,
  kComputing = 1 << 1,
  kOtherTraffic = 1 << 2,
  kUnseenRun = 1 << 3,
  kUnselected = 1 << 4,
  kSureTransfer = 1 << 5,
  kPossibleTransfer = 1 << 6,
  kSureCompute = 1 << 7,
  kPossibleCompute = 1 << 8,
};

// Where detail is given up, the stretches of a cell are merged by state. Every total up to a cell's edge
// stays exact, and so do the first and last instants at which something is in flight in the cell.
class States {
 public:
  // `windows` are the selected ones, if they are on this clock.
  States(const Detail& detail, const std::vector<Interval>& windows, Clock clock)
      : detail_(detail), windows_(windows), clock_(clock) {}

  // In order of start.
  void add(const Slice& slice);
  void finish();

  Ns start_ns() const { return start_ns_; }
  size_t size() const { return size_; }
  const Column& lengths() const { return lengths_; }
  const Column& states() const { return states_; }

 private:
  struct Edge {
    Ns at_ns;
    uint32_t bits;
    int32_t step;
    bool operator<(const Edge& other) const { return at_ns > other.at_ns; }
  };
  struct Stretch {
    uint32_t state = 0;
    Ns length_ns = 0;
  };

  void cover(Ns start_ns, Ns end_ns, uint32_t bits);
  void sweep_to(Ns limit_ns);
  void append(Ns end_ns, uint32_t state);
  void close_cell();
  void store(Stretch stretch);

  const Detail& detail_;
  const std::vector<Interval>& windows_;
  Clock clock_;
  size_t next_window_ = 1;
  std::priority_queue<Edge> edges_;
  std::array<int64_t, 9> depths_{};
  uint32_t state_ = 0;
  // For each CU, the time in which its last run may already have ended.
  std::map<CuId, Interval> doubts_;
  size_t added_ = 0;
  Ns start_ns_ = 0;
  Ns now_ns_ = kUnknown;
  std::vector<Stretch> cell_;
  size_t size_ = 0;
  Column lengths_;
  Column states_;
};

}  // namespace xferprof::timeline
