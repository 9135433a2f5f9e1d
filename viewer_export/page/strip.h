// Packs a device's states, those of the view `device_states`, for the page. It draws its strip from them, and
// gets a window's figures by adding up their lengths.
#pragma once

#include "core/analysis/measure/states.h"
#include "core/store/selection.h"
#include "viewer_export/page/columns.h"
#include "viewer_export/page/detail.h"

namespace xferprof::timeline {

// Where detail is given up, the stretches of a cell are merged by state. Every total up to a cell's edge
// stays exact, and so do the first and last instants at which something is in flight in the cell.
class Strip {
 public:
  // `windows` are the selected ones, if they are on this clock.
  Strip(const Detail& detail, const std::vector<Interval>& windows)
      : detail_(detail), selected_{windows}, sweep_([this](const DeviceState& state) { add(state); }) {}
  Strip(const Strip&) = delete;
  Strip& operator=(const Strip&) = delete;

  // In order of start.
  void add(const Flight& flight) { sweep_.add(flight); }
  void finish();

  Ns start_ns() const { return start_ns_; }
  size_t size() const { return size_; }
  const Column& lengths() const { return lengths_; }
  const Column& states() const { return states_; }

 private:
  struct Stretch {
    uint32_t state = 0;
    Ns length_ns = 0;
  };

  void add(const DeviceState& state);
  void extend(Ns end_ns, uint32_t state);
  void append(Ns end_ns, uint32_t state);
  void close_cell();
  void store(Stretch stretch);

  const Detail& detail_;
  Selection selected_;
  StateSweep sweep_;
  Ns start_ns_ = 0;
  Ns now_ns_ = kUnknown;
  uint32_t open_state_ = 0;  // from `now_ns_` to `open_until_ns_`
  Ns open_until_ns_ = kUnknown;
  std::vector<Stretch> cell_;
  size_t size_ = 0;
  Column lengths_;
  Column states_;
};

}  // namespace xferprof::timeline
