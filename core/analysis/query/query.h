// Runs a user's SQL on a trace, which it cannot change, and lists the queries that come with xferprof.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "core/store/reader.h"

namespace xferprof {

struct Blob {
  std::string bytes;
  bool operator==(const Blob& other) const { return bytes == other.bytes; }
};

// NULL, an integer, a real, a text (valid UTF-8) or a blob.
using Cell = std::variant<std::monostate, int64_t, double, std::string, Blob>;

// 0 for any other cell.
inline int64_t integer_in(const Cell& cell) {
  const auto* integer = std::get_if<int64_t>(&cell);
  return integer != nullptr ? *integer : 0;
}

// `at` counts from 1.
void bind_cell(sqlite3_stmt* statement, int at, const Cell& cell);

// Its views are NAME.view. It has a connection of its own.
struct OtherTrace {
  std::string name;
  const TraceReader* trace = nullptr;
  Selection selection;
};

struct QueryOptions {
  std::vector<Cell> positional;       // for ? and ?N
  std::map<std::string, Cell> named;  // for :name, @name and $name; the keys lack that sign
  // The views then hold only the selected rows, clipped.
  Selection selection;
  // Asked often while SQLite works; if it says true, next() throws Error.
  std::function<bool()> interrupted;
  std::vector<OtherTrace> others;
};

// One statement that only reads. The views are this release's own, so a stranger's trace cannot put its SQL
// in their place. Read a query to its end before starting one with another selection on the same trace.
class Query {
 public:
  // Throws Error for bad SQL, for SQL that would write, and for missing or spare parameters.
  Query(const TraceReader& trace, const std::string& sql, const QueryOptions& options = {});

  const std::vector<std::string>& columns() const { return columns_; }
  // The row is valid until the next call; null after the last.
  const std::vector<Cell>* next();

 private:
  Database database_;
  std::function<bool()> interrupted_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  std::vector<std::string> columns_;
  std::vector<Cell> row_;
};

struct NamedQuery {
  std::string name;
  std::string summary;
  std::string sql;
};

// Sorted by name.
const std::vector<NamedQuery>& named_queries();
// Throws Error if there is none of that name.
const NamedQuery& named_query(const std::string& name);

}  // namespace xferprof
