#include "core/merge/merge.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "core/analysis/finalise.h"
#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/units.h"
#include "core/merge/clocks.h"
#include "core/merge/copy.h"
#include "core/open_trace/open_trace.h"

namespace xferprof {
namespace {

// A large job has more ranks than a process may open files by default.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Returns the ids of all the recordings, which a merged trace lists with commas.
std::string check_recordings(const std::vector<TraceReader>& traces) {
  std::map<std::string, std::string> holders;
  std::string ids;
  for (const TraceReader& trace : traces) {
    const std::string& label = trace.database().label();
    auto info = trace.catalog().info;
    if (info["origin"] == "predicted") fail("{} is a prediction: merge the recordings, then predict", label);
    std::error_code ignored;
    const std::string own = info["recording_id"];
    const std::string identity =
        own.empty() ? std::filesystem::weakly_canonical(label, ignored).string() : own;
    for (const std::string_view id : split_text(identity, own.empty() ? '\0' : ',')) {
      const auto [holder, fresh] = holders.emplace(id, label);
      if (!fresh) fail("{} and {} hold the same recording, which would count twice", holder->second, label);
    }
    if (!own.empty()) ids += (ids.empty() ? "" : ",") + own;
  }
  return ids;
}

void describe_clocks(const std::vector<TraceReader>& traces, const std::vector<ClockPlacement>& placements,
                     Catalog& catalog) {
  std::map<ClockSource, int64_t> counts;
  Ns error_ns = 0;
  Ns earlier_error_ns = 0;
  bool bounded = true;
  for (size_t i = 0; i < traces.size(); ++i) {
    ++counts[placements[i].source];
    error_ns = std::max(error_ns, placements[i].error_ns);
    bounded = bounded && known(placements[i].error_ns);
    if (traces[i].catalog().info_text("origin") != "merged") continue;
    const Ns own_ns = traces[i].catalog().info_number("clock_error_ns");
    bounded = bounded && known(own_ns);
    earlier_error_ns = std::max(earlier_error_ns, std::min(own_ns, traces[i].duration_ns()));
  }
  if (bounded) catalog.info["clock_error_ns"] = std::to_string(error_ns + earlier_error_ns);
  if (counts.size() == 1) {
    catalog.diagnose(Severity::info, "clock",
                     "The traces share one machine's clock, so they line up exactly");
  }
  if (const int64_t count = counts[ClockSource::collectives]; count > 0) {
    catalog.diagnose(Severity::info, "clock",
                     fmt::format("MPI collectives place {} to within {} of the first",
                                 format_count(count, "trace"), format_duration(error_ns)));
  }
  if (const int64_t count = counts[ClockSource::epoch]; count > 0) {
    catalog.diagnose(
        Severity::warning, "clock",
        fmt::format("Only the time of day places {}, so the error is that of the machines' clocks: "
                    "unknown, and often milliseconds. An MPI_Barrier on MPI_COMM_WORLD would bound it",
                    format_count(count, "trace")));
  }
}

// The joint time runs on the first trace's clock. What all the traces agree on stays.
void merge_info(const std::vector<TraceReader>& traces, Ns first_shift_ns, Catalog& catalog) {
  const Catalog& first = traces[0].catalog();
  for (const auto& entry : first.info) {
    const bool shared = std::all_of(traces.begin(), traces.end(), [&](const TraceReader& trace) {
      const auto found = trace.catalog().info.find(entry.first);
      return found != trace.catalog().info.end() && found->second == entry.second;
    });
    if ((shared || entry.first == "boot_id") && entry.first != "clock_error_ns") catalog.info.insert(entry);
  }
  for (const char* key : {"epoch", "clock_zero_ns"}) {
    if (first.info_number(key) >= 0)
      catalog.info[key] = std::to_string(first.info_number(key) - first_shift_ns);
  }
  for (const char* key : {"overhead_ns", "call_overhead_ns", "operation_overhead_ns",
                          "collection_overhead_ns", "first_use_overhead_ns"}) {
    Ns overhead_ns = kUnknown;
    for (const TraceReader& trace : traces)
      overhead_ns = std::max(overhead_ns, trace.catalog().info_number(key));
    if (known(overhead_ns)) catalog.info[key] = std::to_string(overhead_ns);
  }
}

}  // namespace

void merge_traces(const std::vector<std::string>& paths, OutputFile output) {
  if (paths.size() < 2) fail("merge needs two traces or more, and got only {}", paths.at(0));
  allow_many_open_files();
  std::vector<TraceReader> traces;
  traces.reserve(paths.size());
  for (const std::string& path : paths) {
    traces.push_back(open_trace(path));
    // Each is read from start to end, and a thousand ranks with SQLite's usual cache would take 2 GB.
    traces.back().database().execute("pragma cache_size = 16");
  }
  const std::string recordings = check_recordings(traces);
  const std::vector<ClockPlacement> placements = line_up_clocks(traces);

  TraceWriter writer(std::move(output), "merged");
  std::vector<CopiedTrace> copies;
  for (size_t i = 0; i < traces.size(); ++i) copies.push_back({&traces[i], placements[i].shift_ns});
  copy_traces(copies, writer);
  merge_info(traces, placements[0].shift_ns, writer.catalog());
  if (!recordings.empty()) writer.catalog().info["recording_id"] = recordings;
  describe_clocks(traces, placements, writer.catalog());
  finalise(writer);
  writer.commit();
}

}  // namespace xferprof
