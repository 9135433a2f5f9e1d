// Finds the profiler's files among what the user named, and tells their formats by their contents.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/import/csv_reader.h"
#include "core/store/codes.h"

namespace xferprof {

enum class SourceFormat { sectioned, timeline, kernel_timeline, summary, kernel_profile };

struct Source {
  std::string path;
  SourceFormat format{};
  // The files of one run share this, as in "PID 7555"; it is empty for formats that do not say.
  std::string run;
  int64_t run_line = 1;
  int64_t pid = kUnknown;
  int64_t written_s = kUnknown;  // by the clock and time zone of its machine
  std::optional<DeviceMode> mode;
};

struct Sources {
  std::vector<Source> files;
  std::vector<std::string> remarks;  // on files that are missing or empty
};

// A path is a file, a folder or a run summary. Throws Error if a file that was named cannot be imported, or
// if there is no trace at all.
Sources find_sources(const std::vector<std::string>& paths);

// The value of a line `Key: value` or `Key,value`, if that is its key.
std::optional<std::string> preamble_value(const CsvReader& csv, std::string_view key);

// The name without its folder.
std::string source_name(const std::string& path);

}  // namespace xferprof
