// Streams the lines of a CSV file as cells, as XRT wrote it or as an editor or a spreadsheet saved it again.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/common/strings.h"
#include "core/import/text_lines.h"
#include "core/store/ids.h"

namespace xferprof {

inline constexpr int64_t kLargestCsvFileBytes = int64_t{4} << 30;

// Reads commas, semicolons or tabs. Every failure is an Error.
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

  // Where a table's header has this name, counting the empty cells on its left too.
  std::optional<size_t> heading(std::string_view name) const;
  // The column of this line that lies under that heading.
  size_t under(size_t heading) const { return heading >= margin_ ? heading - margin_ : size_; }

  // A time written in ms.
  Ns time_ns(size_t column);
  // A count, a size or an id.
  int64_t integer(size_t column);
  // That of the times so far; 0 if none had one.
  char decimal_mark() const { return decimal_mark_; }
  // Throws if the times read so far show that a spreadsheet dropped their decimals.
  void check_times() const;

  // False for a last line that has no line end, and so may have been cut.
  bool terminated() const { return lines_.terminated(); }
  int64_t line() const { return lines_.number(); }
  const std::string& path() const { return lines_.path(); }
  [[noreturn]] void fail_here(std::string_view cause) const;
  // Fails unless the cell begins like a word. `what` says what it is to hold.
  void expect_word(size_t column, std::string_view what) const;

 private:
  void split(std::string_view text, char separator);

  TextLines lines_;
  char separator_;
  std::vector<std::string> cells_;
  size_t size_ = 0;
  size_t margin_ = 0;  // the empty cells that the line began with
  char decimal_mark_ = 0;
  bool points_group_ = false;  // a whole number such as 32.768 was seen
  int64_t whole_times_ = 0;
  int64_t first_whole_time_line_ = 0;
};

std::string_view trim_spaces(std::string_view text);

}  // namespace xferprof
