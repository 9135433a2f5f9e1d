#include "viewer_export/page/timeline_data.h"

#include <nlohmann/json.hpp>

#include "core/analysis/measure/activity.h"
#include "core/analysis/statistics.h"
#include "core/common/progress.h"
#include "viewer_export/page/drawing.h"
#include "viewer_export/page/totals.h"

namespace xferprof::timeline {
namespace {

using DataJson = nlohmann::ordered_json;

// Of a trace that is summarised. Together they keep the page under 30 MB, whatever the trace's size.
constexpr int64_t kMostExactIntervals = 400'000;
constexpr int64_t kMostCellsInAll = 600'000;
constexpr int64_t kMostCells = 50'000;

// With more intervals than this, a coarse copy is painted while the browser still reads the rest.
constexpr int64_t kMostWithoutPreview = 300'000;
constexpr int64_t kPreviewCells = 2'000;

// Stops counting once it is past `most`.
template <class... Rows>
int64_t count_selected(const TraceReader& trace, const Selection& selection, int64_t most) {
  if (selection.whole()) return (trace.count<Rows>() + ...);
  int64_t count = 0;
  const auto count_rows = [&](auto cursor) {
    while (count <= most && cursor.next() != nullptr) ++count;
  };
  (count_rows(trace.rows<Rows>(selection)), ...);
  return count;
}

class TimelineData {
 public:
  TimelineData(const TraceReader& trace, const Summary& summary, Clock clock, int64_t most_intervals)
      : trace_(trace),
        catalog_(trace.catalog()),
        selection_(summary.selection),
        clock_(clock),
        texts_(catalog_),
        totals_(catalog_),
        drawing_(texts_, windows_) {
    for (const DeviceMeasures& device : summary.measures.devices) {
      for (const UnitUse& unit : device.units) {
        if (unit.unseen_runs > 0) unseen_units_.emplace(device.overlap.device, unit.cu);
      }
    }
    if (windows_clip(trace, clock)) windows_ = selection_.windows;
    const Interval hull = Selection{windows_}.hull();
    const Ns last_ns = clock == Clock::wall ? trace.duration_ns() : std::max<Ns>(0, last_simulated_ns(trace));
    extent_.start_ns = std::clamp<Ns>(hull.start_ns, 0, last_ns);
    extent_.end_ns = std::clamp(hull.end_ns, extent_.start_ns, last_ns);
    const int64_t count =
        count_selected<Transfer, Run, Call, Range, IdleGap>(trace, selection_, most_intervals);
    if (std::min(count, most_intervals) > kMostWithoutPreview) {
      preview_.emplace(texts_, windows_).summarise(extent_, kPreviewCells);
    }
    if (count <= most_intervals) return;
    // The exact part has its share of the idle gaps too.
    const int64_t slices = count_selected<Transfer, Run, Call, Range>(trace, {}, 0);
    const double share = ratio(slices, slices + trace.count<IdleGap>());
    exact_slices_ = capped(share * static_cast<double>(std::min(most_intervals / 2, kMostExactIntervals)));
    const int64_t threads =
        ask_number(trace, "select count(*) from (select distinct process_id, thread_id from calls)");
    // A CU has its runs and its gaps of several causes.
    const auto lanes =
        2 * threads + static_cast<int64_t>(8 * catalog_.devices.size() + 4 * catalog_.compute_units.size());
    cells_ = std::clamp<int64_t>(std::min(most_intervals, kMostCellsInAll) / (lanes + 1), 16, kMostCells);
  }

  void read(const CriticalPath& path) {
    for_each_slice(trace_, selection_, clock_, "Drawing", [&](const Slice& slice) { add(slice); });
    if (clock_ == Clock::wall) add_gaps();
    for (const PathSegment& segment : path.segments) {
      Item item{{segment.start_ns, segment.end_ns}, tint_of(segment.kind)};
      item.call = segment.event;
      draw(SeriesRole::path, {}, item);
    }
  }

  DataJson json(Blobs& blobs) {
    DataJson json = {{"start_ns", extent_.start_ns}, {"end_ns", extent_.end_ns}, {"operations", operations_}};
    json["preview"] = preview_ ? preview_->finish(catalog_, blobs) : DataJson();
    if (preview_) blobs.put_all_first();
    json.update(drawing_.finish(catalog_, blobs));
    json["arguments"] = arguments_json(blobs);
    json["buffer_facts"] = buffers_json(blobs);
    totals_.write(json);
    json["memory"] = clock_ == Clock::wall ? memory_json(trace_, selection_, extent_) : DataJson::array();
    json["texts"] = texts_.all();
    return json;
  }

 private:
  void draw(SeriesRole role, const Lane& lane, Item item) {
    if (preview_) preview_->series(role, lane).add(item);
    Series& series = drawing_.series(role, lane);
    if (series.keeps(item)) {
      borrow_site(item);
      mark(kept_events_, item.id);
      mark(kept_buffers_, item.buffer);
    }
    series.add(item);
  }

  template <class Id>
  static void mark(std::vector<bool>& marks, Id id) {
    if (number(id) >= marks.size()) marks.resize(size_t{number(id)} + 1);
    marks[number(id)] = true;
  }
  template <class Id>
  static bool marked(const std::vector<bool>& marks, Id id) {
    return number(id) < marks.size() && marks[number(id)];
  }

  // The page finds a line through the call, unless the call is not in it.
  void borrow_site(Item& item) const {
    if (item.call == EventId::none || marked(kept_events_, item.call)) return;
    if (const std::optional<Call> call = trace_.find<Call>(item.call)) item.site = call->site;
  }

  void add(const Slice& slice) {
    if (slices_++ == exact_slices_) drawing_.summarise({slice.time.start_ns + 1, extent_.end_ns}, cells_);
    extent_ = {std::min(extent_.start_ns, slice.time.start_ns), std::max(extent_.end_ns, slice.time.end_ns)};
    draw(SeriesRole::items, slice.lane, item_of(catalog_, slice, clock_));
    totals_.add(slice);
    if (slice.operation() == nullptr) return;
    ++operations_;
    const std::optional<Flight> flight = flight_in(slice);
    if (!flight) return;
    drawing_.add_flight(slice.lane.device, *flight);
    if (preview_) preview_->add_flight(slice.lane.device, *flight);
  }

  std::optional<Flight> flight_in(const Slice& slice) const {
    const auto* run = slice.as<Run>();
    if (slice.operation()->status != Status::ok || (run != nullptr && run->kind == RunKind::continuous))
      return {};
    // A transfer's simulated length means nothing.
    if (clock_ == Clock::simulated)
      return run != nullptr ? std::optional(Flight{InFlight::run, slice.time}) : std::nullopt;
    if (!finished(*slice.operation())) return {};
    if (run == nullptr) return flight_of(*slice.as<Transfer>(), slice.time);
    return flight_of(*run, slice.time, end_unseen(*run) && unseen_units_.count({run->device, run->cu}) > 0);
  }

  void add_gaps() {
    Progress progress("Drawing idle gaps", 0);
    trace_.for_each<IdleGap>(selection_, Order::by_start, [&](const IdleGap& gap) {
      progress.advance();
      // In emulation a gap measures the simulator.
      if (!catalog_.devices[gap.device].is_timed()) return;

      for (const Interval time : selection_.clip({gap.start_ns, gap.end_ns})) {
        Item item{time, tint_of(gap.cause)};
        item.call = gap.call;
        draw(SeriesRole::gaps, {LaneKind::cu, {}, {}, gap.device, gap.cu}, item);
      }
    });
  }

  DataJson arguments_json(Blobs& blobs) {
    Column run;
    Column buffer;
    Column name;
    Column access;
    size_t count = 0;
    Cursor<RunArg> rows = trace_.rows_between<RunArg>(0, static_cast<uint32_t>(kept_events_.size()));
    while (const RunArg* row = rows.next()) {
      if (!marked(kept_events_, row->run)) continue;
      const Parameter& parameter = catalog_.parameters[row->parameter];
      run.add_step(number(row->run));
      buffer.add_step(number(row->buffer));
      name.add(texts_.number_of(catalog_.text(parameter.name)));
      access.add(texts_.number_of(parameter.access == Access::unknown ? "" : name_of(parameter.access)));
      mark(kept_buffers_, row->buffer);
      ++count;
    }
    return {{"count", count},
            {"run", blobs.add(run.bytes())},
            {"buffer", blobs.add(buffer.bytes())},
            {"name", blobs.add(name.bytes())},
            {"access", blobs.add(access.bytes())}};
  }

  DataJson buffers_json(Blobs& blobs) {
    Column id;
    Column name;
    Column parent;
    size_t count = 0;
    trace_.for_each<Buffer>({}, Order::stored, [&](const Buffer& row) {
      if (selection_.has(row.device) && selection_.touches(row.alloc_ns, row.free_ns)) totals_.add(row);
      if (!marked(kept_buffers_, row.id) || (row.name == TextId::none && row.parent == BufferId::none))
        return;
      id.add_step(number(row.id));
      name.add(texts_.number_of(catalog_.text(row.name)));
      parent.add_step(number(row.parent));
      ++count;
    });
    return {{"count", count},
            {"id", blobs.add(id.bytes())},
            {"name", blobs.add(name.bytes())},
            {"parent", blobs.add(parent.bytes())}};
  }

  const TraceReader& trace_;
  const Catalog& catalog_;
  const Selection& selection_;
  Clock clock_;
  std::vector<Interval> windows_;
  Interval extent_;
  std::set<std::pair<DeviceId, CuId>> unseen_units_;

  int64_t exact_slices_ = -1;
  int64_t cells_ = 1;
  int64_t slices_ = 0;
  int64_t operations_ = 0;
  PageTexts texts_;
  Totals totals_;
  Drawing drawing_;
  std::optional<Drawing> preview_;
  std::vector<bool> kept_events_;
  std::vector<bool> kept_buffers_;
};

}  // namespace

DataJson timeline_json(const TraceReader& trace, const Summary& summary, Clock clock, int64_t most_intervals,
                       Blobs& blobs) {
  TimelineData data(trace, summary, clock, most_intervals);
  data.read(clock == Clock::wall ? summary.critical_path : CriticalPath());
  return data.json(blobs);
}

}  // namespace xferprof::timeline
