#include "core/store/schema.h"

#include "core/common/embedded_file.h"
#include "core/common/error.h"
#include "core/store/sql_macros.h"

namespace xferprof {

const std::vector<EmbeddedFile>& schema_files();

namespace {

constexpr int kApplicationId = 0x58465052;  // "XFPR"

std::string expand(std::string_view source) {
  return expand_macros(std::string(source.substr(source.find("\ncreate "))));
}

}  // namespace

std::string idle_gap_rows() { return expand_macros("@gaps()"); }

void create_schema(const Database& database) {
  database.execute(
      fmt::format("pragma application_id = {}; pragma user_version = {}", kApplicationId, kTraceFormat));
  for (const EmbeddedFile& file : schema_files()) database.execute(expand(file.contents));
}

std::string tables_sql() {
  std::string sql;
  for (const EmbeddedFile& file : schema_files()) {
    if (file.name == "tables.sql") sql = expand(file.contents);
  }
  return sql;
}

std::string table_definition(const std::string& name) {
  const std::string sql = tables_sql();
  const size_t at = sql.find(" " + name + " (");
  if (at == std::string::npos) fail("a trace has no table {}", name);
  return sql.substr(at + 1, sql.find(';', at) - at - 1);
}

std::vector<PublicView> public_views() {
  constexpr std::string_view kOpening = "create view ";
  std::vector<PublicView> views;
  for (const EmbeddedFile& file : schema_files()) {
    const std::string sql = expand(file.contents);
    for (size_t at = 0; (at = sql.find(kOpening, at)) != std::string::npos;) {
      at += kOpening.size();
      const size_t select = sql.find("select", at);
      views.push_back(
          {sql.substr(at, sql.find(' ', at) - at), sql.substr(select, sql.find(';', select) - select)});
    }
  }
  return views;
}

void check_schema(const Database& database) {
  if (database.scalar("pragma application_id") != kApplicationId) {
    fail("{} is not an xferprof trace: `xferprof run` or `xferprof import` makes one", database.label());
  }
  const int64_t format = database.scalar("pragma user_version");
  if (format > kTraceFormat) {
    fail("{} is from a later xferprof (trace format {}; this one reads up to {}): upgrade to read it",
         database.label(), format, kTraceFormat);
  }
  // A view or a computed column in place of a private table would run a stranger's SQL as we read.
  const int64_t impostors = database.scalar(
      "select count(*) from sqlite_master m where substr(m.name, 1, 1) = '_' and (m.type = 'view' or "
      "(m.type = 'table' and (m.rootpage = 0 or exists (select 1 from pragma_table_xinfo(m.name) where "
      "hidden))))");
  if (format < 1 || impostors != 0)
    fail("{} is damaged: its tables are not those of a trace", database.label());
}

}  // namespace xferprof
