// Finds the rows of a profile summary's tables. Columns go by name: a spreadsheet's user may have moved them.
#pragma once

#include <map>

#include "core/import/csv_reader.h"

namespace xferprof {

// A header and the rows below it.
class PlainTable {
 public:
  // The header has all of `keys`, and each row something under them. `others` may be missing.
  PlainTable(std::vector<std::string_view> keys, std::vector<std::string_view> others)
      : keys_(std::move(keys)), others_(std::move(others)) {}

  // Give it every line of the file.
  bool is_row(const CsvReader& csv);
  bool found() const { return header_line_ != 0; }

  // Of the present row. The numbers are unknown where the column is missing, or holds N/A or the like.
  std::string_view text(const CsvReader& csv, std::string_view name) const;
  int64_t integer(CsvReader& csv, std::string_view name) const;
  Ns time_ns(CsvReader& csv, std::string_view name) const;

 private:
  bool read_header(const CsvReader& csv);
  size_t column(const CsvReader& csv, std::string_view name) const;

  std::vector<std::string_view> keys_;
  std::vector<std::string_view> others_;
  std::map<std::string_view, size_t> headings_;
  bool in_table_ = false;
  int64_t header_line_ = 0;
  int64_t last_line_ = 0;
  size_t last_size_ = 0;
};

// The tables of XRT 2.13 and later whose lines begin with TITLE:, COLUMN: and ENTRY:.
class TaggedTables {
 public:
  // Give it every line of the file.
  bool is_row(const CsvReader& csv);
  // Whether the line was a row, wherever its tag now stands.
  static bool has_entry(const CsvReader& csv);
  const std::string& title() const { return title_; }
  // Of the present row. `name` begins the column's own, without its markup.
  std::optional<double> number(CsvReader& csv, std::string_view name) const;

 private:
  std::string title_;
  std::vector<std::string> columns_;
};

}  // namespace xferprof
