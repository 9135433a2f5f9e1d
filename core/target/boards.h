// The boards that --board knows: JSON files of published figures, ours and the user's own.
#pragma once

#include "core/analysis/model/target.h"

namespace xferprof {

// `name` is a path that ends in .json, or the name of a file in a folder of XFERPROF_BOARDS or among our own.
// Throws Error, with the file and the key if it is malformed.
Board find_board(const std::string& name);

}  // namespace xferprof
