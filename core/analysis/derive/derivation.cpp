#include "core/analysis/derive/derivation.h"

#include <fmt/core.h>

#include "core/analysis/derive/events.h"
#include "core/analysis/derive/iterations.h"
#include "core/analysis/derive/regions.h"
#include "core/analysis/derive/results.h"
#include "core/analysis/measure/activity.h"
#include "core/store/schema.h"

namespace xferprof {
namespace {

std::string prefix_of(const Selection& selection) { return selection.whole() ? "" : kSelectedPrefix; }

Selection recorded_part(const TraceReader& trace, const Selection& selection) {
  const IntervalSet unrecorded = unrecorded_time(trace);
  if (unrecorded.empty()) return {selection.windows};
  return {(IntervalSet(selection.clip(selection.hull())) - unrecorded).intervals()};
}

// How many operations of each kind are under way. The runs are unknown where they were not seen.
struct UnderWay {
  int64_t uploads = 0;
  int64_t downloads = 0;
  int64_t runs = 0;

  auto tied() const { return std::tie(uploads, downloads, runs); }
  bool operator<(const UnderWay& other) const { return tied() < other.tied(); }
  bool any() const { return uploads > 0 || downloads > 0 || runs > 0; }
};

// Joins the states that differ only in what the view does not show.
class StateWriter {
 public:
  StateWriter(const TraceReader& trace, const std::string& prefix)
      : table_(trace.database(), prefix + "_states"),
        totals_(trace.database(), prefix + "_state_totals"),
        recorded_(recorded_part(trace, {})),
        open_(trace.catalog().devices.size() + 1) {}

  void add(DeviceId device, Interval time, UnderWay counts) {
    Open& open = open_[number(device)];
    if (open.counts.tied() != counts.tied() || open.time.end_ns != time.start_ns) {
      write(number(device));
      open = {time, counts};
    }
    open.time.end_ns = time.end_ns;
  }
  void finish() {
    for (size_t device = 0; device < open_.size(); ++device) write(device);
    table_.finish();
    for (const auto& [state, total_ns] : totals_ns_) {
      const auto& [device, counts] = state;
      totals_.add({device, counts.uploads, counts.downloads, counts.runs, total_ns});
    }
    totals_.flush();
  }

 private:
  struct Open {
    Interval time;
    UnderWay counts;
  };

  void write(size_t device) {
    const Open& open = open_[device];
    if (open.time.length_ns() <= 0) return;
    const auto write_piece = [&](Interval time) {
      const auto key = static_cast<int64_t>(device);
      table_.add(key, time, {open.counts.uploads, open.counts.downloads, open.counts.runs});
      totals_ns_[{key, open.counts}] += time.length_ns();
    };
    if (recorded_.windows.empty() || open.counts.any()) return write_piece(open.time);
    // Time that was not recorded is not known to be idle.
    for (const Interval piece : recorded_.clip(open.time)) write_piece(piece);
  }

  StripTable table_;
  IntegerTable totals_;
  std::map<std::pair<int64_t, UnderWay>, Ns> totals_ns_;  // by device and counts
  Selection recorded_;
  std::vector<Open> open_;
};

// Each operation's time beside the other kind, where that can be known.
class OverlapWriter {
 public:
  OverlapWriter(const TraceReader& trace, const std::string& table, const Measures& measures,
                const Clocks& clocks)
      : column_(trace.database(), table), clocks_(clocks), devices_(clocks.size()) {
    for (const DeviceMeasures& device : measures.devices) {
      devices_[number(device.overlap.device)] = device.overlap;
      for (const UnitUse& unit : device.units) {
        if (unit.unseen_runs > 0) unseen_.emplace(device.overlap.device, unit.cu);
      }
    }
  }

  void add(const Transfer& row) { add(row, &OverlapRow::compute_ns, &DeviceClocks::computing); }
  void add(const Run& row) {
    if (row.kind == RunKind::continuous || (end_unseen(row) && unseen_.count({row.device, row.cu}) > 0))
      return;
    add(row, &OverlapRow::transfer_ns, &DeviceClocks::transferring);
  }
  void finish() { column_.finish(); }

 private:
  void add(const Operation& row, Ns OverlapRow::*total_ns, BusyClock DeviceClocks::*clock) {
    const size_t device = number(row.device);
    if (!finished(row) || device == 0 || device >= devices_.size() || !known(devices_[device].*total_ns))
      return;
    column_.add(row.id, (clocks_[device].*clock).within_ns({row.start_ns, row.end_ns}));
  }

  PackedColumn column_;
  const Clocks& clocks_;
  std::vector<OverlapRow> devices_;
  std::set<std::pair<DeviceId, CuId>> unseen_;
};

// So that a model need not measure the trace again.
TraceReader with_measures(const TraceReader& trace, const Measures& measures) {
  Catalog catalog = trace.catalog();
  keep_measures(measures, catalog);
  return {trace.database(), std::move(catalog)};
}

// The file's own tables are always filled. A temporary table names those that stand in, once they are.
bool is_derived(const Database& database, const std::string& table) {
  database.execute("create temp table if not exists _derived (name text)");
  return database.scalar(fmt::format("select count(*) from (select name from main.sqlite_master union all "
                                     "select name from temp._derived) where name = '{}'",
                                     table)) > 0;
}

void fill_group(const TraceReader& trace, const Selection& selection, Derived group) {
  if (group == Derived::idle) return write_idle(trace, prefix_of(selection), measures_of(trace, selection));
  if (group == Derived::advice) return write_advice(trace, prefix_of(selection), summarise(trace, selection));
  Derivation derivation(trace, selection);
  const Measures& measures = derivation.sweep();
  if (group == Derived::states) return derivation.mark_rows(nullptr);
  const TraceReader measured = selection.whole() ? with_measures(trace, measures) : trace;
  const Model model(measured, {});
  derivation.mark_rows(&model);
}

}  // namespace

Derivation::Derivation(const TraceReader& trace, Selection selection)
    : trace_(trace),
      selection_(std::move(selection)),
      prefix_(prefix_of(selection_)),
      clocks_(trace.catalog().devices.size() + 1) {}

const Measures& Derivation::sweep(const IdleGapSink& gaps) {
  StateWriter states(trace_, prefix_);
  measures_ =
      measure(trace_, selection_, gaps, [&](DeviceId device, const DeviceState& state, bool runs_seen) {
        const int32_t uploads = state[InFlight::upload];
        const int32_t downloads = state[InFlight::download];
        states.add(device, state.time, {uploads, downloads, runs_seen ? state[InFlight::run] : kUnknown});
        if (state[InFlight::run] > 0) clocks_[number(device)].computing.add(state.time);
        if (uploads + downloads > 0) clocks_[number(device)].transferring.add(state.time);
      });
  states.finish();
  return measures_;
}

void Derivation::mark_rows(const Model* model) {
  const Database& database = trace_.database();
  OverlapWriter overlaps(trace_, prefix_ + "_overlaps", measures_, clocks_);
  if (model == nullptr) {
    const auto add = [&](const auto& row) { overlaps.add(row); };
    for_each_event(trace_, selection_, {add, add});
  } else {
    const std::vector<LoopPattern> patterns = loop_patterns(*model);
    RegionMarker regions(trace_, prefix_ + "_range_marks");
    MarkedColumn marks(database, prefix_ + "_iteration_marks");
    IterationRows rows(database, prefix_, recorded_part(trace_, selection_), clocks_);
    auto pattern = patterns.begin();
    std::optional<IterationMarker> loop;
    uint32_t last_id = 0;
    const auto add = [&](const auto& row) {
      if constexpr (!std::is_same_v<decltype(row), const Call&>) overlaps.add(row);
      regions.add(row);
      for (; pattern != patterns.end() && number(row.id) > pattern->ids.last; ++pattern) {
        if (loop) last_id = loop->finish();
        loop.reset();
      }
      if (pattern == patterns.end() || number(row.id) < pattern->ids.first) return;
      if (!loop) loop.emplace(trace_, *pattern, last_id, rows, marks);
      loop->add(row);
    };
    for_each_event(trace_, {}, {add, add, add});
    if (loop) loop->finish();
    regions.finish();
    marks.finish();
    rows.finish();
  }
  overlaps.finish();
}

std::vector<std::string> tables_of(Derived group) {
  switch (group) {
    case Derived::idle:
      return {"_device_idle"};
    case Derived::states:
      return {"_states", "_state_totals", "_overlaps"};
    case Derived::iterations:
      return {"_iterations", "_loops",        "_iteration_marks", "_range_marks",
              "_states",     "_state_totals", "_overlaps"};
    default:
      return {"_phases", "_path", "_findings"};
  }
}

void derive(const TraceReader& trace, const Selection& selection, Derived group) {
  const Database& database = trace.database();
  const std::string prefix = prefix_of(selection);
  const std::vector<std::string> tables = tables_of(group);
  if (is_derived(database, prefix + tables.front())) return;
  fill_group(trace, selection, group);
  for (const std::string& table : tables)
    database.execute(fmt::format("insert into temp._derived values ('{}{}')", prefix, table));
}

void start_selection(const Database& database) {
  for (const Derived group : {Derived::idle, Derived::iterations, Derived::advice}) {
    for (const std::string& table : tables_of(group))
      database.execute(
          fmt::format("create temp table if not exists {}{}", kSelectedPrefix, table_definition(table)));
  }
  database.execute(
      fmt::format("create temp table if not exists _derived (name text);"
                  "delete from temp._derived where name glob '{}*'",
                  kSelectedPrefix));
}

}  // namespace xferprof
