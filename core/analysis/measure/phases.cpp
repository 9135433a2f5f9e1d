#include "core/analysis/measure/phases.h"

#include <cctype>
#include <set>
#include <tuple>

#include "core/analysis/measure/patterns.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// More than a reader can take in; the shortest are joined to their neighbours.
constexpr size_t kMostWorkPhases = 24;
constexpr size_t kMostNamedRegions = 16;
// A kernel has few arguments: with more transfers than this for each run, they are a job of their own.
constexpr int64_t kMostTransfersOfARun = 8;
// A stretch without operations is a phase if it lasts a twentieth of the span. Less goes with what it
// prepares.
constexpr int64_t kSpanPerHostPhase = 20;
constexpr int64_t kPhasePerLongEvent = 50;
constexpr size_t kMostLongEvents = 16;
// A host that pipelines waits for its open runs within this many events.
constexpr uint32_t kEventsToLookAhead = 2048;

// The regions that are entered once. Those of a loop come again, if with another number in their name.
std::vector<Range> single_regions(const TraceReader& trace) {
  std::map<TextId, std::pair<Range, int64_t>> by_name;
  trace.for_each<Range>({}, Order::stored, [&](const Range& range) {
    ++by_name.try_emplace(range.name, range, 0).first->second.second;
  });
  std::map<std::string, std::pair<Range, int64_t>> by_stem;
  for (const auto& [name, seen] : by_name) {
    std::string stem = trace.catalog().text(name);
    stem.erase(std::remove_if(stem.begin(), stem.end(), [](unsigned char c) { return std::isdigit(c) != 0; }),
               stem.end());
    by_stem.try_emplace(stem, seen.first, 0).first->second.second += seen.second;
  }
  std::vector<Range> regions;
  for (auto& [stem, seen] : by_stem) {
    Range& range = seen.first;
    if (!known(range.end_ns)) range.end_ns = trace.duration_ns();
    if (seen.second == 1 && stem != kPauseRegion && range.end_ns > range.start_ns) regions.push_back(range);
  }
  return regions.size() <= kMostNamedRegions ? regions : std::vector<Range>();
}

// Operations in a row, on their way to being a phase.
struct Segment {
  size_t first = 0;
  size_t end = 0;
  bool after_region_edge = false;
  Interval work = {INT64_MAX, kUnknown};
  Ns first_asked_ns = INT64_MAX;
  std::map<uint32_t, int64_t> shapes;  // with their counts

  void append(const Segment& later) {
    end = later.end;
    work = {std::min(work.start_ns, later.work.start_ns), std::max(work.end_ns, later.work.end_ns)};
    first_asked_ns = std::min(first_asked_ns, later.first_asked_ns);
    for (const auto& [shape, count] : later.shapes) shapes[shape] += count;
  }
};

class PhaseFinder {
 public:
  PhaseFinder(const TraceReader& trace, const CallSites& sites)
      : trace_(trace),
        score_(read_score(trace, sites)),
        beats_(score_.beats),
        regions_(single_regions(trace)) {}

  std::vector<Phase> find() {
    if (beats_.empty()) return {{PhaseKind::setup, {0, trace_.duration_ns()}}};
    cut();
    join_overlapping();
    while (segments_.size() > kMostWorkPhases) join_shortest();
    join_where([&](const Segment&, const Segment& later) { return is_run_open_at(later.first); });
    join_where([&](const Segment& a, const Segment& b) {
      return !repeats(a) && !repeats(b) && !b.after_region_edge;
    });
    join_where([&](const Segment& a, const Segment& b) { return is_one_job(a, b); });
    return describe();
  }

 private:
  void cut() {
    std::map<size_t, bool> cuts = {{0, false}, {beats_.size(), false}};
    for (const size_t position : pattern_changes(score_)) cuts[position] = false;
    for (const Range& region : regions_) {
      for (const Ns edge_ns : {region.start_ns, region.end_ns}) {
        const auto next =
            std::find_if(beats_.begin(), beats_.end(), [&](const Beat& b) { return b.asked_ns >= edge_ns; });
        cuts[next - beats_.begin()] = true;
      }
    }
    for (auto at = cuts.begin(); std::next(at) != cuts.end(); ++at) {
      Segment& segment = segments_.emplace_back(Segment{at->first, std::next(at)->first, at->second});
      for (size_t position = segment.first; position < segment.end; ++position) {
        const Beat& beat = beats_[position];
        segment.work = {std::min(segment.work.start_ns, beat.time.start_ns),
                        std::max(segment.work.end_ns, beat.time.end_ns)};
        segment.first_asked_ns = std::min(segment.first_asked_ns, beat.asked_ns);
        ++segment.shapes[beat.shape];
      }
    }
  }

  // A joined segment is tried against the one before it again.
  template <class Holds>
  void join_where(Holds belong_together) {
    std::vector<Segment> joined;
    for (Segment& segment : segments_) {
      joined.push_back(std::move(segment));
      while (joined.size() > 1 && belong_together(joined[joined.size() - 2], joined.back())) {
        joined[joined.size() - 2].append(joined.back());
        joined.pop_back();
      }
    }
    segments_ = std::move(joined);
  }

  void join_overlapping() {
    join_where([&](const Segment& a, const Segment& b) {
      return a.work.end_ns > b.first_asked_ns || beats_[a.end - 1].asked_by == beats_[b.first].asked_by;
    });
  }

  void join_shortest() {
    size_t best = 0;
    const auto joint_ns = [&](size_t at) {
      return segments_[at + 1].work.end_ns - segments_[at].work.start_ns;
    };
    for (size_t at = 1; at + 1 < segments_.size(); ++at) best = joint_ns(at) < joint_ns(best) ? at : best;
    segments_[best].append(segments_[best + 1]);
    segments_.erase(segments_.begin() + static_cast<ptrdiff_t>(best) + 1);
  }

  // The device may be idle while the host, as in a pipeline that is filling, has yet to wait for a run.
  bool is_run_open_at(size_t position) const {
    const uint32_t first = beats_[position].asked_by;
    Cursor<Dependency> cursor =
        trace_.rows_between<Dependency>(first, first + std::min(kEventsToLookAhead, UINT32_MAX - first));
    while (const Dependency* row = cursor.next()) {
      if (row->kind == DependencyKind::wait && number(row->before) < first && trace_.find<Run>(row->before))
        return true;
    }
    return false;
  }

  int64_t count(const Segment& segment, Act act) const {
    int64_t total = 0;
    for (const auto& [shape, count] : segment.shapes) total += score_.shapes[shape].act == act ? count : 0;
    return total;
  }

  bool repeats(const Segment& segment) const {
    std::map<std::tuple<Act, TextId, SiteId>, size_t> counts;
    // Where there are runs, only they count: one has several arguments.
    const bool by_runs = count(segment, Act::run) > 0;
    for (const auto& [number, count] : segment.shapes) {
      const Shape& shape = score_.shapes[number];
      if (by_runs && shape.act != Act::run) continue;
      if ((counts[{shape.act, shape.kernel, shape.site}] += count) >= kFewestRepeats) return true;
    }
    return false;
  }

  // The uploads, or the downloads, of runs that have none among them.
  bool serves(const Segment& transfers, Act act, const Segment& job) const {
    const int64_t moves = count(transfers, act);
    const int64_t runs = count(job, Act::run);
    return moves == static_cast<int64_t>(transfers.end - transfers.first) && count(job, act) == 0 &&
           moves <= kMostTransfersOfARun * runs && (moves >= runs || !repeats(job));
  }

  // A loop's first or last lap, written out on lines of its own.
  bool is_lap_of(const Segment& lap, const Segment& loop) const {
    if (repeats(lap) || !repeats(loop) || 2 * lap.work.length_ns() > loop.work.length_ns()) return false;
    return std::all_of(lap.shapes.begin(), lap.shapes.end(), [&](const auto& entry) {
      const Shape& a = score_.shapes[entry.first];
      return std::any_of(loop.shapes.begin(), loop.shapes.end(), [&](const auto& other) {
        const Shape& b = score_.shapes[other.first];
        return std::tie(a.act, a.device, a.kernel, a.size_class) ==
               std::tie(b.act, b.device, b.kernel, b.size_class);
      });
    });
  }

  bool is_one_job(const Segment& a, const Segment& b) const {
    return serves(a, Act::upload, b) || serves(b, Act::download, a) ||
           (!b.after_region_edge && (is_lap_of(a, b) || is_lap_of(b, a)));
  }

  // The innermost of those that hold most of it.
  TextId region_round(Interval time) const {
    const Range* best = nullptr;
    for (const Range& region : regions_) {
      const Ns held_ns = std::min(region.end_ns, time.end_ns) - std::max(region.start_ns, time.start_ns);
      if (held_ns < time.length_ns() - time.length_ns() / 10) continue;
      if (best == nullptr || region.end_ns - region.start_ns < best->end_ns - best->start_ns) best = &region;
    }
    return best == nullptr ? TextId::none : best->name;
  }

  std::vector<EventId> long_events(const Segment& segment) const {
    std::vector<EventId> events;
    Ns reached_ns = segment.work.start_ns;
    for (size_t at = segment.first; at < segment.end && events.size() < kMostLongEvents; ++at) {
      const Beat& beat = beats_[at];
      if (beat.time.end_ns - reached_ns > segment.work.length_ns() / kPhasePerLongEvent)
        events.push_back(static_cast<EventId>(beat.asked_by));
      reached_ns = std::max(reached_ns, beat.time.end_ns);
    }
    return events;
  }

  // Where the host has all that it needs, and goes on to prepare its first operation.
  Ns end_of_setup_ns() const {
    Ns end_ns = kUnknown;
    Cursor<Call> cursor = trace_.rows_between<Call>(0, beats_.front().asked_by);
    while (const Call* call = cursor.next()) {
      if (!known(end_ns)) end_ns = call->start_ns;
      if (call->function != FunctionId::none && sets_up(trace_.catalog().functions[call->function].role))
        end_ns = std::max(end_ns, call->end_ns);
    }
    const Ns first_ns = segments_.front().work.start_ns;
    return known(end_ns) ? std::min(end_ns, first_ns) : first_ns;
  }

  Phase work_phase(size_t index, Ns start_ns) const {
    const Segment& segment = segments_[index];
    Phase phase = {PhaseKind::work, {start_ns, segment.work.end_ns}, region_round(segment.work)};
    phase.work = segment.work;
    phase.ids = {index == 0 ? 1 : beats_[segment.first].asked_by,
                 segment.end == beats_.size() ? last_event_id(trace_) : beats_[segment.end].asked_by - 1};
    phase.runs = count(segment, Act::run);
    phase.transfers = static_cast<int64_t>(segment.end - segment.first) - phase.runs;
    phase.long_events = long_events(segment);
    std::set<ProcessId> processes;
    for (const auto& [shape, count] : segment.shapes) processes.insert(score_.shapes[shape].process);
    if (processes.size() == 1) phase.process = *processes.begin();
    return phase;
  }

  std::vector<Phase> describe() const {
    const Interval span = {segments_.front().work.start_ns, segments_.back().work.end_ns};
    std::vector<Phase> phases;
    Ns now_ns = std::min<Ns>(0, span.start_ns);
    const auto add = [&](PhaseKind kind, Ns end_ns, ProcessId process, EventId next_call = {}) {
      if (end_ns <= now_ns) return;
      phases.push_back({kind, {now_ns, end_ns}, {}, process, next_call});
      now_ns = end_ns;
    };
    const auto is_long = [&](Ns length_ns) { return length_ns > span.length_ns() / kSpanPerHostPhase; };
    const Ns ready_ns = end_of_setup_ns();
    add(PhaseKind::setup, is_long(span.start_ns - ready_ns) ? ready_ns : span.start_ns,
        score_.shape_at(0).process);
    for (size_t index = 0; index < segments_.size(); ++index) {
      const Segment& segment = segments_[index];
      const Interval gap = {now_ns, segment.work.start_ns};
      const TextId region = region_round(gap);
      const bool named_as_one = region != TextId::none && region == region_round(segment.work) &&
                                gap.length_ns() < segment.work.length_ns();
      if (is_long(gap.length_ns()) && !named_as_one) {
        add(PhaseKind::host, gap.end_ns, score_.shape_at(segment.first).process,
            static_cast<EventId>(beats_[segment.first].asked_by));
        phases.back().region = region;
      }
      now_ns = phases.emplace_back(work_phase(index, now_ns)).time.end_ns;
    }
    add(PhaseKind::ending, trace_.duration_ns(), phases.back().process);
    return phases;
  }

  const TraceReader& trace_;
  Score score_;
  const std::vector<Beat>& beats_;
  std::vector<Range> regions_;
  std::vector<Segment> segments_;
};

}  // namespace

std::vector<Phase> find_phases(const TraceReader& trace, const CallSites& sites) {
  return PhaseFinder(trace, sites).find();
}

}  // namespace xferprof
