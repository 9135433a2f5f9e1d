#include "viewer_export/table.h"

#include <csv.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "core/common/text.h"

namespace xferprof {
namespace {

bool put_text(const std::string& text, std::ostream& out) { return static_cast<bool>(out << text); }

// Reals keep every digit, and a point that tells them from integers. Blobs are hexadecimal.
std::string cell_text(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  std::string result;
  if (const auto* real = std::get_if<double>(&cell)) {
    result = fmt::format("{}", *real);
    if (result.find_first_not_of("-0123456789") == std::string::npos) result += ".0";
  } else if (const auto* blob = std::get_if<Blob>(&cell)) {
    for (const unsigned char byte : blob->bytes) result += fmt::format("{:02x}", byte);
  }
  return result;
}

bool cell_is_null(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }

bool cell_is_number(const Cell& cell) {
  return std::holds_alternative<int64_t>(cell) || std::holds_alternative<double>(cell);
}

// The widths come from the first rows, so that a long result needs no memory and starts at once.
void print_aligned_rows(const std::vector<std::string>& columns, const RowSource& next, std::ostream& out) {
  constexpr size_t kRowsMeasured = 1000;
  constexpr size_t kWidestPadding = 100;
  std::vector<size_t> widths(columns.size());
  std::vector<bool> numeric(columns.size());
  const auto shown = [](const Cell& cell) {
    return cell_is_null(cell) ? "NULL" : printable(cell_text(cell));
  };
  const auto print = [&](const std::vector<Cell>& row) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string text = shown(row[i]);
      const std::string padding(widths[i] - std::min(widths[i], character_count(text)), ' ');
      line += (numeric[i] ? padding + text : text + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return put_text(line + '\n', out);
  };

  std::vector<std::vector<Cell>> head = {{columns.begin(), columns.end()}};
  const std::vector<Cell>* row = next();
  for (; row != nullptr && head.size() <= kRowsMeasured; row = next()) head.push_back(*row);
  std::vector<Cell> rule;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const auto& cells : head) {
      widths[i] = std::max(widths[i], std::min(character_count(shown(cells[i])), kWidestPadding));
      if (cell_is_number(cells[i])) numeric[i] = true;
    }
    rule.emplace_back(std::string(widths[i], '-'));
  }
  head.insert(head.begin() + 1, rule);
  for (const auto& cells : head) print(cells);
  while (row != nullptr && print(*row)) row = next();
}

void append_csv_text(std::string& line, std::string text) {
  // A spreadsheet would run these as formulas.
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  // In some countries a spreadsheet splits lines at semicolons or tabs.
  if (!text.empty() && text.find_first_of(",;\"\r\n\t") == std::string::npos) {
    line += text;
    return;
  }
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  line += quoted;
}

// RFC 4180 with plain line ends. NULL is nothing, and an empty text is "".
void print_csv_rows(const std::vector<std::string>& columns, const RowSource& next, std::ostream& out) {
  const bool terminal = &out == &std::cout && isatty(STDOUT_FILENO) != 0;
  const std::vector<Cell> header(columns.begin(), columns.end());
  std::string line;
  const std::vector<Cell>* first = next();
  for (const std::vector<Cell>* row = &header; row != nullptr; row = row == &header ? first : next()) {
    line.clear();
    for (const Cell& cell : *row) {
      if (const auto* text = std::get_if<std::string>(&cell)) {
        append_csv_text(line, terminal ? printable(*text) : *text);
      } else if (const auto* integer = std::get_if<int64_t>(&cell)) {
        line += fmt::format_int(*integer).c_str();  // most of an export, so it makes no string
      } else if (!cell_is_null(cell)) {
        line += cell_text(cell);
      }
      line += ',';
    }
    line.back() = '\n';
    if (!put_text(line, out)) return;
  }
}

// As ASCII, so that a terminal gets no control character.
std::string json_cell_string(const std::string& text) { return nlohmann::json(text).dump(-1, ' ', true); }

void print_json_rows(const std::vector<std::string>& columns, const RowSource& next, std::ostream& out) {
  // Most readers would drop a repeated key, so a second `id` is `id:1`, as SQLite names it in a subquery.
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const std::string& column : columns) {
    std::string key = column;
    for (int copy = 1; !taken.insert(key).second; ++copy) key = fmt::format("{}:{}", column, copy);
    keys.push_back(json_cell_string(key) + ": ");
  }
  bool any = false;
  while (const std::vector<Cell>* row = next()) {
    std::string line = any ? ",\n {" : "[{";
    for (size_t i = 0; i < row->size(); ++i) {
      const Cell& cell = (*row)[i];
      const auto* real = std::get_if<double>(&cell);
      line += (i == 0 ? "" : ", ") + keys[i];
      if (cell_is_null(cell) || (real != nullptr && !std::isfinite(*real))) {
        line += "null";
      } else {
        line += cell_is_number(cell) ? cell_text(cell) : json_cell_string(cell_text(cell));
      }
    }
    any = true;
    if (!put_text(line + '}', out)) return;
  }
  put_text(any ? "]\n" : "[]\n", out);
}

}  // namespace

void print_rows(const std::vector<std::string>& columns, const RowSource& next, TableFormat format,
                std::ostream& out) {
  if (format == TableFormat::table) print_aligned_rows(columns, next, out);
  if (format == TableFormat::csv) print_csv_rows(columns, next, out);
  if (format == TableFormat::json) print_json_rows(columns, next, out);
}

void print_rows(Query& query, TableFormat format, std::ostream& out) {
  const RowSource next = [&] { return query.next(); };
  print_rows(query.columns(), next, format, out);
}

}  // namespace xferprof
