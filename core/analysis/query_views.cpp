#include "core/analysis/query_views.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "core/analysis/measure/measures.h"
#include "core/store/overlap_reasons.h"
#include "core/store/schema.h"
#include "core/store/writer.h"

namespace xferprof {
namespace {

std::vector<std::string> view_columns(const Database& database, const PublicView& view) {
  const Statement statement(database, view.select);
  std::vector<std::string> names(sqlite3_column_count(statement.handle()));
  for (size_t i = 0; i < names.size(); ++i) names[i] = sqlite3_column_name(statement.handle(), i);
  return names;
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
  if (!selection.windows.empty() && has("sim_start_ns") &&
      trace.catalog().info_text("clock") == "simulated") {
    // Without a host there are no regions, and so there is one window.
    const Interval window = selection.hull();
    condition += fmt::format(" and sim_start_ns < {} and sim_end_ns > {}", window.end_ns, window.start_ns);
    for (std::string& column : columns) {
      if (column == "sim_start_ns") column = fmt::format("max({0}, {1}) as {0}", column, window.start_ns);
      if (column == "sim_end_ns") column = fmt::format("min({0}, {1}) as {0}", column, window.end_ns);
    }
  } else if (!selection.windows.empty() && has("start_ns")) {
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
      if (column == "start_ns") column = fmt::format("max(v.start_ns, {}) as start_ns", first);
      if (column == "end_ns") column = fmt::format("min(v.end_ns, {}) as end_ns", last);
    }
  }
  if (!selection.windows.empty() && has("alloc_ns")) {
    condition += fmt::format(" and coalesce(alloc_ns < {}, 1) and coalesce(free_ns > {}, 1)",
                             selection.hull().end_ns, selection.hull().start_ns);
  }
  std::string list;
  for (const std::string& column : columns) list += (list.empty() ? "" : ", ") + column;
  return fmt::format("select {} from ({}) v where {}", list, view.select, condition);
}

}  // namespace

void install_views(const TraceReader& trace, const Selection& selection) {
  const Database& database = trace.database();
  std::string windows;
  for (const Interval& window : selection.windows) {
    windows += fmt::format("insert into _windows values ({}, {});", window.start_ns, window.end_ns);
  }
  const std::string wanted =
      fmt::format("{} {} {}", trace.catalog_edition(), number(selection.device), windows);
  database.execute(
      "create temp table if not exists _selection (wanted text);"
      "create temp table if not exists _windows (from_ns integer primary key, to_ns int unique)");
  {
    Statement installed(database, "select 1 from _selection where wanted = ?");
    installed.bind_text(0, wanted);
    if (installed.step()) return;
  }
  database.execute("delete from _selection; delete from _windows;" + windows);
  show_catalog_to_sql(trace);
  for (const PublicView& view : public_views()) {
    database.execute(fmt::format("drop view if exists temp.{0}; create temp view {0} as {1}", view.name,
                                 selection.whole() ? view.select : narrowed_view(trace, view, selection)));
  }
  Statement remember(database, "insert into _selection values (?)");
  remember.bind_text(0, wanted);
  remember.step();
}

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

}  // namespace xferprof
