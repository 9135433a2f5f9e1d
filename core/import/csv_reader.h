// Streams the lines of a CSV file as cells, as XRT wrote it or as an editor or a spreadsheet saved it again.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "core/common/strings.h"
#include "core/store/ids.h"

namespace xferprof {

inline constexpr size_t kLongestCsvLineBytes = size_t{64} << 10;
inline constexpr int64_t kLargestCsvFileBytes = int64_t{4} << 30;

// Reads UTF-8 and UTF-16, any line end, and commas, semicolons or tabs. Every failure is an Error.
class CsvReader {
 public:
  explicit CsvReader(std::string path);

  // Moves to the next line that has anything in it; false at the end.
  bool next();

  // Empty cells at either end do not count.
  size_t size() const { return size_; }
  // Without quotes and outer spaces; empty beyond the last.
  std::string_view operator[](size_t column) const;
  // The cells from `column` on, as one text: XRT does not quote the commas in a name.
  std::string rest(size_t column) const;
  // Whether the cell is this word, in any case.
  bool is(size_t column, std::string_view word) const;

  // A time written in ms.
  Ns time_ns(size_t column);
  // A count, a size or an id.
  int64_t integer(size_t column) const;
  // Throws if the times read so far show that a spreadsheet dropped their decimals.
  void check_times() const;

  // False for a last line that has no line end, and so may have been cut.
  bool terminated() const { return terminated_; }
  int64_t line() const { return line_; }
  const std::string& path() const { return path_; }
  [[noreturn]] void fail_here(std::string_view cause) const;

 private:
  bool fill();
  bool read_line();
  void split(std::string_view text, char separator);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  enum class Encoding { bytes, utf16_le, utf16_be } encoding_ = Encoding::bytes;
  std::string block_;
  size_t at_ = 0;
  std::string text_;
  std::vector<std::string> cells_;
  size_t size_ = 0;
  int64_t line_ = 0;
  char separator_ = ',';
  bool after_return_ = false;
  bool terminated_ = true;
  char decimal_mark_ = 0;  // that of the times so far
  int64_t whole_times_ = 0;
  int64_t first_whole_time_line_ = 0;
};

std::string_view trim_spaces(std::string_view text);

}  // namespace xferprof
