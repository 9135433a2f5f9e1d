// A file compiled into the program by xferprof_embed (cmake/Targets.cmake).
#pragma once

#include <string_view>
#include <vector>

namespace xferprof {

struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

}  // namespace xferprof
