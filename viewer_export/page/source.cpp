#include "viewer_export/page/source.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/analysis/query/query.h"
#include "core/analysis/statistics.h"
#include "core/common/text.h"
#include "core/store/redaction.h"

namespace xferprof::timeline {
namespace {

using SourceJson = nlohmann::ordered_json;

constexpr off_t kLargestSourceBytes = 1 << 20;

struct LineTimes {
  std::map<std::string, int64_t> sums;
  EventId longest_call{};
  Interval longest = {0, -1};
};
using FileTimes = std::map<int64_t, LineTimes>;  // by line

// The lines of the site and of its callers; with recursion, each once.
std::set<std::pair<TextId, int64_t>> lines_through(const Catalog& catalog, int64_t innermost) {
  std::set<std::pair<TextId, int64_t>> lines;
  for (auto id = static_cast<SiteId>(innermost); id != SiteId::none; id = catalog.sites[id].outer) {
    const Site& site = catalog.sites[id];
    if (site.file != TextId::none && site.line > 0) lines.emplace(site.file, site.line);
  }
  return lines;
}

std::map<TextId, FileTimes> times_by_line(const TraceReader& trace, const Selection& selection,
                                          const Catalog& own) {
  std::map<TextId, FileTimes> files;
  const QueryOptions options = {{}, {}, selection};
  // With max(), SQLite takes the other columns from the longest call.
  Query calls(trace,
              "select c.site, sum(v.count), v.id, v.start_ns, v.end_ns, max(v.duration_ns) from calls v "
              "join _calls c using (id) group by 1",
              options);
  while (const std::vector<Cell>* row = calls.next()) {
    for (const auto& [file, line] : lines_through(own, integer_in(row->front()))) {
      LineTimes& times = files[file][line];
      add_capped(times.sums["calls"], integer_in((*row)[1]));
      if (integer_in(row->back()) <= times.longest.length_ns()) continue;
      times.longest_call = static_cast<EventId>(integer_in((*row)[2]));
      times.longest = {integer_in((*row)[3]), integer_in((*row)[3]) + integer_in(row->back())};
    }
  }
  // In emulation the wall clock measures the simulator.
  const IdTable<Device>& devices = trace.catalog().devices;
  if (!std::all_of(devices.begin(), devices.end(), std::mem_fn(&Device::is_timed))) return files;
  for (const auto& [name, sum] :
       {std::pair("call_ns", "sum(v.duration_ns) from calls v join _calls c using (id)"),
        {"run_ns",
         "sum(v.duration_ns) from runs v join _calls c on c.id = v.call_id where v.status = 'ok' and v.kind "
         "<> 'continuous'"},
        {"exposed_ns",
         "sum(v.duration_ns - v.overlap_ns) from transfers v join _calls c on c.id = v.call_id"},
        {"idle_ns", "sum(v.idle_ns) from device_idle v join _calls c on c.id = v.call_id"}}) {
    Query sums(trace, std::string("select c.site, ") + sum + " group by 1", options);
    while (const std::vector<Cell>* row = sums.next()) {
      for (const auto& [file, line] : lines_through(own, integer_in(row->front())))
        add_capped(files[file][line].sums[name], integer_in(row->back()));
    }
  }
  return files;
}

// A stranger's trace can name any file of ours, and the page is made to be passed on.
bool has_source_name(const std::filesystem::path& path) {
  static const std::set<std::string> endings = {".c",   ".cc",  ".cpp", ".cxx", ".c++", ".C",   ".h",  ".hh",
                                                ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc", ".cu", ".py"};
  std::error_code absent;
  return endings.count(std::filesystem::weakly_canonical(path, absent).extension()) > 0;
}

// Adds the file's `text`, and its `state`: current, changed, missing or refused.
void read_source(const std::string& path, const Catalog& own, const Redaction& redaction, SourceJson& file) {
  file["text"] = SourceJson::array();
  file["state"] = "missing";
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return;
  if (!S_ISREG(status.st_mode) || status.st_size > kLargestSourceBytes || !has_source_name(path)) {
    file["state"] = "refused";
    return;
  }
  std::ifstream text(path);
  if (!text) return;
  for (std::string line; std::getline(text, line);) {
    if (!line.empty() && line.back() == '\r') line.pop_back();
    file["text"].push_back(redaction.apply(valid_utf8(line)));
  }
  constexpr Ns kSecondNs = 1'000'000'000;
  const Ns epoch_ns = own.info_number("epoch");
  file["state"] = known(epoch_ns) && status.st_mtim.tv_sec > epoch_ns / kSecondNs ? "changed" : "current";
}

}  // namespace

SourceJson source_json(const TraceReader& trace, const Selection& selection, const Catalog& own) {
  const Redaction redaction(own);
  SourceJson files = SourceJson::array();
  for (const auto& [path, lines] : times_by_line(trace, selection, own)) {
    SourceJson file = {{"path", redaction.apply(own.text(path))}, {"lines", SourceJson::array()}};
    for (const auto& [number_in_file, times] : lines) {
      SourceJson& line = file["lines"].emplace_back(times.sums);
      line.update({{"line", number_in_file},
                   {"call_id", number(times.longest_call)},
                   {"start_ns", times.longest.start_ns},
                   {"end_ns", times.longest.end_ns}});
    }
    read_source(own.text(path), own, redaction, file);
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace xferprof::timeline
