#include "core/common/text.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>

namespace xferprof {
namespace {

std::string escape(std::string_view text, bool (*keep)(char32_t)) {
  std::string result;
  const auto add_escaped = [&](unsigned char byte) {
    result += byte == '\n' ? "\\n" : fmt::format("\\x{:02x}", byte);
  };
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    for (const char* invalid = utf8::find_invalid(at, end); at != invalid;) {
      const char* start = at;
      if (keep(utf8::next(at, invalid))) {
        result.append(start, at);
      } else {
        std::for_each(start, at, add_escaped);
      }
    }
    if (at != end) add_escaped(*at++);
  }
  return result;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  return escape(bytes, [](char32_t code) { return code != 0; });
}

size_t character_count(std::string_view text) {
  const std::string valid = valid_utf8(text);
  return static_cast<size_t>(utf8::distance(valid.begin(), valid.end()));
}

std::string printable(std::string_view bytes) {
  return escape(bytes, [](char32_t code) { return code >= 0x20 && (code < 0x7f || code >= 0xa0); });
}

}  // namespace xferprof
