// Writes out the parts of the schema that follow from the code: the names of codes, and the columns of packed
// tables. A trace holds only the result, which is plain SQL.
#pragma once

#include <string>

namespace xferprof {

// Replaces each @MACRO(WORDS).
std::string expand_macros(std::string sql);

}  // namespace xferprof
