#include "viewer_export/page/loops.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/analysis/query/query.h"

namespace xferprof::timeline {

nlohmann::ordered_json iterations_json(const TraceReader& trace, const Selection& selection, int64_t most,
                                       Blobs& blobs) {
  constexpr int kSlowestRows = 100;
  const QueryOptions options = {{}, {}, selection};
  const std::string slowest = fmt::format("order by duration_ns desc, id limit {}", kSlowestRows);
  nlohmann::ordered_json json = {{"slowest", nlohmann::ordered_json::array()}};
  Query rows(trace, "select id, phase_id, number, start_ns, end_ns, slow_because from iterations " + slowest,
             options);
  std::string slowest_ids;
  while (const std::vector<Cell>* row = rows.next()) {
    nlohmann::ordered_json& fields = json["slowest"].emplace_back();
    for (size_t at = 0; at + 1 < row->size(); ++at) fields[rows.columns()[at]] = integer_in((*row)[at]);
    const auto* cause = std::get_if<std::string>(&row->back());
    fields["slow_because"] = cause != nullptr ? *cause : "";
    slowest_ids += fmt::format("{}{}", slowest_ids.empty() ? "" : ", ", integer_in(row->front()));
  }

  // The rows come by phase, so each phase's share is counted off here.
  Query loops(trace, "select count(*), count(distinct phase_id) from iterations", options);
  const std::vector<Cell> counts = *loops.next();
  loops.next();
  const int64_t iterations = integer_in(counts.front());
  const int64_t phases = integer_in(counts.back());
  const int64_t most_of_phase = iterations <= most ? most : most / std::max<int64_t>(1, phases);
  Query all(trace,
            fmt::format("select phase_id, number, start_ns, end_ns, id in ({}) from iterations", slowest_ids),
            options);
  std::array<Column, 4> columns;
  std::map<int64_t, int64_t> seen;  // by phase
  int64_t count = 0;
  while (const std::vector<Cell>* row = all.next()) {
    if (seen[integer_in(row->front())]++ >= most_of_phase && integer_in(row->back()) == 0) continue;
    for (size_t at = 0; at < columns.size(); ++at) columns[at].add_step(integer_in((*row)[at]));
    ++count;
  }
  json["count"] = count;
  for (size_t at = 0; at < columns.size(); ++at) json[all.columns()[at]] = blobs.add(columns[at].bytes());
  return json;
}

}  // namespace xferprof::timeline
