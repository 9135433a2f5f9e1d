// Replays a trace as a graph on limited resources: its loop, its critical path, and what a change would gain.
#pragma once

#include <memory>
#include <optional>

#include "core/analysis/replay/changes.h"
#include "core/analysis/replay/critical_path.h"
#include "core/analysis/replay/loop.h"
#include "core/analysis/replay/projection.h"
#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

struct Measures;
struct Recorded;

struct Prediction {
  std::string options;   // the changes, as options of `whatif`
  std::string declined;  // why the trace cannot support it; if so, only measured_ns may be known
  Ns measured_ns = kUnknown;
  Ns replayed_ns = kUnknown;
  Ns predicted_ns = kUnknown;
  // As far as it depends on a guess at dispatch or latency.
  Ns predicted_min_ns = kUnknown;
  Ns predicted_max_ns = kUnknown;
  bool projected = false;  // the trace was a projection of an emulated run, so nothing here was measured
  // The predicted critical path, by PathKind.
  std::array<Ns, kPathKinds> path_ns{};
  std::vector<std::string> assumptions;  // whole sentences

  bool made() const { return declined.empty(); }
  // Against the replay, so that the model's own error is not sold as a gain. Both need made().
  Ns saving_ns() const { return replayed_ns - predicted_ns; }
  double replay_error() const;
};

// How many transfers, runs and calls are replayed at most. Of a larger trace that many are taken from the
// middle, and the result is scaled to the whole span.
inline constexpr uint32_t kEventsForReport = 60'000;
inline constexpr uint32_t kEventsForWhatif = 600'000;

// Builds the graph once; each question after that costs one replay. `trace` must outlive it.
class Replay {
 public:
  explicit Replay(const TraceReader& trace, const Selection& selection = {},
                  uint32_t most_events = kEventsForReport);
  Replay(const TraceReader& trace, const Selection& selection, const Measures& measures,
         uint32_t most_events);
  Replay(Replay&&) noexcept;
  ~Replay();

  // Whether only a part was read. The loop's count and the critical path then cover just that part.
  bool sampled() const;
  const std::optional<Loop>& loop() const;
  // Empty if nothing finished, or if the trace has none of the host's calls.
  CriticalPath critical_path() const;

  // Throws Error only if `changes` names a kernel that never ran, or holds a value that cannot be.
  Prediction predict(const Changes& changes) const;
  // Only its saving, which takes one replay; 0 if it declines.
  Ns saving_ns(const Changes& changes) const;
  // Also saves the predicted schedule as a trace, unless it declines.
  Prediction predict(const Changes& changes, OutputFile output) const;

  const Recorded& recorded() const { return *recorded_; }

 private:
  std::unique_ptr<Recorded> recorded_;
};

// What the `whatif` command does: as Replay::predict, but an hw_emu trace is projected onto hardware first.
Prediction whatif(const TraceReader& trace, const Selection& selection, const Changes& changes,
                  std::optional<OutputFile> output = std::nullopt, const LinkModel& link = {});

}  // namespace xferprof
