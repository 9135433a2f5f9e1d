// Makes names that came from users safe to store and to show.
#pragma once

#include <string>
#include <string_view>

namespace xferprof {

// Valid UTF-8 without NUL: each byte that is neither becomes the four characters \xNN.
std::string valid_utf8(std::string_view bytes);

// Of valid_utf8(text).
size_t character_count(std::string_view text);

// One line that cannot steer a terminal: as valid_utf8, with control characters escaped too.
std::string printable(std::string_view bytes);

}  // namespace xferprof
