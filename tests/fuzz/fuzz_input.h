// Lays a fuzzer's bytes out as files.
#pragma once

#include <cstdint>
#include <fstream>
#include <string_view>
#include <vector>

#include "tests/unit/scratch_folder.h"

namespace xferprof {

// The seeds that scripts/fuzz makes have this between the files of a folder.
inline std::vector<std::string_view> fuzzed_files(const uint8_t* data, size_t size) {
  constexpr std::string_view kBetween = "<next file>";
  constexpr size_t kMostFiles = 16;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  std::vector<std::string_view> files;
  for (size_t end; files.size() < kMostFiles && (end = rest.find(kBetween)) != std::string_view::npos;) {
    files.push_back(rest.substr(0, end));
    rest.remove_prefix(end + kBetween.size());
  }
  files.push_back(rest);
  return files;
}

inline void write_fuzzed_file(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace xferprof
