#include "core/analysis/query/views.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "core/analysis/derive/derivation.h"
#include "core/store/overlap_reasons.h"
#include "core/store/schema.h"
#include "core/store/writer.h"

namespace xferprof {
namespace {

// Columns that rest on derived tables; with none named, the whole view does.
struct DerivedColumns {
  std::vector<std::string> views;
  std::vector<std::string> columns;
  Derived group;
  bool anew = true;  // for a selection, or else its rows are the whole trace's
};

const std::vector<std::string> kIterationFigures = {"upload_ns",  "compute_ns", "download_ns",
                                                    "overlap_ns", "host_ns",    "blocked_ns"};
const std::vector<DerivedColumns> kDerivedColumns = {
    {{"iterations"}, {}, Derived::iterations, false},
    {{"transfers", "runs", "calls"}, {"iteration_id", "range_id"}, Derived::iterations, false},
    {{"iterations"}, kIterationFigures, Derived::iterations},
    {{"transfers", "runs"}, {"overlap_ns"}, Derived::states},
    {{"device_states", "state_totals"}, {}, Derived::states},
    {{"device_idle"}, {}, Derived::idle},
    {{"phases", "critical_path", "findings"}, {}, Derived::advice}};

// The selection for which a group is worked out. But for advice, one device's rows are among those of all.
Selection derived_for(const Selection& selection, Derived group) {
  return group == Derived::advice ? selection : Selection{selection.windows};
}

// The view's SQL, reading the selection's tables.
std::string on_selected_tables(std::string sql, const Selection& selection) {
  for (const Derived group : {Derived::idle, Derived::states, Derived::advice}) {
    if (derived_for(selection, group).whole()) continue;
    for (const std::string& table : tables_of(group)) {
      if (const size_t at = sql.find(" " + table + " "); at != std::string::npos)
        sql.insert(at + 1, kSelectedPrefix);
    }
  }
  return sql;
}

// The selected time before an instant.
std::string selected_before(const std::string& instant) {
  return fmt::format(
      "coalesce((select w.before_ns + min(w.to_ns, {0}) - w.from_ns from _windows w where "
      "w.from_ns <= {0} order by w.from_ns desc limit 1), 0)",
      instant);
}

// A row that touches several windows stays one row, from its first selected instant to its last.
// It keeps the share of its bytes that it keeps of its time, so that no rate changes.
std::string narrowed_view(const TraceReader& trace, const PublicView& view, const Selection& selection) {
  const Database& database = trace.database();
  std::vector<std::string> columns = view_columns(database, view);
  const auto has = [&](const char* name) { return std::count(columns.begin(), columns.end(), name) > 0; };
  std::string condition = "1";
  if (selection.device != DeviceId::none && (has("device_id") || view.name == "devices")) {
    condition += fmt::format(" and {} = {}", has("device_id") ? "device_id" : "id", number(selection.device));
  }
  if (selection.device != DeviceId::none && view.name == "iterations")
    condition += fmt::format(" and (select i.device from _iterations i where i.id = v.id) = {}",
                             number(selection.device));
  const bool comes_clipped = view.name == "device_states" || view.name == "critical_path";
  if (!selection.windows.empty() && has("running_ns")) {
    // A sum over a run cannot be cut, and in emulation has no wall time of its own.
    condition += " and run_id in (select id from runs)";
  } else if (!selection.windows.empty() && has("sim_start_ns") &&
             trace.catalog().info_text("clock") == "simulated") {
    // Without a host there are no regions, and so there is one window.
    const Interval window = selection.hull();
    condition += fmt::format(" and sim_start_ns < {} and sim_end_ns > {}", window.end_ns, window.start_ns);
    for (std::string& column : columns) {
      if (column == "sim_start_ns") column = fmt::format("max({0}, {1}) as {0}", column, window.start_ns);
      if (column == "sim_end_ns") column = fmt::format("min({0}, {1}) as {0}", column, window.end_ns);
    }
  } else if (!selection.windows.empty() && has("start_ns") && !comes_clipped) {
    const std::string start =
        has("queued_ns") ? "coalesce(v.start_ns, v.submit_ns, v.queued_ns)" : "v.start_ns";
    const std::string first =
        fmt::format("(select w.from_ns from _windows w where w.to_ns > {} order by w.to_ns limit 1)", start);
    const std::string last =
        "(select w.to_ns from _windows w where w.from_ns < max(v.end_ns, v.start_ns + 1) "
        "order by w.from_ns desc limit 1)";
    condition += fmt::format(" and {} < coalesce(max(v.end_ns, {} + 1), 1e30)", first, start);
    const std::string kept_bytes = fmt::format(
        "case when v.end_ns > v.start_ns and (v.start_ns < {0} or v.end_ns > {1}) then cast(v.bytes * (1.0 * "
        "(min(v.end_ns, {1}) - max(v.start_ns, {0})) / (v.end_ns - v.start_ns)) as integer) else v.bytes end",
        first, last);
    for (std::string& column : columns) {
      if (column == "bytes") column = kept_bytes + " as bytes";
      if (column == "duration_ns") {
        column = fmt::format("0 * v.duration_ns + {} - {} as duration_ns", selected_before("v.end_ns"),
                             selected_before("v.start_ns"));
      }
      if (view.name == "iterations" &&
          std::count(kIterationFigures.begin(), kIterationFigures.end(), column) > 0)
        column = fmt::format("(select i.{0} from {1}_iterations i where i.id = v.id) as {0}", column,
                             kSelectedPrefix);
      if (column == "start_ns") column = fmt::format("max(v.start_ns, {}) as start_ns", first);
      if (column == "end_ns") column = fmt::format("min(v.end_ns, {}) as end_ns", last);
    }
  }
  if (!selection.windows.empty() && has("time_ns"))
    condition +=
        " and (select w.from_ns from _windows w where w.to_ns > time_ns order by w.to_ns) <= time_ns";
  if (!selection.windows.empty() && has("alloc_ns")) {
    condition += fmt::format(" and coalesce(alloc_ns < {}, 1) and coalesce(free_ns > {}, 1)",
                             selection.hull().end_ns, selection.hull().start_ns);
  }
  std::string list;
  for (const std::string& column : columns) list += (list.empty() ? "" : ", ") + column;
  return fmt::format("select {} from ({}) v where {}", list, on_selected_tables(view.select, selection),
                     condition);
}

void narrow_views(const TraceReader& trace, const Selection& selection) {
  const Database& database = trace.database();
  std::string windows;
  Ns before_ns = 0;
  for (const Interval& window : selection.windows) {
    windows +=
        fmt::format("insert into _windows values ({}, {}, {});", window.start_ns, window.end_ns, before_ns);
    before_ns += window.length_ns();
  }
  const std::string wanted =
      fmt::format("{} {} {}", trace.catalog_edition(), number(selection.device), windows);
  database.execute(
      "create temp table if not exists _selection (wanted text);"
      "create temp table if not exists _windows (from_ns integer primary key, to_ns int unique, before_ns "
      "int)");
  {
    Statement installed(database, "select 1 from _selection where wanted = ?");
    installed.bind_text(0, wanted);
    if (installed.step()) return;
  }
  database.execute("delete from _selection; delete from _windows;" + windows);
  start_selection(database);
  show_catalog_to_sql(trace);
  for (const PublicView& view : public_views()) {
    database.execute(fmt::format("drop view if exists temp.{0}; create temp view {0} as {1}", view.name,
                                 selection.whole() ? view.select : narrowed_view(trace, view, selection)));
  }
  Statement remember(database, "insert into _selection values (?)");
  remember.bind_text(0, wanted);
  remember.step();
}

// Makes `overlap` that of the selection.
void install_overlap(const TraceReader& trace, const Selection& selection) {
  const Measures measures = measures_of(trace, selection);
  const Database& database = trace.database();
  database.execute(
      "drop view if exists temp.overlap; create temp table if not exists _selected_overlap (device_id, "
      "span_ns, transfer_ns, compute_ns, overlap_ns, exposed_ns, idle_ns, hidden_fraction, "
      "hidden_fraction_min, hidden_fraction_max, overlap_efficiency, reason); delete from _selected_overlap; "
      "create temp view overlap as select * from _selected_overlap");
  Statement insert(database,
                   "insert into _selected_overlap values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))");
  for (const DeviceMeasures& device : measures.devices) {
    const OverlapRow& row = device.overlap;
    int at = 0;
    for (const int64_t value : {int64_t{number(row.device)}, row.span_ns, row.transfer_ns, row.compute_ns,
                                row.overlap_ns, row.exposed_ns, row.idle_ns})
      insert.bind(at++, value);
    for (const std::optional<double>& share :
         {row.hidden_fraction, row.hidden_fraction_min, row.hidden_fraction_max, row.overlap_efficiency}) {
      share ? insert.bind_real(at, *share) : insert.bind(at, kUnknown);
      ++at;
    }
    insert.bind_text(at, reason_text(device.reason));
    insert.step();
  }
}

}  // namespace

std::vector<std::string> view_columns(const Database& database, const PublicView& view) {
  const Statement statement(database, view.select);
  std::vector<std::string> names(sqlite3_column_count(statement.handle()));
  for (size_t i = 0; i < names.size(); ++i) names[i] = sqlite3_column_name(statement.handle(), i);
  return names;
}

void install_views(const TraceReader& trace, const Selection& selection, const SqlWords& statement) {
  for (const PublicView& view : selection.whole() ? std::vector<PublicView>() : public_views()) {
    if (statement.names("main", view.name))
      fail("main.{0} is the whole trace's view, whatever is selected: write {0}", view.name);
  }
  narrow_views(trace, selection);
  // What an earlier release stored of it may have been corrected since.
  if (statement.names("overlap") && (!selection.windows.empty() || !kept_measures(trace.catalog())))
    install_overlap(trace, selection);
  const auto is_named = [&](const std::string& view) { return statement.names(view); };
  const auto is_read = [&](const std::string& column) { return statement.may_read_column(column); };
  for (const auto& [views, columns, group, anew] : kDerivedColumns) {
    if (std::any_of(views.begin(), views.end(), is_named) &&
        (columns.empty() || std::any_of(columns.begin(), columns.end(), is_read)))
      derive(trace, anew ? derived_for(selection, group) : Selection{}, group);
  }
}

}  // namespace xferprof
