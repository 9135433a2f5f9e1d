#include "viewer_export/page.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/common/embedded_file.h"
#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/text.h"
#include "core/common/version.h"
#include "core/store/redaction.h"
#include "viewer_export/diff.h"
#include "viewer_export/page/flame.h"
#include "viewer_export/page/items.h"
#include "viewer_export/page/loops.h"
#include "viewer_export/page/source.h"
#include "viewer_export/page/timeline_data.h"
#include "viewer_export/report_json.h"
#include "viewer_export/timeline/output_stream.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {

const std::vector<EmbeddedFile>& viewer_files();

namespace {

using timeline::Clock;

// The page keeps one iteration for so many intervals, so that they stay a small part of it.
constexpr int64_t kIntervalsForAnIteration = 25;

std::string_view viewer_file(std::string_view name) {
  for (const EmbeddedFile& file : viewer_files()) {
    if (file.name == name) return file.contents;
  }
  throw std::logic_error("the viewer has no file " + std::string(name));
}

ReportJson report_for_page(const Summary& summary, Voice voice) {
  ReportJson report = summary_json(summary, voice);
  // The path's segments are a lane, and the projection is a timeline of its own.
  if (report["critical_path"].is_object()) report["critical_path"].erase("segments");
  report.erase("projection");
  report.erase("platform");
  report["flame"] = timeline::flame_json(summary);
  report["opening"] = opening_of(summary);
  report["warnings"] = ReportJson::array();
  for (const Diagnostic& each : summary.catalog.diagnostics) {
    if (each.severity != Severity::info && !is_told_first(each)) report["warnings"].push_back(each.message);
  }
  // Redaction emptied these. An export keeps them for those who read it by program; a page has no such
  // reader.
  for (const char* key : {"host", "boot_id", "home_folder"}) report["trace_info"].erase(key);
  return report;
}

// A trace as the page shows it: redacted, selected and summarised.
class ShownTrace {
 public:
  ShownTrace(const TraceReader& trace, const std::string& name, const Selection& selection,
             const Target& target, const PageOptions& options)
      : own_(trace.catalog()),
        options_(options),
        redaction_(own_),
        trace_(redaction_.apply(trace)),
        name_(valid_utf8(redaction_.apply(name))),
        summary_(summarise(trace_, selection, redacted(target, redaction_))) {}

  const std::string& name() const { return name_; }
  const Summary& summary() const { return summary_; }

  // Those that it has times on; the last is the one that says most about hardware.
  std::vector<std::string> clocks() const {
    const bool simulated = has_times(trace_, Clock::simulated);
    std::vector<std::string> clocks;
    if (!simulated || has_times(trace_, Clock::wall)) clocks.emplace_back("wall");
    if (simulated) clocks.emplace_back("simulated");
    if (summary_.projection) clocks.emplace_back("projected");
    return clocks;
  }

  ReportJson timeline_on(const std::string& clock, int64_t most_intervals, timeline::Blobs& blobs) const {
    const bool projected = clock == "projected";
    const Summary& summary = projected ? *summary_.projection : summary_;
    const TraceReader trace = summary.projected_trace.value_or(trace_);
    ReportJson json = timeline::timeline_json(
        trace, summary, clock == "simulated" ? Clock::simulated : Clock::wall, most_intervals, blobs);
    const Catalog& catalog = trace_.catalog();
    json["clock"] = clock;
    json["trace_name"] = name_;
    json["command"] = catalog.processes.empty() ? "" : catalog.text(catalog.processes.front().command);
    json["selected"] = !summary_.selection.whole();
    json["report"] = report_for_page(summary, options_.voice);
    json["iterations"] =
        timeline::iterations_json(trace, summary.selection, most_intervals / kIntervalsForAnIteration, blobs);
    json["source"] = options_.source ? timeline::source_json(trace, summary.selection, own_) : ReportJson();
    return json;
  }

 private:
  const Catalog& own_;
  const PageOptions& options_;
  Redaction redaction_;
  TraceReader trace_;
  std::string name_;
  Summary summary_;
};

void add_comparison(const ShownTrace& a, const ShownTrace& b, int64_t most_intervals, timeline::Blobs& blobs,
                    ReportJson& page) {
  // A projection's time is that of hardware. A simulator's, or an emulator's, goes only with its like.
  const auto axis_of = [](const ShownTrace& shown) -> std::string {
    const std::string clock = shown.clocks().back();
    return clock == "simulated"                            ? "simulated time"
           : clock == "wall" && shown.summary().emulated() ? "an emulator's time"
                                                           : "hardware's time";
  };
  if (axis_of(a) != axis_of(b))
    fail("cannot draw the two on one axis: {} has {}, and {} has {}", printable(a.name()), axis_of(a),
         printable(b.name()), axis_of(b));
  for (const ShownTrace* shown : {&a, &b})
    page["timelines"].push_back(shown->timeline_on(shown->clocks().back(), most_intervals / 2, blobs));
  const DiffOutline outline = outline_diff(a.summary(), b.summary());
  page["comparison"] = {
      {"doubts", outline.doubts}, {"headline", outline.headline}, {"changes", outline.changes}};
}

ReportJson page_data(const TraceReader& trace, const SelectionOptions& selection, const PageOptions& options,
                     timeline::Blobs& blobs) {
  ReportJson page = {{"version", version()},
                     {"in_notebook", options.voice == Voice::python},
                     {"tints", timeline::tint_names()},
                     {"opens_projected", options.target.changes_size_or_board() && !options.compared},
                     {"comparison", nullptr}};
  if (const std::optional<ComparedTrace>& other = options.compared) {
    const Selection first = select_in(trace, options.trace_name, selection);
    const Selection second = select_in(*other->trace, other->name, other->selection);
    add_comparison({trace, options.trace_name, first, options.target, options},
                   {*other->trace, other->name, second, other->target, options}, options.most_intervals,
                   blobs, page);
    return page;
  }
  const ShownTrace shown(trace, options.trace_name, select(trace, selection), options.target, options);
  for (const std::string& clock : shown.clocks())
    page["timelines"].push_back(shown.timeline_on(clock, options.most_intervals, blobs));
  return page;
}

// Without a `<`, no name can end the script element or open a comment in it.
void write_script_json(const ReportJson& json, std::ostream& out) {
  std::string safe;
  for (const char letter : json.dump(-1, ' ', false, ReportJson::error_handler_t::replace)) {
    if (letter == '<') {
      safe += "\\u003c";
    } else {
      safe += letter;
    }
  }
  out << safe;
}

}  // namespace

void write_page(const TraceReader& trace, const SelectionOptions& selection, const PageOptions& options,
                std::ostream& out) {
  timeline::Blobs blobs;
  const ReportJson data = page_data(trace, selection, options, blobs);
  std::string_view rest = viewer_file("page.html");
  const auto copy_up_to = [&](std::string_view marker) {
    const size_t at = rest.find(marker);
    out << rest.substr(0, at);
    rest.remove_prefix(at + marker.size());
  };
  copy_up_to("<!-- style -->");
  out << "<style>\n" << viewer_file("viewer.css") << "</style>";
  copy_up_to("<!-- data and script -->");
  out << R"(<script id="data" type="application/json">)";
  write_script_json(data, out);
  out << "</script>\n";
  const auto write_blobs = [&](size_t first, size_t end) {
    for (size_t index = first; index < end; ++index) {
      out << fmt::format(R"(<script id="blob{}" type="text/plain">)", index) << blobs.all()[index]
          << "</script>\n";
    }
  };
  write_blobs(0, blobs.first());
  out << R"(<script type="module" async>)" << viewer_file("viewer.js") << "</script>\n";
  write_blobs(blobs.first(), blobs.all().size());
  out << rest;
}

std::string page_html(const TraceReader& trace, const SelectionOptions& selection,
                      const PageOptions& options) {
  std::ostringstream out;
  write_page(trace, selection, options, out);
  return out.str();
}

void save_page(const TraceReader& trace, const SelectionOptions& selection, const PageOptions& options,
               const std::string& path, Overwrite overwrite) {
  const auto is_page = [](std::string_view head) {
    return begins_with(head, "<!DOCTYPE html>") && contains_text(head, "<title>xferprof</title>");
  };
  OutputFile output(path, overwrite, {"a page that xferprof wrote", is_page});
  timeline::fill(output, [&](std::ostream& out) { write_page(trace, selection, options, out); });
  output.commit();
}

}  // namespace xferprof
