// Tells a file that xferprof wrote by its first bytes, so that --force replaces nothing else.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace xferprof {

struct FileKind {
  std::string name;  // as in "it is not an xferprof trace"
  std::function<bool(std::string_view head)> recognises;
  // The suffix and the first bytes of each file that other programs keep beside it, and would apply to its
  // successor.
  std::vector<std::pair<std::string, std::string>> companions;
};

FileKind trace_kind();

// The first few kB; empty if the file cannot be read.
std::string head_of_file(const std::string& path);

}  // namespace xferprof
