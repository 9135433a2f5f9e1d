#include "core/import/run_summary.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/common/error.h"

namespace xferprof {

std::vector<std::string> files_in_run_summary(const std::string& path) {
  constexpr uintmax_t kLargestBytes = 64 << 20;
  std::error_code ignored;
  if (std::filesystem::file_size(path, ignored) > kLargestBytes) {
    fail("{} is larger than {} MiB, the limit for a run summary: name its folder", path, kLargestBytes >> 20);
  }
  std::vector<std::string> names;
  try {
    const auto summary = nlohmann::json::parse(std::ifstream(path));
    for (const auto& file : summary.at("files")) {
      // It only points at its neighbours, wherever they were on the machine that wrote it.
      const std::filesystem::path name = std::filesystem::path(file.at("name").get<std::string>()).filename();
      if (name.extension() == ".csv") names.push_back(name);
    }
  } catch (const nlohmann::json::parse_error& error) {
    fail("{} is no whole run summary (its JSON fails at byte {}): name its folder", path, error.byte);
  } catch (const nlohmann::json::exception&) {
    fail("{} is JSON, but no run summary: it lacks a list of files", path);
  }
  return names;
}

}  // namespace xferprof
