#include "core/store/older_formats.h"

#include <algorithm>
#include <sstream>
#include <vector>

#include "core/common/error.h"

namespace xferprof {
namespace {

struct TableShape {
  std::string name;
  std::string definition;  // from its name on
  std::vector<std::string> columns;
  bool may_be_absent = false;
  bool has_rowid = true;
};

// `statement` is a `create table` of ours, in which only a key at the end holds commas of its own.
TableShape shape_of(const std::string& statement) {
  const size_t open = statement.find(" (");
  const size_t name = statement.rfind(' ', open - 1) + 1;
  TableShape table{statement.substr(name, open - name), statement.substr(name)};
  table.may_be_absent = statement.find("if not exists") < name;
  table.has_rowid = statement.find("without rowid") == std::string::npos;
  std::istringstream list(statement.substr(open + 2));
  for (std::string column, rest; list >> column && column != "primary"; std::getline(list, rest, ','))
    table.columns.push_back(column);
  return table;
}

std::vector<TableShape> shapes_of(std::string_view tables_sql) {
  std::vector<TableShape> tables;
  for (size_t at = 0; (at = tables_sql.find("create table ", at)) != std::string_view::npos; ++at)
    tables.push_back(shape_of(std::string(tables_sql.substr(at, tables_sql.find(';', at) - at))));
  return tables;
}

std::vector<std::string> stored_columns(const Database& database, const std::string& table) {
  std::vector<std::string> columns;
  for (Statement row(database, fmt::format("pragma main.table_info({})", table)); row.step();)
    columns.emplace_back(row.text(1));
  return columns;
}

// "table", "view", or empty.
std::string type_of_stand_in(const Database& database, const std::string& table) {
  Statement row(database, "select type from sqlite_temp_master where name = ?");
  row.bind_text(0, table);
  return std::string(row.step() ? row.text(0) : "");
}

}  // namespace

void drop_stand_in(const Database& database, const std::string& table) {
  if (const std::string type = type_of_stand_in(database, table); !type.empty())
    database.execute(fmt::format("drop {} temp.{}", type, table));
}

// A temporary table or view hides the file's of the same name. SQLite folds so plain a view into the query
// that uses it, so the file's keys still serve.
void stand_in_for_appended(const Database& database, std::string_view tables_sql) {
  for (const TableShape& table : shapes_of(tables_sql)) {
    if (!type_of_stand_in(database, table.name).empty()) continue;
    const std::vector<std::string> stored = stored_columns(database, table.name);
    const auto [lacking, foreign] =
        std::mismatch(table.columns.begin(), table.columns.end(), stored.begin(), stored.end());
    if (foreign != stored.end() || (stored.empty() && !table.may_be_absent))
      fail("{} is damaged: its table {} is not that of a trace", database.label(), table.name);
    if (stored.empty()) {
      database.execute("create temp table " + table.definition);
    } else if (lacking != table.columns.end()) {
      std::string list = "*";
      for (auto column = lacking; column != table.columns.end(); ++column) list += ", null as " + *column;
      if (table.has_rowid) list += ", rowid as rowid";
      database.execute(fmt::format("create temp view {0} as select {1} from main.{0}", table.name, list));
    }
  }
}

}  // namespace xferprof
