#include "core/import/sources.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>

#include "core/common/error.h"
#include "core/common/file_kind.h"
#include "core/import/run_summary.h"

namespace xferprof {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTraceNames =
    "opencl_trace.csv, native_trace.csv, device_trace_0.csv, timeline_trace.csv or timeline_kernels.csv";

// What to add to "unknown format".
std::string_view hint_on_encoding(const std::string& path) {
  const bool has_nul = head_of_file(path).find('\0') != std::string::npos;
  return has_nul ? " (if it is UTF-16 without a byte-order mark, save it as UTF-8)" : "";
}

bool looks_like_json(const std::string& path) {
  const std::string bytes = head_of_file(path);
  const size_t first = bytes.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  return first != std::string::npos && bytes[first] == '{';
}

std::optional<DeviceMode> mode_named(std::string_view words) {
  if (words == "System Run") return DeviceMode::hw;
  if (words == "Hardware Emulation") return DeviceMode::hw_emu;
  if (words == "Software Emulation") return DeviceMode::sw_emu;
  return std::nullopt;
}

int64_t seconds_of_date(const std::string& text) {
  std::tm date{};
  return strptime(text.c_str(), "%Y-%m-%d %H:%M:%S", &date) == nullptr ? kUnknown : timegm(&date);
}

// Leaves the reader on the line that shows the format. People put titles above it.
std::optional<SourceFormat> find_format(CsvReader& csv) {
  constexpr int kLinesTried = 20;
  for (int tries = 0; tries < kLinesTried && csv.next(); ++tries) {
    if (csv.is(0, "VTF File Version") || (csv.size() == 1 && csv.is(0, "HEADER")))
      return SourceFormat::sectioned;
    if (csv.is(0, "Timeline Trace") || csv.is(0, "Time_msec")) return SourceFormat::timeline;
    if (csv.is(0, "Profile Summary")) return SourceFormat::summary;
    if (csv.is(0, "Compute Units: Running Time and Stalls") || begins_with(csv[0], "INFO: [HW-EM"))
      return SourceFormat::kernel_profile;
    for (size_t i = 0; i < csv.size(); ++i) {
      if (csv.is(i, "Kernel trace events") || csv.is(i, "Data Type")) return SourceFormat::kernel_timeline;
    }
  }
  return std::nullopt;
}

void read_preamble(CsvReader& csv, Source& source) {
  constexpr int kPreambleLines = 16;
  for (int i = 0; i < kPreambleLines && csv.next() && csv.terminated() && !csv.is(0, "STRUCTURE"); ++i) {
    if (const auto date = preamble_value(csv, "Generated on")) {
      source.written_s = seconds_of_date(*date);
      if (source.format == SourceFormat::timeline) {
        source.run = "the run of " + *date;
        source.run_line = csv.line();
      }
    }
    for (const char* key : {"Target", "Flow mode"}) {
      if (const auto words = preamble_value(csv, key)) source.mode = mode_named(*words);
    }
    if (source.format == SourceFormat::sectioned && csv.is(0, "PID")) {
      source.pid = csv.integer(1);
      source.run = fmt::format("PID {}", source.pid);
      source.run_line = csv.line();
    }
  }
}

[[noreturn]] void fail_unknown_format(const std::string& path) {
  const std::string bytes = head_of_file(path);
  if (begins_with(bytes, "SQLite format 3")) fail("{} is an SQLite file: a trace needs no import", path);
  if (begins_with(bytes, "\x1f\x8b")) fail("{} is compressed: unpack it with gunzip", path);
  if (begins_with(bytes, "PK\3\4"))
    fail("{} is a zip archive or a workbook: unpack it, or save it as CSV", path);
  fail("{}:1: unknown format{}; xferprof imports what XRT's profiler writes, such as {}", path,
       hint_on_encoding(path), kTraceNames);
}

class SourceFinder {
 public:
  void add_named(const std::string& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return add_folder(path);
    CsvReader csv(path);
    if (looks_like_json(path)) return add_listed(path);
    if (!add(csv)) {
      if (!is_blank(path)) fail_unknown_format(path);
      remark_empty(path);
    }
  }

  Sources finish(const std::string& first_path) {
    const auto is_trace = [](const Source& file) {
      return file.format != SourceFormat::summary && file.format != SourceFormat::kernel_profile;
    };
    if (std::any_of(found_.files.begin(), found_.files.end(), is_trace)) return found_;
    if (!empty_.empty()) {
      fail("{} is empty: XRT writes its traces at exit, so a crash or Ctrl-C leaves nothing", empty_);
    }
    if (!found_.files.empty()) {
      fail(
          "{} has totals but no events: set opencl_trace=true or native_xrt_trace=true under [Debug] in "
          "xrt.ini, or use `xferprof run`",
          found_.files[0].path);
    }
    if (found_.remarks.empty()) fail("{} holds no trace, such as {}", first_path, kTraceNames);
    fail("{} has beside it no trace, such as {}: {}", first_path, kTraceNames, found_.remarks.front());
  }

 private:
  static bool is_blank(const std::string& path) { return !CsvReader(path).next(); }

  void remark_empty(const std::string& path) {
    if (empty_.empty()) empty_ = path;
    found_.remarks.push_back(source_name(path) + " is empty");
  }

  bool add(CsvReader& csv) {
    const auto format = find_format(csv);
    if (!format) return false;
    Source source{csv.path(), *format};
    if (format != SourceFormat::kernel_timeline && format != SourceFormat::kernel_profile)
      read_preamble(csv, source);
    std::error_code ignored;
    if (seen_.insert(fs::canonical(csv.path(), ignored)).second) found_.files.push_back(source);
    return true;
  }

  // A folder holds all sorts of files. Only one that is named like a trace must be readable.
  void add_if_known(const fs::path& path) {
    const std::string name = path.filename();
    const bool expected =
        path.extension() == ".csv" && (contains_text(name, "_trace") || contains_text(name, "timeline_") ||
                                       contains_text(name, "user_events"));
    try {
      CsvReader csv(path);
      if (add(csv) || !expected) return;
    } catch (const Error&) {
      if (expected) throw;
      return;
    }
    if (is_blank(path)) return remark_empty(path);
    found_.remarks.push_back(
        fmt::format("{} has an unknown format and was left out{}", name, hint_on_encoding(path)));
  }

  void add_folder(const std::string& folder) {
    std::error_code error;
    std::set<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(folder, error)) paths.insert(entry.path());
    if (error) fail("cannot read {}: {}", folder, error.message());
    for (const fs::path& path : paths) {
      if (fs::is_regular_file(path, error)) add_if_known(path);
    }
  }

  void add_listed(const std::string& summary) {
    for (const std::string& name : files_in_run_summary(summary)) {
      const fs::path path = fs::path(summary).parent_path() / name;
      std::error_code ignored;
      if (fs::exists(path, ignored)) {
        add_if_known(path);
      } else {
        found_.remarks.push_back(fmt::format("{} lists {}, which is missing", source_name(summary), name));
      }
    }
  }

  Sources found_;
  std::set<fs::path> seen_;
  std::string empty_;
};

}  // namespace

Sources find_sources(const std::vector<std::string>& paths) {
  SourceFinder finder;
  for (const std::string& path : paths) finder.add_named(path);
  return finder.finish(paths.at(0));
}

std::optional<std::string> preamble_value(const CsvReader& csv, std::string_view key) {
  if (csv.is(0, key)) return csv.rest(1);
  if (!begins_with(csv[0], key) || csv[0].substr(key.size(), 1) != ":") return std::nullopt;
  return std::string(trim_spaces(csv.rest(0).substr(key.size() + 1)));
}

std::string source_name(const std::string& path) { return fs::path(path).filename(); }

}  // namespace xferprof
