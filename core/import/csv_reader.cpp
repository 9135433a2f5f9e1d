#include "core/import/csv_reader.h"

#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/common/error.h"

namespace xferprof {
namespace {

void append_utf8(std::string& text, uint32_t point) {
  const int more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? point : (0xff80U >> more) | (point >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

std::string from_utf16(const std::string& bytes, bool little_endian) {
  const auto unit = [&](size_t at) -> uint32_t {
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(bytes[i]); };
    return little_endian ? byte(at) | byte(at + 1) << 8 : byte(at) << 8 | byte(at + 1);
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    uint32_t point = unit(at);
    if (point >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    append_utf8(text, point);
  }
  return text;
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

// Where the quote at `open` is closed; npos unless the cell ends there, for then it is part of a name.
size_t closing_quote(std::string_view text, size_t open, char separator) {
  size_t at = text.find('"', open + 1);
  while (at != std::string_view::npos && text.substr(at, 2) == "\"\"") at = text.find('"', at + 2);
  if (at == std::string_view::npos) return at;
  const size_t after = text.find_first_not_of(' ', at + 1);
  return after == std::string_view::npos || text[after] == separator ? at : std::string_view::npos;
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

CsvReader::CsvReader(std::string path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  struct stat status {};
  if (stat(path_.c_str(), &status) != 0) fail("cannot read {}: {}", path_, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path_);
  if (status.st_size > kLargestCsvFileBytes) {
    fail("{} is larger than {} GiB, the limit for one file: profile a shorter run", path_,
         kLargestCsvFileBytes >> 30);
  }
  file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!file_) fail("cannot read {}: {}", path_, std::strerror(errno));

  fill();
  if (block_.size() >= 4) {
    const bool little =
        begins_with(block_, "\xff\xfe") || (block_[0] != 0 && block_[1] == 0 && block_[3] == 0);
    const bool big = begins_with(block_, "\xfe\xff") || (block_[0] == 0 && block_[1] != 0 && block_[2] == 0);
    if (little || big) {
      encoding_ = little ? Encoding::utf16_le : Encoding::utf16_be;
      block_ = from_utf16(block_, little);
    }
  }
  while (begins_with(std::string_view(block_).substr(at_), "\xef\xbb\xbf")) at_ += 3;
  separator_ = guess_separator(block_);
}

bool CsvReader::fill() {
  block_.resize(kLongestCsvLineBytes);
  block_.resize(std::fread(block_.data(), 1, block_.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) fail("cannot read {}: {}", path_, std::strerror(errno));
  if (encoding_ != Encoding::bytes) block_ = from_utf16(block_, encoding_ == Encoding::utf16_le);
  at_ = 0;
  return !block_.empty();
}

bool CsvReader::read_line() {
  text_.clear();
  ++line_;
  while (at_ < block_.size() || fill()) {
    if (std::exchange(after_return_, false) && block_[at_] == '\n') {
      ++at_;
      continue;
    }
    const auto start = block_.begin() + at_;
    const auto end = std::find_if(start, block_.end(), [](char c) { return c == '\n' || c == '\r'; });
    text_.append(start, end);
    if (text_.size() > kLongestCsvLineBytes) {
      fail_here(fmt::format("the line is longer than the limit of {} KiB", kLongestCsvLineBytes >> 10));
    }
    at_ = end - block_.begin();
    if (end == block_.end()) continue;
    after_return_ = block_[at_++] == '\r';
    return true;
  }
  terminated_ = false;
  if (text_.empty()) --line_;
  return !text_.empty();
}

void CsvReader::split(std::string_view text, char separator) {
  size_ = 0;
  for (size_t at = 0; at <= text.size(); ++size_) {
    if (cells_.size() == size_) cells_.emplace_back();
    std::string& cell = cells_[size_];
    const size_t open = text.find_first_not_of(' ', at);
    const bool quote = open != std::string_view::npos && text[open] == '"';
    const size_t close = quote ? closing_quote(text, open, separator) : std::string_view::npos;
    const bool quoted = close != std::string_view::npos;
    const size_t end = std::min(text.find(separator, quoted ? close : at), text.size());
    if (quoted) {
      cell.clear();
      for (size_t i = open + 1; i < close; i += text[i] == '"' ? 2 : 1) cell += text[i];
    } else {
      cell.assign(text, at, end - at);
    }
    at = end + 1;
  }
  while (size_ > 0 && trim_spaces(cells_[size_ - 1]).empty()) --size_;
}

bool CsvReader::next() {
  while (read_line()) {
    split(text_, separator_);
    // A spreadsheet that expected another separator kept each line in one cell.
    if (size_ == 1 && contains_text(cells_[0], ",")) split(std::string(cells_[0]), ',');
    size_t margin = 0;
    while (margin < size_ && (*this)[margin].empty()) ++margin;
    std::rotate(cells_.begin(), cells_.begin() + margin, cells_.begin() + size_);
    size_ -= margin;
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

void CsvReader::fail_here(std::string_view cause) const { fail("{}:{}: {}", path_, line_, cause); }

}  // namespace xferprof
