#include "core/import/kernel_timeline.h"

#include <algorithm>

#include "core/common/error.h"
#include "core/import/csv_reader.h"

namespace xferprof {
namespace {

// Found by name, so that a spreadsheet's user may have moved them.
struct KernelColumns {
  size_t device, binary, kernel, cu, function, type, start, end, last;
};

bool find_kernel_columns(const CsvReader& csv, KernelColumns& columns) {
  const auto find = [&](std::string_view name) {
    size_t at = 0;
    while (at < csv.size() && !csv.is(at, name)) ++at;
    return at;
  };
  columns = {find("Device"),
             find("Binary"),
             find("Kernel"),
             find("Compute Unit"),
             find("Function"),
             find("Data Type"),
             std::min(find("Start Time (ms)"), find("Start (ms)")),
             std::min(find("End Time (ms)"), find("End (ms)")),
             csv.size() - 1};
  return std::max({columns.kernel, columns.cu, columns.function, columns.type, columns.start, columns.end}) <
         csv.size();
}

}  // namespace

KernelTimeline read_kernel_timeline(const std::string& path) {
  constexpr int kLinesBeforeHeader = 20;
  CsvReader csv(path);
  KernelColumns columns{};
  for (int tries = 0; !csv.next() || !find_kernel_columns(csv, columns); ++tries) {
    if (csv.size() == 0 || tries == kLinesBeforeHeader) {
      fail(
          "{}:1: no header names the columns Kernel, Compute Unit, Function, Data Type, Start Time (ms) and "
          "End Time (ms), as that of timeline_kernels.csv does",
          path);
    }
  }
  KernelTimeline timeline;
  while (csv.next()) {
    // The last column is 0 for a run, so a line that reaches it is whole.
    if (!csv.terminated() && (csv.size() <= columns.last || columns.end == columns.last)) {
      timeline.cut_line = csv.line();
      break;
    }
    if (!csv.is(columns.function, "top") || !csv.is(columns.type, "top")) continue;
    if (csv.size() > columns.last + 1) csv.fail_here("the line has more cells than the header");
    const SimulatedRun run = {std::string(csv[columns.device]), std::string(csv[columns.binary]),
                              std::string(csv[columns.kernel]), std::string(csv[columns.cu]),
                              csv.time_ns(columns.start),       csv.time_ns(columns.end)};
    if (run.end_ns < run.start_ns) csv.fail_here("the run ends before it starts");
    timeline.runs.push_back(run);
  }
  csv.check_times();
  std::stable_sort(timeline.runs.begin(), timeline.runs.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  return timeline;
}

}  // namespace xferprof
