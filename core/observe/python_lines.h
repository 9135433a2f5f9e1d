// Finds the line of an instruction in a code object's table, whose format changed in Python 3.10 and 3.11.
#pragma once

#include <cstdint>
#include <string_view>

namespace xferprof::observe {

// How many lines below the code's first the instruction at this offset lies.
int64_t lines_after_first(int minor_version, std::string_view table, int64_t offset_bytes);

}  // namespace xferprof::observe
