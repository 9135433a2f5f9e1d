#include "core/analysis/query/others.h"

#include <sqlite3.h>

#include <algorithm>

#include "core/analysis/query/views.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/store/packed_tables.h"

namespace xferprof {
namespace {

constexpr size_t kMostOthers = 10;  // that SQLite attaches

bool same_name(const std::string& a, const std::string& b) {
  return sqlite3_stricmp(a.c_str(), b.c_str()) == 0;
}

void check_names(const std::vector<OtherTrace>& others) {
  if (others.size() > kMostOthers) fail("a query can read at most {} other traces", kMostOthers);
  for (auto other = others.begin(); other != others.end(); ++other) {
    const std::string& name = other->name;
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0 ||
        !std::all_of(name.begin(), name.end(), is_letter))
      fail("'{}' cannot name a trace: use letters, digits and _, and begin with a letter", printable(name));
    if (same_name(name, "main") || same_name(name, "temp"))
      fail("'{}' cannot name a trace: SQLite has that name for itself", name);
    if (std::any_of(others.begin(), other,
                    [&](const OtherTrace& each) { return same_name(each.name, name); }))
      fail("two traces are named '{}'", name);
  }
}

void copy_view(const Database& database, const OtherTrace& other, const PublicView& view,
               const SqlWords& statement, const std::function<bool()>& interrupted) {
  // The first column is for count(*), which names none.
  std::string columns;
  for (const std::string& column : view_columns(database, view)) {
    if (columns.empty() || statement.may_read_column(column))
      columns += (columns.empty() ? "" : ", ") + column;
  }
  Query rows(*other.trace, fmt::format("select {} from {}", columns, view.name),
             {{}, {}, other.selection, interrupted});
  const std::string table = fmt::format(R"("{}".{})", other.name, view.name);
  database.execute(fmt::format("create table {} ({})", table, columns));
  Statement insert(database, insert_sql(table, rows.columns().size(), 1));
  // One transaction is many times as fast as one for each row.
  database.execute("savepoint copying");
  try {
    while (const std::vector<Cell>* row = rows.next()) {
      for (size_t at = 0; at < row->size(); ++at)
        bind_cell(insert.handle(), static_cast<int>(at) + 1, (*row)[at]);
      insert.step();
    }
  } catch (const Error&) {
    database.execute("release copying");
    throw;
  }
  database.execute("release copying");
}

}  // namespace

void attach_others(const Database& database, const QueryOptions& options, const SqlWords& statement) {
  check_names(options.others);
  std::vector<std::string> attached;
  for (Statement row(database, "pragma database_list"); row.step();) {
    if (row.text(1) != "main" && row.text(1) != "temp") attached.emplace_back(row.text(1));
  }
  for (const std::string& name : attached) database.execute(fmt::format(R"(detach "{}")", name));
  for (const OtherTrace& other : options.others) {
    // A plain ':memory:' would be read-only, as the trace is.
    database.execute(fmt::format(R"(attach 'file:{0}?mode=memory' as "{0}")", other.name));
    for (const PublicView& view : public_views()) {
      if (statement.names(other.name, view.name))
        copy_view(database, other, view, statement, options.interrupted);
    }
  }
}

}  // namespace xferprof
