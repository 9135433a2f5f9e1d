// A trace as one stream of clipped intervals in lanes, in order of their starts: what every timeline draws.
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <variant>

#include "core/store/reader.h"

namespace xferprof::timeline {

enum class Clock { wall, simulated };

// The first value that a query of the views gives; kUnknown unless it is an integer.
int64_t ask_number(const TraceReader& trace, const std::string& sql);

// Whether any transfer or run has times on this clock.
bool has_times(const TraceReader& trace, Clock clock);
// kUnknown if none has simulated times.
Ns last_simulated_ns(const TraceReader& trace);

// In the order in which lanes are shown.
enum class LaneKind : uint8_t { regions, calls, load, h2d, stream_in, cu, stream_out, d2h, d2d, cache };
inline constexpr std::string_view kLaneKindNames =
    "regions, calls, programming, h2d, stream_in, cu, stream_out, d2h, d2d, cache";

struct Lane {
  LaneKind kind{};
  ProcessId process{};  // for regions and calls
  ThreadId thread{};
  DeviceId device{};  // for the others
  CuId cu{};          // none where runs name no CU

  auto key() const { return std::tie(device, process, thread, kind, cu); }
  bool operator<(const Lane& other) const { return key() < other.key(); }
  bool on_host() const { return kind == LaneKind::regions || kind == LaneKind::calls; }
};

std::string lane_name(const Catalog& catalog, const Lane& lane);
// The process or the device that the lane belongs to.
std::string group_name(const Catalog& catalog, const Lane& lane);
std::string device_name(const Catalog& catalog, DeviceId device);
// "file:line", or else the caller; empty if neither is known.
std::string site_name(const Catalog& catalog, SiteId site);

struct Slice {
  // In this order among slices that start together, so that a cause comes before its effect.
  std::variant<Range, Call, XclbinLoad, Transfer, Run> row;
  Lane lane;
  Interval time;  // an unfinished slice lasts to the end of the recording
  bool unfinished = false;
  bool clipped = false;  // the selection cut it, and the row's bytes with it

  template <class Row>
  const Row* as() const {
    return std::get_if<Row>(&row);
  }
  const Operation* operation() const {
    if (const auto* transfer = as<Transfer>()) return transfer;
    return as<Run>();
  }
};

// The region's, function's or kernel's name, or what kind of transfer it is.
std::string_view slice_name(const Catalog& catalog, const Slice& slice);

// Whether the selection's windows are in this clock's time. They are in wall time unless the trace has none;
// on another clock they choose operations without cutting them.
bool windows_clip(const TraceReader& trace, Clock clock);

// Memory grows only with the slices that a selection of several windows has cut in two. The simulated clock
// has transfers and runs only. `activity` is shown as progress.
void for_each_slice(const TraceReader& trace, const Selection& selection, Clock clock,
                    const std::string& activity, const std::function<void(const Slice&)>& action);

}  // namespace xferprof::timeline
