// A recorded program as something that can be run again: a graph for each phase, on one platform.
#pragma once

#include <deque>

#include "core/analysis/model/disturbance.h"
#include "core/analysis/model/passes.h"
#include "core/analysis/model/platform.h"

namespace xferprof {

// A phase of work, or one sample of a long one.
struct Piece {
  size_t phase = 0;   // in Measures::phases
  double weight = 1;  // how many times its own length it stands for
  Graph graph;
  Passes passes;
  std::optional<Loop> loop;
  std::optional<Loop> requests;  // a loop with a thread for each pass, which no change rearranges
  bool streams = false;          // they take more of the device's time than runs do
  Obstacle obstacle;             // to any replay
  Ns recorded_ns = 0;            // its span, less what was paused or not selected
  Ns replayed_ns = 0;            // the same in a replay with no change, and without the profiler
  Ns added_ns = 0;               // by the profiler

  double stands_for_ns() const { return weight * static_cast<double>(recorded_ns); }
  const std::optional<Loop>& any_loop() const { return loop ? loop : requests; }
};

// How many transfers, runs and calls are replayed at most.
inline constexpr int64_t kEventsForReport = 120'000;
inline constexpr int64_t kEventsForWhatif = 500'000;

struct Model {
  // `trace` must outlive it. The platform is fitted to it, unless it is known.
  Model(const TraceReader& trace, const Selection& selection, int64_t most_events = kEventsForReport,
        std::optional<Platform> known_platform = std::nullopt);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // What is selected and recorded of the interval.
  Ns length_ns(Interval time) const;
  Ns span_ns() const { return measures.span.recorded_ns(); }
  // A phase's part of that.
  Ns span_ns(size_t phase) const;
  // What recording added to that.
  Ns added_ns(size_t phase) const;
  std::vector<const Piece*> pieces_of(size_t phase) const;
  bool sampled() const;
  Place place(const Piece& piece, Index step) const;

  const TraceReader& trace;
  Catalog catalog;  // the trace's, looking past wrappers
  Selection selection;
  Trust trust;
  Measures measures;
  IntervalSet holes;         // not recorded, or not selected
  std::deque<Piece> pieces;  // in order of time; none in emulation
  Platform platform;
  Disturbance disturbance;
  IntervalSet profilers_gaps;  // its calls between the phases' work, which no piece holds
};

// trust_of(), and whether recording disturbed the host. That takes a replay, unless recording cost little.
Trust trust_with_disturbance(const TraceReader& trace);

// The ids of the selected operations and their calls.
IdRange selected_ids(const TraceReader& trace, const Selection& selection);

// Whether many operations lie well before the calls that asked for them.
bool has_wrong_clock(const Graph& graph);

// The one that stands for most time. There must be one.
const Piece& weightiest(const std::vector<const Piece*>& pieces);

}  // namespace xferprof
