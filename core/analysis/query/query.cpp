#include "core/analysis/query/query.h"

#include <sqlite3.h>

#include <algorithm>

#include "core/analysis/query/functions.h"
#include "core/analysis/query/others.h"
#include "core/analysis/query/views.h"
#include "core/common/embedded_file.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/store/schema.h"

namespace xferprof {

const std::vector<EmbeddedFile>& named_query_files();

namespace {

constexpr const char* kOnlyReads = "a query may only read: to change a trace, open a copy of it in sqlite3";

struct QueryGuard {
  const char* refusal = nullptr;
};

bool is_one_of(const char* word, std::initializer_list<const char*> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](const char* w) { return sqlite3_stricmp(word, w) == 0; });
}

int authorize_reading(void* context, int action, const char* first, const char* second, const char*,
                      const char*) {
  QueryGuard& guard = *static_cast<QueryGuard*>(context);
  const auto allow_if = [&](bool allowed, const char* refusal) {
    if (!allowed) guard.refusal = refusal;
    return allowed ? SQLITE_OK : SQLITE_DENY;
  };
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_RECURSIVE:
    case SQLITE_READ:
      return SQLITE_OK;
    case SQLITE_FUNCTION:
      return allow_if(!is_one_of(second, {"load_extension", "fts3_tokenizer"}), kOnlyReads);
    case SQLITE_PRAGMA:
      return allow_if(is_one_of(first, {"table_info", "table_xinfo", "integrity_check", "quick_check"}),
                      kOnlyReads);
    case SQLITE_UPDATE:
      // SQLite asks this when it sets up a table-valued function. A real update fails the test for reading.
      return allow_if(is_one_of(first, {"sqlite_master"}), kOnlyReads);
    default:
      return allow_if(false, kOnlyReads);
  }
}

// What the user may have meant by a name that SQLite does not know.
std::string hint_for_sql(const std::string& message) {
  if (message.rfind("no such table", 0) != 0) return "";
  std::string names;
  for (const PublicView& view : public_views()) names += (names.empty() ? "" : ", ") + view.name;
  const bool qualified = message.find('.') != std::string::npos;
  return " (the views are " + names + (qualified ? "; those of another trace need --with NAME=TRACE)" : ")");
}

void bind_parameters(sqlite3_stmt* statement, const QueryOptions& options) {
  size_t positions = 0;
  for (int at = 1; at <= sqlite3_bind_parameter_count(statement); ++at) {
    const char* name = sqlite3_bind_parameter_name(statement, at);
    if (name != nullptr && name[0] != '?') {
      const auto value = options.named.find(name + 1);
      if (value == options.named.end()) fail("the query's parameter {} has no value", name);
      bind_cell(statement, at, value->second);
    } else if (positions++ < options.positional.size()) {
      bind_cell(statement, at, options.positional[positions - 1]);
    }
  }
  if (positions != options.positional.size()) {
    fail("the query takes {}, and got {}", format_count(positions, "parameter"), options.positional.size());
  }
}

Cell read_cell(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return int64_t{sqlite3_column_int64(statement, column)};
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement, column));
  const std::string_view bytes(start, sqlite3_column_bytes(statement, column));
  return type == SQLITE_TEXT ? Cell(valid_utf8(bytes)) : Cell(Blob{std::string(bytes)});
}

}  // namespace

void bind_cell(sqlite3_stmt* statement, int at, const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) {
    sqlite3_bind_int64(statement, at, *integer);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    sqlite3_bind_double(statement, at, *real);
  } else if (const auto* text = std::get_if<std::string>(&cell)) {
    sqlite3_bind_text64(statement, at, text->data(), text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } else if (const auto* blob = std::get_if<Blob>(&cell)) {
    sqlite3_bind_blob64(statement, at, blob->bytes.data(), blob->bytes.size(), SQLITE_TRANSIENT);
  } else {
    sqlite3_bind_null(statement, at);
  }
}

Query::Query(const TraceReader& trace, const std::string& sql, const QueryOptions& options)
    : database_(trace.database()), interrupted_(options.interrupted), statement_(nullptr, sqlite3_finalize) {
  if (sql.find('\0') != std::string::npos) fail("bad SQL: it holds a NUL character");
  const SqlWords words(sql);
  install_views(trace, options.selection, words);
  install_functions(database_);
  attach_others(database_, options, words);

  sqlite3* handle = database_.handle();
  QueryGuard guard;
  sqlite3_set_authorizer(handle, authorize_reading, &guard);
  const char* rest = sql.c_str();
  bool several = false;
  int result = SQLITE_OK;
  while (result == SQLITE_OK && *rest != '\0' && !several) {
    sqlite3_stmt* prepared = nullptr;
    result = sqlite3_prepare_v2(handle, rest, -1, &prepared, &rest);
    several = statement_ && (prepared != nullptr || result != SQLITE_OK);
    if (prepared != nullptr) statement_.reset(prepared);
  }
  const std::string message = sqlite3_errmsg(handle);
  sqlite3_set_authorizer(handle, nullptr, nullptr);

  if (several) fail("bad SQL: give one statement at a time");
  if (guard.refusal != nullptr) fail("{}", guard.refusal);
  if (message.rfind("cannot modify", 0) == 0) fail("{}", kOnlyReads);
  if (result == SQLITE_ERROR) fail("bad SQL: {}{}", message, hint_for_sql(message));
  if (result != SQLITE_OK) fail("{}: {}", database_.label(), message);
  if (!statement_) fail("bad SQL: it holds no statement");
  const int width = sqlite3_column_count(statement_.get());
  if (sqlite3_stmt_readonly(statement_.get()) == 0 || width == 0) fail("{}", kOnlyReads);

  bind_parameters(statement_.get(), options);
  for (int i = 0; i < width; ++i) columns_.push_back(valid_utf8(sqlite3_column_name(statement_.get(), i)));
  row_.resize(width);
}

const std::vector<Cell>* Query::next() {
  if (!statement_) return nullptr;
  constexpr int kStepsPerLook = 100'000;
  sqlite3* handle = database_.handle();
  const auto look = [](void* self) { return static_cast<int>(static_cast<Query*>(self)->interrupted_()); };
  if (interrupted_) sqlite3_progress_handler(handle, kStepsPerLook, look, this);
  const int result = sqlite3_step(statement_.get());
  sqlite3_progress_handler(handle, 0, nullptr, nullptr);
  if (result == SQLITE_ROW) {
    for (size_t i = 0; i < row_.size(); ++i) row_[i] = read_cell(statement_.get(), i);
    return &row_;
  }
  statement_.reset();
  if (result == SQLITE_ERROR) fail("the query failed: {}", sqlite3_errmsg(handle));
  if (result != SQLITE_DONE) database_.fail_last();
  return nullptr;
}

const std::vector<NamedQuery>& named_queries() {
  static const std::vector<NamedQuery> queries = [] {
    constexpr size_t kCommentSign = 3;
    std::vector<NamedQuery> result;
    for (const auto& [name, sql] : named_query_files()) {
      result.push_back({std::string(name.substr(0, name.rfind('.'))),
                        std::string(sql.substr(kCommentSign, sql.find('\n') - kCommentSign)),
                        std::string(sql)});
    }
    return result;
  }();
  return queries;
}

const NamedQuery& named_query(const std::string& name) {
  std::string names;
  for (const NamedQuery& query : named_queries()) {
    if (query.name == name) return query;
    names += (names.empty() ? "" : ", ") + query.name;
  }
  fail("no query is named {}; there are: {}", name, names);
}

}  // namespace xferprof
