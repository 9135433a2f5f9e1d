// RAII round SQLite's handles. Every failure is an Error that names the file.
#pragma once

#include <cstdint>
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

  sqlite3* handle() const { return handle_.get(); }
  const std::string& label() const { return label_; }
  // Throws the connection's last error.
  [[noreturn]] void fail_last() const;

 private:
  std::shared_ptr<sqlite3> handle_;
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

  sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  Database database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

}  // namespace xferprof
