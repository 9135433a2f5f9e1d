#include "core/store/database.h"

#include <sqlite3.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "core/common/error.h"
#include "core/common/file_kind.h"
#include "core/common/interruption.h"
#include "core/common/strings.h"
#include "core/store/ids.h"

namespace xferprof {

namespace {

// What the first bytes of an SQLite file say; https://sqlite.org/fileformat.html.
struct SqliteHeader {
  explicit SqliteHeader(std::string_view head) {
    if (head.size() < kBytes || !begins_with(head, kSignature)) return;
    const auto byte = [&](size_t at) { return static_cast<unsigned char>(head[at]); };
    page_bytes = byte(16) << 8 | byte(17) << 16;  // 65536 is stored as 1
    has_log = byte(19) == 2;
  }

  static constexpr size_t kBytes = 100;
  static constexpr std::string_view kSignature = "SQLite format 3";
  uintmax_t page_bytes = 0;
  bool has_log = false;  // it is in WAL mode
};

thread_local bool in_job = false;

struct InJob {
  InJob() { in_job = true; }
  InJob(const InJob&) = delete;
  InJob& operator=(const InJob&) = delete;
  ~InJob() { in_job = false; }
};

// As a URI, a name like ":memory:" or "file:x" is an ordinary one.
std::string uri_of(const std::string& path) {
  std::string uri = path.rfind('/', 0) == 0 ? "file://" : "file:./";
  for (const char letter : path)
    uri += letter == '%' || letter == '?' || letter == '#' ? fmt::format("%{:02x}", letter)
                                                           : std::string{letter};
  return uri;
}

}  // namespace

Database::Database(const std::string& path, Mode mode, std::string label)
    : mode_(mode), label_(std::move(label)) {
  std::error_code absent;
  const std::string head = head_of_file(path);
  const SqliteHeader header(head);
  // SQLite notices a missing page, but fills the missing part of one with zeros.
  if (begins_with(head, SqliteHeader::kSignature) &&
      (header.page_bytes == 0 || std::filesystem::file_size(path, absent) % header.page_bytes != 0))
    fail("{} is damaged: it ends in the middle of a page, as a copy that was cut short does", label_);

  // Another tool may have left it in WAL mode, in which SQLite would make files beside it even to read. It
  // makes none for a file that is immutable, nor for a log that it has to itself.
  const bool reads_log =
      header.has_log && !head_of_file(std::filesystem::canonical(path, absent).string() + "-wal").empty();
  const std::string uri = uri_of(path) + (header.has_log && !reads_log ? "?immutable=1" : "");
  const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                    (mode == Mode::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  // A trace is written under a private name and never changed afterwards, so it needs no locks, which
  // network file systems may lack.
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(uri.c_str(), &opened, flags, "unix-none");
  handle_.reset(opened, sqlite3_close_v2);
  if (result != SQLITE_OK) fail_last();
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
  if (mode == Mode::read) sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  if (reads_log) {
    sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    execute("pragma main.locking_mode = exclusive");
  }
}

std::shared_future<void> Database::in_background(std::function<void()> job) const {
  auto run = [before = *last_job_, job = std::move(job)]() mutable {
    if (before.valid()) std::exchange(before, {}).wait();
    const InJob marked;
    job();
  };
  const SignalsHeld held;
  // A new thread has the priority of the one that asks, which is low while a program runs. Where none can be
  // made, the job runs when it is waited for.
  return *last_job_ = std::async(std::launch::async | std::launch::deferred, std::move(run));
}

void Database::wait_for_jobs() const {
  if (!in_job && last_job_->valid()) std::exchange(*last_job_, {}).wait();
}

sqlite3* Database::handle() const {
  wait_for_jobs();
  return handle_.get();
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
  int system_error = sqlite3_system_errno(handle());
  // A commit that fails leaves its cause only with the file.
  if (code == SQLITE_IOERR && system_error == 0)
    sqlite3_file_control(handle(), "main", SQLITE_FCNTL_LAST_ERRNO, &system_error);
  if (code == SQLITE_NOTADB) fail("{} is not an xferprof trace: it is no SQLite file", label_);
  if (code == SQLITE_CORRUPT) fail("{} is damaged: {}", label_, sqlite3_errmsg(handle()));
  if ((code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system_error != 0) {
    fail("{}: {}", label_, std::strerror(system_error));
  }
  fail("{}: {}", label_, sqlite3_errmsg(handle()));
}

Statement::Statement(const Database& database, const std::string& sql) : handle_(nullptr, {database}) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK) {
    database.fail_last();
  }
  handle_.reset(prepared);
}

void Statement::Finalize::operator()(sqlite3_stmt* statement) const {
  database.wait_for_jobs();
  sqlite3_finalize(statement);
}

sqlite3_stmt* Statement::handle() const {
  database().wait_for_jobs();
  return handle_.get();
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
  if (result != SQLITE_DONE) database().fail_last();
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
