#include "viewer_export/page/timeline_data.h"

#include <nlohmann/json.hpp>

#include "core/common/progress.h"
#include "viewer_export/page/items.h"
#include "viewer_export/page/states.h"
#include "viewer_export/page/totals.h"

namespace xferprof::timeline {
namespace {

using DataJson = nlohmann::ordered_json;

// Of a trace that is summarised. Together they keep the page under 30 MB, whatever the trace's size.
constexpr int64_t kMostExactSlices = 250'000;
constexpr int64_t kMostCellsInAll = 600'000;
constexpr int64_t kMostCells = 50'000;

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
  TimelineData(const TraceReader& trace, const Selection& selection, Clock clock, int64_t most_intervals)
      : trace_(trace),
        catalog_(trace.catalog()),
        selection_(selection),
        clock_(clock),
        texts_(catalog_),
        totals_(catalog_) {
    if (windows_clip(trace, clock)) windows_ = selection.windows;
    const Interval hull = Selection{windows_}.hull();
    const Ns last_ns = clock == Clock::wall ? trace.duration_ns() : std::max<Ns>(0, last_simulated_ns(trace));
    extent_.start_ns = std::clamp<Ns>(hull.start_ns, 0, last_ns);
    extent_.end_ns = std::clamp(hull.end_ns, extent_.start_ns, last_ns);
    const int64_t count =
        count_selected<Transfer, Run, Call, Range, IdleGap>(trace, selection, most_intervals);
    if (count <= most_intervals) return;
    exact_slices_ = std::min(most_intervals / 2, kMostExactSlices);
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
      series(Role::path, {}).add(item);
    }
    for (auto& [key, each] : series_) each.finish();
    for (auto& [device, each] : states_) each.finish();
  }

  DataJson json(Blobs& blobs) {
    DataJson json = {{"start_ns", extent_.start_ns}, {"end_ns", extent_.end_ns}, {"operations", operations_}};
    json["summarised"] = detail_.summarised() ? DataJson{{"exact_until_ns", detail_.exact_until_ns},
                                                         {"cell_ns", detail_.cell_ns}}
                                              : DataJson();
    write_series(json, blobs);
    json["states"] = DataJson::array();
    for (const auto& [device, states] : states_) {
      json["states"].push_back({{"device", number(device)},
                                {"start_ns", states.start_ns()},
                                {"count", states.size()},
                                {"length", blobs.add(states.lengths().bytes())},
                                {"state", blobs.add(states.states().bytes())}});
    }
    json["arguments"] = arguments_json(blobs);
    json["buffer_facts"] = buffers_json(blobs);
    totals_.write(json);
    json["memory"] = clock_ == Clock::wall ? memory_json(trace_, selection_, extent_) : DataJson::array();
    json["texts"] = texts_.all();
    return json;
  }

 private:
  enum class Role { items, gaps, path };

  Series& series(Role role, const Lane& lane) {
    return series_.try_emplace({lane, role}, detail_, texts_, role != Role::items).first->second;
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
    if (slices_++ == exact_slices_) {
      detail_ = {slice.time.start_ns + 1, std::max<Ns>(0, extent_.end_ns - slice.time.start_ns) / cells_ + 1,
                 extent_.end_ns};
    }
    extent_ = {std::min(extent_.start_ns, slice.time.start_ns), std::max(extent_.end_ns, slice.time.end_ns)};
    Item item = item_of(catalog_, slice, clock_);
    Series& lane = series(Role::items, slice.lane);
    if (lane.keeps(item)) {
      borrow_site(item);
      mark(kept_events_, item.id);
      mark(kept_buffers_, item.buffer);
    }
    lane.add(item);
    totals_.add(slice);
    if (slice.operation() == nullptr) return;
    ++operations_;
    states_.try_emplace(slice.lane.device, detail_, windows_, clock_).first->second.add(slice);
  }

  void add_gaps() {
    Progress progress("Drawing idle gaps", 0);
    trace_.for_each<IdleGap>(selection_, Order::by_start, [&](const IdleGap& gap) {
      progress.advance();
      // In emulation a gap measures the simulator.
      if (catalog_.devices[gap.device].mode != DeviceMode::hw) return;
      Series& lane = series(Role::gaps, {LaneKind::cu, {}, {}, gap.device, gap.cu});
      for (const Interval time : selection_.clip({gap.start_ns, gap.end_ns})) {
        Item item{time, tint_of(gap.cause)};
        item.call = gap.call;
        if (lane.keeps(item)) borrow_site(item);
        lane.add(item);
      }
    });
  }

  void write_series(DataJson& json, Blobs& blobs) const {
    json["series"] = DataJson::array();
    for (const auto& [key, each] : series_) {
      const auto& [lane, role] = key;
      const std::string_view kind = role == Role::items
                                        ? code_name(kLaneKindNames, static_cast<unsigned>(lane.kind))
                                    : role == Role::gaps ? "gaps"
                                                         : "path";
      json["series"].push_back({{"kind", kind},
                                {"name", role == Role::path ? "Critical path" : lane_name(catalog_, lane)},
                                {"group", role == Role::path ? "" : group_name(catalog_, lane)},
                                {"process", number(lane.process)},
                                {"device", number(lane.device)},
                                {"cu", number(lane.cu)},
                                {"count", each.size()}});
    }
    for (size_t column = 0; column < kItemColumns.size(); ++column) {
      std::string bytes;
      for (const auto& [key, each] : series_) bytes += each.column(column).bytes();
      json["columns"][kItemColumns[column]] = blobs.add(bytes);
    }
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
  Detail detail_;
  int64_t exact_slices_ = -1;
  int64_t cells_ = 1;
  int64_t slices_ = 0;
  int64_t operations_ = 0;
  PageTexts texts_;
  Totals totals_;
  std::map<std::pair<Lane, Role>, Series> series_;
  std::map<DeviceId, States> states_;
  std::vector<bool> kept_events_;
  std::vector<bool> kept_buffers_;
};

}  // namespace

DataJson timeline_json(const TraceReader& trace, const Selection& selection, Clock clock,
                       const CriticalPath& path, int64_t most_intervals, Blobs& blobs) {
  TimelineData data(trace, selection, clock, most_intervals);
  data.read(path);
  return data.json(blobs);
}

}  // namespace xferprof::timeline
