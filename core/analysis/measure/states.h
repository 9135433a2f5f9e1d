// Cuts a device's time into stretches in which the same number of each kind of operation is in flight.
//
// The view `device_states`, the bounds of the hidden fraction and the viewer's strip all come from this.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <queue>

#include "core/store/rows.h"

namespace xferprof {

enum class InFlight : uint8_t {
  upload,
  download,
  run,
  other_traffic,  // a copy, a cache sync or a stream
  unseen_run,
  // These allow for the errors of the ends.
  sure_transfer,
  possible_transfer,
  sure_run,
  possible_run
};
inline constexpr size_t kInFlightKinds = 9;

struct DeviceState {
  Interval time;
  std::array<int32_t, kInFlightKinds> counts{};

  int32_t operator[](InFlight kind) const { return counts[static_cast<size_t>(kind)]; }
};

// A finished operation, or the selected piece of one.
struct Flight {
  InFlight kind{};  // up to `unseen_run`
  Interval time;
  Ns error_ns = 0;     // of its end
  bool bound = false;  // it can only have ended earlier
  Ns asked_ns = 0;
  uint32_t unit = 0;  // a number for a run's CU
};

// `piece` is a part of the row's time. `unseen` is for a run that may have ended at any time.
Flight flight_of(const Transfer& transfer, Interval piece);
Flight flight_of(const Run& run, Interval piece, bool unseen);

// Its memory depends only on what is in flight.
class StateSweep {
 public:
  // The states follow one another without a gap, from the first start on.
  explicit StateSweep(std::function<void(const DeviceState&)> sink) : sink_(std::move(sink)) {}

  // In order of start.
  void add(const Flight& flight);
  void finish();

 private:
  struct Edge {
    Ns at_ns;
    uint32_t kinds;  // a bit for each
    int32_t step;
    bool operator<(const Edge& other) const { return at_ns > other.at_ns; }
  };
  // The end of a CU's last run, in which it may already have been over.
  struct OpenEnd {
    Interval time;
    Ns earliest_ns;
  };

  void cover(Ns start_ns, Ns end_ns, uint32_t kinds);
  void sweep_to(Ns limit_ns);

  std::function<void(const DeviceState&)> sink_;
  std::priority_queue<Edge> edges_;
  std::map<uint32_t, OpenEnd> open_ends_;
  DeviceState state_ = {{kUnknown, kUnknown}};
  size_t added_ = 0;
};

}  // namespace xferprof
