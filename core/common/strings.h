// What std::string_view lacks in C++17.
#pragma once

#include <string_view>
#include <vector>

namespace xferprof {

bool begins_with(std::string_view text, std::string_view prefix);
bool contains_text(std::string_view text, std::string_view part);
std::vector<std::string_view> split_text(std::string_view text, char separator);

}  // namespace xferprof
