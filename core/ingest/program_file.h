// What a program's file shows that it could do. `uname` with an empty environment is no gap in a recording.
#pragma once

#include <string>

namespace xferprof::ingest {

// By itself, or through a library that it links or could load. True if the file cannot be read.
bool may_use_a_device(const std::string& path);
bool may_start_programs(const std::string& path);

}  // namespace xferprof::ingest
