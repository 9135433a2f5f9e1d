// Lays a trace out as groups, tracks and counters, which Perfetto's and Chrome's formats have in common.
#pragma once

#include "core/analysis/measure/trust.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

// A process or a device.
struct TrackGroup {
  int32_t pid = 0;  // the real one where it is known and not taken
  std::string name;
  bool on_host = false;
};

// Slices on one track nest. Concurrent operations of a lane get further tracks.
struct Track {
  uint32_t id = 0;  // from 1, among tracks and counters
  int32_t pid = 0;
  int32_t tid = 0;   // the real one for a thread's calls
  int32_t rank = 0;  // for sorting within the group
  std::string name;
};

struct Annotation {
  const char* name;
  std::variant<int64_t, std::string_view> value;
};

struct TrackEvent {
  Interval time;
  std::string_view name;
  const char* category = "";
  std::vector<Annotation> annotations;
  EventId id{};
  bool asks = false;  // a call that may have operations
  // For an operation whose call is in the export: the call, and where it lies.
  EventId call{};
  const Track* call_track = nullptr;
  Ns call_start_ns = 0;
};

// Groups, tracks and counters are declared before their first use.
class TrackSink {
 public:
  virtual ~TrackSink() = default;
  // Whether a flow names its ends only by their track and time.
  virtual bool binds_flows_by_time() const { return false; }
  virtual void declare_group(const TrackGroup& group) = 0;
  virtual void declare_track(const Track& track) = 0;
  virtual void declare_counter(const Track& counter) = 0;
  virtual void event(const Track& track, const TrackEvent& event) = 0;
  virtual void count(const Track& counter, Ns at_ns, int64_t bytes) = 0;
};

void lay_out_tracks(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                    TrackSink& sink);

}  // namespace xferprof::timeline
