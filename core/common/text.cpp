#include "core/common/text.h"

#include <fmt/core.h>

namespace xferprof {
namespace {

struct Character {
  char32_t code = 0;
  size_t bytes = 0;  // 0 where the bytes are not UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (size_t i = 1; i < bytes; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {};
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kSmallest[bytes] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {code, bytes};
}

std::string escape(std::string_view text, bool (*keep)(char32_t)) {
  std::string result;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.bytes != 0 && keep(character.code)) {
      result += text.substr(0, character.bytes);
      text.remove_prefix(character.bytes);
    } else {
      result += text[0] == '\n' ? "\\n" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  return escape(bytes, [](char32_t code) { return code != 0; });
}

std::string printable(std::string_view bytes) {
  return escape(bytes, [](char32_t code) { return code >= 0x20 && (code < 0x7f || code >= 0xa0); });
}

}  // namespace xferprof
