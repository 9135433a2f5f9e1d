#include "viewer_export/buffer.h"

#include <fmt/core.h>

#include <deque>
#include <nlohmann/json.hpp>
#include <ostream>

#include "core/analysis/buffer_life.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"

namespace xferprof {
namespace {

constexpr size_t kEventsAtEachEnd = 15;
constexpr size_t kMostIdsListed = 10;

Ns duration_of(const BufferEvent& event) {
  return known(event.start_ns) && known(event.end_ns) ? event.end_ns - event.start_ns : kUnknown;
}

Place place_of_event(const Catalog& catalog, const BufferEvent& event) {
  return event.call ? place_of(catalog, *event.call) : Place{};
}

void write_life_json(const TraceReader& trace, const BufferLife& life, const Selection& selection,
                     std::ostream& out) {
  const Catalog& catalog = trace.catalog();
  const Buffer& buffer = life.buffer;
  const auto id = [](auto each) { return or_null(number(each) == 0 ? kUnknown : int64_t{number(each)}); };
  const std::string document = json_document(
      {{"id", id(buffer.id)},
       {"name", or_null(catalog.text(buffer.name))},
       {"device_id", id(buffer.device)},
       {"bytes", or_null(buffer.bytes)},
       {"bank", or_null(catalog.text(buffer.bank))},
       {"memory_kind",
        or_null(std::string(buffer.memory_kind == MemoryKind::unknown ? "" : name_of(buffer.memory_kind)))},
       {"parent_id", id(buffer.parent)},
       {"alloc_ns", or_null(buffer.alloc_ns)},
       {"free_ns", or_null(buffer.free_ns)},
       {"place", place_json(life.allocated_at)},
       {"region", or_null(life.region)},
       {"events", ReportJson::array()}});
  // The events go into that last array as they come, one to a line.
  const size_t array_end = document.rfind(']');
  out << document.substr(0, array_end);
  const char* separator = "\n  ";
  for_each_buffer_event(trace, life, selection, [&](const BufferEvent& event) {
    out << std::exchange(separator, ",\n  ")
        << ReportJson{{"id", id(event.id)},
                      {"what", event.what},
                      {"detail", or_null(event.detail)},
                      {"buffer_id", id(event.buffer)},
                      {"status", name_of(event.status)},
                      {"start_ns", or_null(event.start_ns)},
                      {"end_ns", or_null(event.end_ns)},
                      {"offset_bytes", or_null(event.offset_bytes)},
                      {"bytes", or_null(event.bytes)},
                      {"place", place_json(place_of_event(catalog, event))}}
               .dump();
  });
  out << "\n " << document.substr(array_end);
}

std::string ids_text(const std::vector<BufferId>& ids) {
  std::vector<std::string> numbers;
  for (size_t at = 0; at < std::min(ids.size(), kMostIdsListed); ++at)
    numbers.push_back(std::to_string(number(ids[at])));
  return joined(numbers, ", ") +
         (ids.size() > kMostIdsListed ? fmt::format(" and {} more", ids.size() - kMostIdsListed) : "");
}

// The events at each end of a life, and the totals of all.
struct EventDigest {
  struct Use {
    int64_t count = 0;
    int64_t bytes = 0;
    EventId last{};  // a run may be given the buffer twice
  };

  void add(const BufferEvent& event) {
    (first.size() < kEventsAtEachEnd ? first : last).push_back(event);
    // A line that says "1 more" would save nothing.
    for (; last.size() > kEventsAtEachEnd + (left_out == 0 ? 1 : 0); ++left_out) last.pop_front();
    Use& use = uses[event.what];
    if (event.status != Status::ok || event.id == use.last) return;
    use.last = event.id;
    ++use.count;
    if (event.what != "run") add_capped(use.bytes, event.bytes);
  }

  std::deque<BufferEvent> first;
  int64_t left_out = 0;
  std::deque<BufferEvent> last;
  std::map<std::string, Use> uses;  // by BufferEvent::what
};

std::string uses_text(const EventDigest& digest) {
  std::vector<std::string> parts;
  for (const auto& [what, noun] :
       {std::pair("h2d", "upload"), {"d2d", "device copy"}, {"run", "run"}, {"d2h", "download"}}) {
    const auto use = digest.uses.find(what);
    if (use == digest.uses.end()) continue;
    const int64_t count = use->second.count;
    const int64_t bytes = use->second.bytes;
    const std::string counted = std::string(what) == "d2d" && count > 1
                                    ? format_count(count) + " device copies"
                                    : format_count(count, noun);
    if (count > 0) parts.push_back(counted + (bytes > 0 ? " (" + bytes_text(bytes) + ")" : ""));
  }
  return parts.empty() ? "by no finished transfer or run" : "by " + joined(parts, ", ");
}

void write_buffer_head(Page& page, const Catalog& catalog, const BufferLife& life,
                       const EventDigest& digest) {
  const Buffer& buffer = life.buffer;
  const std::string& name = catalog.text(buffer.name);
  page.paragraph(fmt::format(
      "Buffer {}{}: {}", number(buffer.id), name.empty() ? "" : " '" + name + "'",
      joined(
          {bytes_text(buffer.bytes), catalog.text(buffer.bank),
           buffer.memory_kind == MemoryKind::unknown ? ""
                                                     : fmt::format("{} memory", name_of(buffer.memory_kind)),
           buffer.unaligned ? "unaligned" : "",
           buffer.device == DeviceId::none ? "" : fmt::format("on device {}", number(buffer.device))},
          ", ")));
  if (buffer.parent != BufferId::none)
    page.item("Part of", fmt::format("buffer {}, from byte {}", number(buffer.parent),
                                     format_count(std::max<int64_t>(0, buffer.parent_offset_bytes))));
  const std::string place = life.allocated_at.text();
  page.item("Allocated",
            !known(buffer.alloc_ns)
                ? "before the recording"
                : joined({"at " + duration_text(buffer.alloc_ns), place.empty() ? "" : "by " + place,
                          life.region.empty() ? "" : "in region " + life.region},
                         ", "));
  page.item("Used", uses_text(digest));
  page.item("Released",
            known(buffer.free_ns) ? "at " + duration_text(buffer.free_ns) : "not by the end of the trace");
  if (!life.parts.empty())
    page.item("Parts", "buffers " + ids_text(life.parts) + ", whose events are included");
  if (!life.namesakes.empty()) page.item("Also", "the same name had buffers " + ids_text(life.namesakes));
}

}  // namespace

void write_buffer_report(const TraceReader& trace, const std::string& name_or_id, const Selection& selection,
                         ReportFormat format, std::ostream& out) {
  const BufferLife life = buffer_life(trace, name_or_id, selection);
  if (format == ReportFormat::json) return write_life_json(trace, life, selection, out);
  EventDigest digest;
  for_each_buffer_event(trace, life, selection, [&](const BufferEvent& event) { digest.add(event); });
  Page page(format == ReportFormat::markdown);
  write_buffer_head(page, trace.catalog(), life, digest);
  page.gap();
  std::vector<Page::Row> rows = {{"at ms", "took", "what", "bytes", "offset", "", "where"}};
  const auto add_row = [&](const BufferEvent& event) {
    rows.push_back(
        {known(event.start_ns) ? fmt::format("{:.3f}", static_cast<double>(event.start_ns) / 1e6) : "-",
         event.status == Status::ok ? duration_text(duration_of(event)) : std::string(name_of(event.status)),
         event.what, known(event.bytes) ? bytes_text(event.bytes) : "",
         event.offset_bytes > 0 ? format_count(event.offset_bytes) : "",
         joined({event.detail,
                 event.buffer == life.buffer.id ? "" : fmt::format("in buffer {}", number(event.buffer))},
                ", "),
         place_of_event(trace.catalog(), event).where()});
  };
  for (const BufferEvent& event : digest.first) add_row(event);
  if (digest.left_out > 0) {
    rows.push_back({"", "", "...", "", "", format_count(digest.left_out) + " more",
                    "see --from, --to or --format json"});
  }
  for (const BufferEvent& event : digest.last) add_row(event);
  page.table(rows, "rrlrrll");
  out << page.text();
}

}  // namespace xferprof
