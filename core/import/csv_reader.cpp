#include "core/import/csv_reader.h"

#include <csv.h>
#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/common/error.h"

namespace xferprof {
namespace {

std::string checked_csv_path(std::string path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail("cannot read {}: {}", path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path);
  if (status.st_size > kLargestCsvFileBytes) {
    fail("{} is larger than {} GiB, the limit for one file: profile a shorter run", path,
         kLargestCsvFileBytes >> 30);
  }
  return path;
}

// The one that most lines have. With decimal commas, every line that has a comma also has the separator.
char guess_separator(std::string_view head) {
  char best = ',';
  int most_lines = 1;
  for (const char candidate : {',', '\t', ';'}) {
    int lines = 0;
    bool seen = false;
    for (const char c : head) {
      if (c == candidate && !seen) ++lines;
      seen = c == candidate || (seen && c != '\n' && c != '\r');
    }
    if (lines >= most_lines) {
      most_lines = lines;
      best = candidate;
    }
  }
  return best;
}

// False if the line's quotes are not CSV's.
bool parse_csv_line(std::string_view text, char separator, std::vector<std::string>& cells) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> freed(&parser, csv_free);
  csv_set_delim(&parser, separator);
  const auto add = [](void* cell, size_t bytes, void* to) {
    static_cast<std::vector<std::string>*>(to)->emplace_back(static_cast<const char*>(cell), bytes);
  };
  cells.clear();
  return csv_parse(&parser, text.data(), text.size(), add, nullptr, &cells) == text.size() &&
         csv_fini(&parser, add, nullptr, &cells) == 0;
}

}  // namespace

std::string_view trim_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\x1a' || c == '\0'; };
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    while (!text.empty() && blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && blank(text.back())) text.remove_suffix(1);
    if (begins_with(text, kNoBreakSpace)) text.remove_prefix(2);
    if (text.size() >= 2 && text.substr(text.size() - 2) == kNoBreakSpace) text.remove_suffix(2);
  }
  return text;
}

CsvReader::CsvReader(std::string path)
    : lines_(checked_csv_path(std::move(path))), separator_(guess_separator(lines_.ahead())) {}

// XRT itself never quotes: its spaces are part of a name, and so is a quote that a user's label has.
void CsvReader::split(std::string_view text, char separator) {
  if (!contains_text(text, "\"") || !parse_csv_line(text, separator, cells_)) {
    const std::vector<std::string_view> parts = split_text(text, separator);
    cells_.assign(parts.begin(), parts.end());
  }
  size_ = cells_.size();
  while (size_ > 0 && trim_spaces(cells_[size_ - 1]).empty()) --size_;
}

bool CsvReader::next() {
  while (lines_.next()) {
    split(lines_.text(), separator_);
    // A spreadsheet that expected another separator kept each line in one cell.
    if (size_ == 1 && contains_text(cells_[0], ",")) split(std::string(cells_[0]), ',');
    margin_ = 0;
    while (margin_ < size_ && (*this)[margin_].empty()) ++margin_;
    std::rotate(cells_.begin(), cells_.begin() + margin_, cells_.begin() + size_);
    size_ -= margin_;
    if (size_ > 0) return true;
  }
  size_ = 0;
  return false;
}

std::string_view CsvReader::operator[](size_t column) const {
  return column < size_ ? trim_spaces(cells_[column]) : std::string_view();
}

std::string CsvReader::rest(size_t column) const {
  std::string text;
  for (size_t i = column; i < size_; ++i) text += (i == column ? "" : ",") + cells_[i];
  return std::string(trim_spaces(text));
}

bool CsvReader::is(size_t column, std::string_view word) const {
  const std::string_view cell = (*this)[column];
  return cell.size() == word.size() &&
         (cell.empty() || strncasecmp(cell.data(), word.data(), cell.size()) == 0);
}

std::optional<size_t> CsvReader::heading(std::string_view name) const {
  for (size_t column = 0; column < size_; ++column) {
    if (is(column, name)) return margin_ + column;
  }
  return std::nullopt;
}

void CsvReader::expect_word(size_t column, std::string_view what) const {
  const std::string_view cell = (*this)[column];
  if (!cell.empty() && cell[0] >= 'A') return;
  const bool is_number = !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
  fail_here(fmt::format("column {} should be {}, and is '{}'{}", column + 1, what, cell,
                        is_number ? ": do the times have decimal commas, and no quotes?" : ""));
}

void CsvReader::fail_here(std::string_view cause) const { fail("{}:{}: {}", path(), line(), cause); }

}  // namespace xferprof
