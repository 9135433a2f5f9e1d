#include "core/import/text_lines.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <cwchar>
#include <utility>

#include "core/common/error.h"
#include "core/common/strings.h"

namespace xferprof {

TextLines::TextLines(std::string path, size_t longest_line_bytes)
    : path_(std::move(path)), longest_line_bytes_(longest_line_bytes), file_(nullptr, std::fclose) {
  open("re");
  if (begins_with(block_, "\xff\xfe")) open("re,ccs=UTF-16LE");
  if (begins_with(block_, "\xfe\xff")) open("re,ccs=UTF-16BE");
  while (utf8::starts_with_bom(ahead().begin(), ahead().end())) at_ += sizeof(utf8::bom);
}

void TextLines::open(const char* mode) {
  file_.reset(std::fopen(path_.c_str(), mode));
  if (!file_) fail("cannot read {}: {}", path_, std::strerror(errno));
  fill();
}

bool TextLines::fill() {
  if (std::fwide(file_.get(), 0) > 0) {
    block_.clear();
    for (wint_t letter = 0; block_.size() < kLongestLineBytes && (letter = std::fgetwc(file_.get())) != WEOF;)
      utf8::append(letter, std::back_inserter(block_));
  } else {
    block_.resize(kLongestLineBytes);
    block_.resize(std::fread(block_.data(), 1, block_.size(), file_.get()));
  }
  if (std::ferror(file_.get()) != 0) fail("cannot read {}: {}", path_, std::strerror(errno));
  at_ = 0;
  return !block_.empty();
}

bool TextLines::next() {
  text_.clear();
  ++number_;
  while (at_ < block_.size() || fill()) {
    if (std::exchange(after_return_, false) && block_[at_] == '\n') {
      ++at_;
      continue;
    }
    const auto start = block_.begin() + at_;
    const auto end = std::find_if(start, block_.end(), [](char c) { return c == '\n' || c == '\r'; });
    text_.append(start, end);
    if (text_.size() > longest_line_bytes_)
      fail("{}:{}: the line is longer than the limit of {} KiB", path_, number_, longest_line_bytes_ >> 10);
    at_ = end - block_.begin();
    if (end == block_.end()) continue;
    after_return_ = block_[at_++] == '\r';
    return true;
  }
  terminated_ = false;
  if (text_.empty()) --number_;
  return !text_.empty();
}

}  // namespace xferprof
