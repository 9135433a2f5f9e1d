// A query's rows as texts that can be checked by eye: "1|vadd||0.5", where NULL is nothing.
#pragma once

#include <fmt/core.h>

#include "core/analysis/query/query.h"

namespace xferprof {

using QueryRows = std::vector<std::string>;

inline QueryRows query_rows(const TraceReader& trace, const std::string& sql,
                            const QueryOptions& options = {}) {
  Query query(trace, sql, options);
  QueryRows rows;
  while (const auto* row = query.next()) {
    std::string line;
    for (const Cell& cell : *row) {
      if (const auto* value = std::get_if<int64_t>(&cell)) line += std::to_string(*value);
      if (const auto* value = std::get_if<double>(&cell)) line += fmt::format("{}", *value);
      if (const auto* value = std::get_if<std::string>(&cell)) line += *value;
      line += '|';
    }
    rows.push_back(line.substr(0, line.size() - 1));
  }
  return rows;
}

}  // namespace xferprof
