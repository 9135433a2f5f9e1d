#include "core/observe/python_lines.h"

namespace xferprof::observe {
namespace {

// Pairs of bytes: how far the offset has gone on before the line does, and how far that does.
int64_t in_steps(std::string_view table, int64_t offset_bytes) {
  int64_t line = 0;
  for (size_t at = 0; at + 1 < table.size() && (offset_bytes -= static_cast<uint8_t>(table[at])) >= 0;
       at += 2)
    line += static_cast<int8_t>(table[at + 1]);
  return line;
}

// Pairs of bytes: the length of a range of instructions, and how far its line is from the last one's.
int64_t in_ranges(std::string_view table, int64_t offset_bytes) {
  constexpr int8_t kNoLine = -128;
  int64_t line = 0;
  for (size_t at = 0; at + 1 < table.size() && offset_bytes >= 0; at += 2) {
    offset_bytes -= static_cast<uint8_t>(table[at]);
    if (const auto step = static_cast<int8_t>(table[at + 1]); step != kNoLine) line += step;
  }
  return line;
}

// Six bits in each byte, the lowest first, and a seventh if more follow. The lowest of all is the sign.
int64_t signed_number_at(std::string_view bytes) {
  constexpr size_t kLongest = 6;
  int64_t value = 0;
  for (size_t at = 0; at < bytes.size() && at < kLongest; ++at) {
    value |= int64_t{bytes[at] & 0x3f} << (6 * at);
    if ((bytes[at] & 0x40) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// Only an entry's first byte has the top bit. It holds the entry's form and its number of instructions.
int64_t in_locations(std::string_view table, int64_t offset_bytes) {
  constexpr int kSameLine = 10, kTwoLinesOn = 12, kNoColumns = 13, kLongForm = 14;
  int64_t line = 0;
  for (size_t at = 0; at < table.size() && offset_bytes >= 0; ++at) {
    const auto first = static_cast<uint8_t>(table[at]);
    if ((first & 0x80) == 0) continue;
    const int form = first >> 3 & 0xf;
    if (form >= kSameLine && form <= kTwoLinesOn) line += form - kSameLine;
    if (form == kNoColumns || form == kLongForm) line += signed_number_at(table.substr(at + 1));
    offset_bytes -= int64_t{2} * ((first & 7) + 1);
  }
  return line;
}

}  // namespace

int64_t lines_after_first(int minor_version, std::string_view table, int64_t offset_bytes) {
  return (minor_version < 10    ? in_steps
          : minor_version == 10 ? in_ranges
                                : in_locations)(table, offset_bytes);
}

}  // namespace xferprof::observe
