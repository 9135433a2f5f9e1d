// RAII round SQLite's handles. Every failure is an Error that names the file.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace xferprof {

class Database {
 public:
  enum class Mode { read, write };

  // Messages call the file `label`.
  Database(const std::string& path, Mode mode, std::string label);

  void execute(const std::string& sql) const;
  // The first column of the first row; kUnknown if there is none.
  int64_t scalar(const std::string& sql) const;

  // SQLite takes over half the time of building a trace, so its work on many rows goes on beside ours. Jobs
  // run on other threads, one at a time and in order, and any other use of the connection first waits for
  // them all. Only the result says whether a job failed.
  std::shared_future<void> in_background(std::function<void()> job) const;
  void wait_for_jobs() const;
  bool is_being_written() const { return mode_ == Mode::write; }

  sqlite3* handle() const;
  const std::string& label() const { return label_; }
  // Throws the connection's last error.
  [[noreturn]] void fail_last() const;

 private:
  std::shared_ptr<sqlite3> handle_;
  std::shared_ptr<std::shared_future<void>> last_job_ = std::make_shared<std::shared_future<void>>();
  Mode mode_;
  std::string label_;
};

// Parameters and columns both count from 0. kUnknown stands for NULL.
class Statement {
 public:
  Statement(const Database& database, const std::string& sql);

  void bind(int parameter, int64_t value);
  void bind_real(int parameter, double value);
  void bind_text(int parameter, std::string_view value);

  // False after the last row; the statement can then run again.
  bool step();

  bool is_null(int column) const;
  int64_t integer(int column) const;
  double real(int column) const;
  std::string_view text(int column) const;

  sqlite3_stmt* handle() const;
  const Database& database() const { return handle_.get_deleter().database; }

 private:
  struct Finalize {
    Database database;
    void operator()(sqlite3_stmt* statement) const;
  };
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

}  // namespace xferprof
