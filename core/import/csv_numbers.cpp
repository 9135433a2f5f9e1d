// CsvReader's numbers: exact, in any locale's spelling, and refused where a spreadsheet spoiled them.
#include <algorithm>

#include "core/common/error.h"
#include "core/import/csv_reader.h"

namespace xferprof {
namespace {

constexpr std::string_view kUseTheOriginal = "import the file as XRT wrote it";
constexpr Ns kLatestCsvTimeNs = Ns{1} << 55;  // over a year

bool all_digits(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

// Plain digits, or digits in groups of three; kUnknown for anything else.
int64_t grouped_digits(std::string_view text) {
  constexpr int kMostDigits = 18;
  int64_t value = 0;
  int digits = 0;
  int in_group = 0;
  bool grouped = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] >= '0' && text[at] <= '9') {
      if (++digits > kMostDigits) return kUnknown;
      value = value * 10 + (text[at] - '0');
      ++in_group;
      continue;
    }
    if (in_group == 0 || in_group > 3 || (grouped && in_group != 3) || value == 0) return kUnknown;
    size_t length = 0;
    for (const std::string_view mark : {",", ".", " ", "'", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"}) {
      if (begins_with(text.substr(at), mark)) length = mark.size();
    }
    if (length == 0) return kUnknown;
    at += length - 1;
    grouped = true;
    in_group = 0;
  }
  return digits == 0 || (grouped && in_group != 3) ? kUnknown : value;
}

std::string quoted_cell(std::string_view cell) {
  constexpr size_t kShown = 40;
  return cell.empty() ? "an empty cell" : fmt::format("'{}'", cell.substr(0, kShown));
}

}  // namespace

Ns CsvReader::time_ns(size_t column) {
  const std::string_view cell = (*this)[column];
  const auto refuse = [&](std::string_view why) {
    fail_here(
        fmt::format("column {} should be a time in ms, but is {}{}", column + 1, quoted_cell(cell), why));
  };
  std::string_view text = cell;
  const bool negative = begins_with(text, "-");
  if (negative || begins_with(text, "+")) text.remove_prefix(1);

  int64_t shift = 6;  // from ms to ns
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    std::string_view exponent = text.substr(e + 1);
    const bool down = begins_with(exponent, "-");
    if (down || begins_with(exponent, "+")) exponent.remove_prefix(1);
    if (exponent.empty() || exponent.size() > 3 || !all_digits(exponent)) refuse("");
    shift += (down ? -1 : 1) * grouped_digits(exponent);
    text = text.substr(0, e);
    // 1.08E+04 is a time to the nearest 100 ms.
    const size_t mark = std::min(text.find_first_of(".,"), text.size() - 1);
    if (shift > 6 && shift - static_cast<int64_t>(text.size() - mark - 1) > 3) {
      refuse(fmt::format(": a spreadsheet rounded it; {}", kUseTheOriginal));
    }
  }

  const size_t mark = text.find_last_of(".,");
  const std::string_view whole = text.substr(0, mark);
  std::string_view fraction;
  if (mark != std::string_view::npos) {
    fraction = text.substr(mark + 1);
    if (whole.find(text[mark]) != std::string_view::npos) {
      refuse(fmt::format(": a spreadsheet took its decimal point for a thousands mark; {}", kUseTheOriginal));
    }
    if (decimal_mark_ != 0 && decimal_mark_ != text[mark]) {
      refuse(
          fmt::format(": earlier times have '{}' as their decimal mark; {}", decimal_mark_, kUseTheOriginal));
    }
    decimal_mark_ = text[mark];
  }
  int64_t value = whole.empty() && !fraction.empty() ? 0 : grouped_digits(whole);
  if (!known(value) || !all_digits(fraction)) refuse("");
  if (mark == std::string_view::npos && value != 0 && whole_times_++ == 0) first_whole_time_line_ = line();

  for (; shift > 0 && value <= kLatestCsvTimeNs; --shift) {
    value = value * 10 + (fraction.empty() ? 0 : fraction[0] - '0');
    fraction.remove_prefix(fraction.empty() ? 0 : 1);
  }
  if (shift == 0 && !fraction.empty() && fraction[0] >= '5') ++value;
  for (; shift < 0; ++shift) value /= 10;
  if (value > kLatestCsvTimeNs) refuse(", which is over a year");
  return negative ? -value : value;
}

void CsvReader::check_times() const {
  // XRT's times have six decimals, so that next to none is whole. A spreadsheet that reads 164.313156 as
  // 164313156 leaves 0.691205 alone.
  constexpr int64_t kPlausibleShare = 20;
  constexpr int64_t kAlwaysPlausible = 4;
  if (whole_times_ > (decimal_mark_ == 0 ? 1 : kAlwaysPlausible + line() / kPlausibleShare)) {
    fail("{}:{}: this time and {} more have no decimals: a spreadsheet dropped them or their point; {}",
         path(), first_whole_time_line_, whole_times_ - 1, kUseTheOriginal);
  }
}

int64_t CsvReader::integer(size_t column) {
  const std::string_view cell = (*this)[column];
  // A spreadsheet that separates with semicolons groups with points, even if it left the times' points alone.
  if (const int64_t value = grouped_digits(cell);
      separator_ == ';' && decimal_mark_ == '.' && contains_text(cell, ".") && known(value)) {
    constexpr int64_t kGroup = 1000;
    points_group_ = points_group_ || value % kGroup != 0 || value >= kGroup * kGroup;
    if (points_group_) return value;
    fail_here(fmt::format("column {} is {}, which may be {} or {}, as the times have decimal points; {}",
                          column + 1, quoted_cell(cell), value / kGroup, value, kUseTheOriginal));
  }
  std::string_view text = cell;
  // A column formatted with decimals. Three zeros are a group, unless times showed that mark to be decimal.
  const size_t mark = text.find_last_of(".,");
  if (mark != std::string_view::npos && text.find_first_not_of('0', mark + 1) == std::string_view::npos &&
      (text.size() - mark != 4 || text[mark] == decimal_mark_)) {
    text = text.substr(0, mark);
  }
  const bool fractional = decimal_mark_ != 0 && text.find(decimal_mark_) != std::string_view::npos;
  const int64_t value = fractional ? kUnknown : grouped_digits(text);
  if (!known(value)) {
    const bool rounded = contains_text(cell, "E+") || contains_text(cell, "e+");
    fail_here(fmt::format("column {} should be a whole number, but is {}{}", column + 1, quoted_cell(cell),
                          rounded ? fmt::format(": a spreadsheet rounded it; {}", kUseTheOriginal) : ""));
  }
  return value;
}

}  // namespace xferprof
