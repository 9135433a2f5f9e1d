// Writes a name as a JSON string, for writers that stream.
#pragma once

#include <string>
#include <string_view>

namespace xferprof::timeline {

// `text` is valid UTF-8, as a trace's texts are.
inline void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) < 0x20) {
      out += letter < 0x10 ? "\\u000" : "\\u001";
      out += "0123456789abcdef"[letter % 16];
      continue;
    }
    if (letter == '"' || letter == '\\') out += '\\';
    out += letter;
  }
  out += '"';
}

}  // namespace xferprof::timeline
