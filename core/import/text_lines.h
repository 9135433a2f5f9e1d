// Streams the lines of a text file as UTF-8, whatever its line ends.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace xferprof {

inline constexpr size_t kLongestLineBytes = size_t{64} << 10;

// A file that begins with UTF-16's byte-order mark is decoded by libc. Every failure is an Error.
class TextLines {
 public:
  explicit TextLines(std::string path, size_t longest_line_bytes = kLongestLineBytes);

  // What is read ahead of the next line: at first, the start of the file.
  std::string_view ahead() const { return std::string_view(block_).substr(at_); }

  // False at the end.
  bool next();
  const std::string& text() const { return text_; }
  int64_t number() const { return number_; }
  // False for a last line that has no line end, and so may have been cut.
  bool terminated() const { return terminated_; }
  const std::string& path() const { return path_; }

 private:
  void open(const char* mode);
  bool fill();

  std::string path_;
  size_t longest_line_bytes_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string block_;
  size_t at_ = 0;
  std::string text_;
  int64_t number_ = 0;
  bool after_return_ = false;
  bool terminated_ = true;
};

}  // namespace xferprof
