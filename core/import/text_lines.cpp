#include "core/import/text_lines.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/common/error.h"
#include "core/common/strings.h"

namespace xferprof {

TextLines::TextLines(std::string path, size_t longest_line_bytes)
    : path_(std::move(path)),
      longest_line_bytes_(longest_line_bytes),
      file_(std::fopen(path_.c_str(), "rbe"), std::fclose),
      from_utf16_(nullptr, iconv_close) {
  if (!file_) fail("cannot read {}: {}", path_, std::strerror(errno));
  fill();
  if (begins_with(block_, "\xff\xfe") || begins_with(block_, "\xfe\xff")) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1)
      fail("{} is UTF-16, which this system's iconv lacks: save it as UTF-8", path_);
    from_utf16_.reset(converter);
    convert_block();
  }
  while (begins_with(ahead(), "\xef\xbb\xbf")) at_ += 3;
}

void TextLines::convert_block() {
  unconverted_ += block_;
  block_.resize(2 * unconverted_.size());
  char* from = unconverted_.data();
  char* to = block_.data();
  size_t left = unconverted_.size();
  size_t room = block_.size();
  if (iconv(from_utf16_.get(), &from, &left, &to, &room) == static_cast<size_t>(-1) && errno != EINVAL)
    fail("{} begins as UTF-16, but is not that throughout: save it as UTF-8", path_);
  block_.resize(block_.size() - room);
  unconverted_.erase(0, unconverted_.size() - left);
}

bool TextLines::fill() {
  block_.resize(kLongestLineBytes);
  block_.resize(std::fread(block_.data(), 1, block_.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) fail("cannot read {}: {}", path_, std::strerror(errno));
  if (from_utf16_) convert_block();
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
