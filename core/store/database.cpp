#include "core/store/database.h"

#include <sqlite3.h>

#include <cstring>

#include "core/common/error.h"
#include "core/store/ids.h"

namespace xferprof {

Database::Database(const std::string& path, Mode mode, std::string label) : label_(std::move(label)) {
  // A trace is written under a private name and never changed afterwards, so it needs no locks, which
  // network file systems may lack. "./" keeps a name like ":memory:" or "file:x" an ordinary one.
  const std::string plain_path = path.rfind('/', 0) == 0 ? path : "./" + path;
  const int flags = SQLITE_OPEN_NOMUTEX | (mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(plain_path.c_str(), &opened, flags, "unix-none");
  handle_.reset(opened, sqlite3_close_v2);
  if (result != SQLITE_OK) fail_last();
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  if (mode == Mode::read) sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail_last();
}

int64_t Database::scalar(const std::string& sql) const {
  Statement statement(*this, sql);
  return statement.step() ? statement.integer(0) : kUnknown;
}

void Database::fail_last() const {
  const int code = sqlite3_errcode(handle());
  const int system_error = sqlite3_system_errno(handle());
  if (code == SQLITE_NOTADB) fail("{} is not an xferprof trace: it is no SQLite file", label_);
  if (code == SQLITE_CORRUPT) fail("{} is damaged: {}", label_, sqlite3_errmsg(handle()));
  if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system_error != 0) {
    fail("{}: {}", label_, std::strerror(system_error));
  }
  fail("{}: {}", label_, sqlite3_errmsg(handle()));
}

Statement::Statement(const Database& database, const std::string& sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
    database.fail_last();
  }
  handle_.reset(prepared);
}

void Statement::bind(int parameter, int64_t value) {
  if (known(value)) {
    sqlite3_bind_int64(handle(), parameter + 1, value);
  } else {
    sqlite3_bind_null(handle(), parameter + 1);
  }
}

void Statement::bind_real(int parameter, double value) {
  sqlite3_bind_double(handle(), parameter + 1, value);
}

void Statement::bind_text(int parameter, std::string_view value) {
  sqlite3_bind_text64(handle(), parameter + 1, value.empty() ? "" : value.data(), value.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
}

bool Statement::step() {
  const int result = sqlite3_step(handle());
  if (result == SQLITE_ROW) return true;
  sqlite3_reset(handle());
  if (result != SQLITE_DONE) database_.fail_last();
  return false;
}

bool Statement::is_null(int column) const { return sqlite3_column_type(handle(), column) == SQLITE_NULL; }

int64_t Statement::integer(int column) const {
  sqlite3_value* value = sqlite3_column_value(handle(), column);
  return sqlite3_value_type(value) == SQLITE_NULL ? kUnknown : sqlite3_value_int64(value);
}

double Statement::real(int column) const { return sqlite3_column_double(handle(), column); }

std::string_view Statement::text(int column) const {
  const auto* characters = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  if (characters == nullptr) return {};
  return {characters, static_cast<size_t>(sqlite3_column_bytes(handle(), column))};
}

}  // namespace xferprof
