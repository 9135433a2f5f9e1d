#include "core/import/summary_tables.h"

#include <algorithm>
#include <charconv>

#include "core/common/error.h"

namespace xferprof {
namespace {

constexpr std::string_view kTitleTag = "TITLE:";
constexpr std::string_view kColumnTag = "COLUMN:";
constexpr std::string_view kEntryTag = "ENTRY:";

// A summary only adds to a trace, so a figure that cannot be read is done without.
template <class Read>
int64_t or_unknown(Read read) {
  try {
    return read();
  } catch (const Error&) {
    return kUnknown;
  }
}

// "<html>Buffer<br>Size (KB)</html>" is "Buffer Size (KB)".
std::string without_markup(std::string_view text) {
  std::string plain;
  bool in_tag = false;
  for (const char letter : text) {
    if (!in_tag) plain += letter == '<' ? ' ' : letter;
    in_tag = letter == '<' || (in_tag && letter != '>');
  }
  return std::string(trim_spaces(plain));
}

}  // namespace

bool PlainTable::read_header(const CsvReader& csv) {
  if (!std::all_of(keys_.begin(), keys_.end(), [&](std::string_view key) { return csv.heading(key); }))
    return false;
  headings_.clear();
  for (const auto* names : {&keys_, &others_}) {
    for (const std::string_view name : *names) {
      if (const std::optional<size_t> heading = csv.heading(name)) headings_[name] = *heading;
    }
  }
  header_line_ = csv.line();
  return true;
}

// The table ends at the next title, or at a line of another shape beyond a gap. Units may follow the header.
bool PlainTable::is_row(const CsvReader& csv) {
  const auto is_filled = [&](std::string_view key) { return !text(csv, key).empty(); };
  bool row = false;
  if (read_header(csv)) {
    in_table_ = true;
  } else if (in_table_ && std::all_of(keys_.begin(), keys_.end(), is_filled)) {
    row = in_table_ = csv.line() == last_line_ + 1 || csv.size() == last_size_;
  } else if (in_table_) {
    in_table_ = csv.line() == header_line_ + 1 && csv[csv.under(0)].empty();
  }
  last_line_ = csv.line();
  last_size_ = csv.size();
  return row;
}

size_t PlainTable::column(const CsvReader& csv, std::string_view name) const {
  const auto found = headings_.find(name);
  return found == headings_.end() ? csv.size() : csv.under(found->second);
}

std::string_view PlainTable::text(const CsvReader& csv, std::string_view name) const {
  return csv[column(csv, name)];
}

int64_t PlainTable::integer(CsvReader& csv, std::string_view name) const {
  return or_unknown([&] { return csv.integer(column(csv, name)); });
}

Ns PlainTable::time_ns(CsvReader& csv, std::string_view name) const {
  return or_unknown([&] { return csv.time_ns(column(csv, name)); });
}

bool TaggedTables::is_row(const CsvReader& csv) {
  if (begins_with(csv[0], kTitleTag)) {
    title_ = csv[0].substr(kTitleTag.size());
    columns_.clear();
  }
  if (begins_with(csv[0], kColumnTag)) columns_.push_back(without_markup(csv[0].substr(kColumnTag.size())));
  return begins_with(csv[0], kEntryTag) && csv.size() == columns_.size();
}

bool TaggedTables::has_entry(const CsvReader& csv) { return contains_text(csv.rest(0), kEntryTag); }

std::optional<double> TaggedTables::number(CsvReader& csv, std::string_view name) const {
  const auto found = std::find_if(columns_.begin(), columns_.end(),
                                  [&](const std::string& column) { return begins_with(column, name); });
  if (found == columns_.end()) return std::nullopt;
  if (found != columns_.begin()) {
    const int64_t millionths = or_unknown([&] { return csv.time_ns(found - columns_.begin()); });
    return millionths >= 0 ? std::optional(static_cast<double>(millionths) / 1e6) : std::nullopt;
  }
  // Behind its tag the first figure is text to a spreadsheet, which leaves it as XRT wrote it.
  const std::string_view text = csv[0].substr(kEntryTag.size());
  double value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  constexpr double kLargest = 1e10;
  const bool sound =
      error == std::errc() && rest == text.data() + text.size() && value >= 0 && value < kLargest;
  return sound ? std::optional(value) : std::nullopt;
}

}  // namespace xferprof
