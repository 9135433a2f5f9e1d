#include "viewer_export/page.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/common/strings.h"
#include "core/common/text.h"
#include "core/common/version.h"
#include "core/store/redaction.h"
#include "viewer_export/page/assets.h"
#include "viewer_export/page/items.h"
#include "viewer_export/page/timeline_data.h"
#include "viewer_export/report_json.h"
#include "viewer_export/timeline/output_stream.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

using timeline::Clock;

ReportJson report_for_page(const Summary& summary, Voice voice) {
  ReportJson report = summary_json(summary, voice);
  // The path's segments are a lane, and the projection is a timeline of its own.
  if (report["critical_path"].is_object()) report["critical_path"].erase("segments");
  report.erase("projection");
  report.erase("platform");
  report["opening"] = opening_of(summary);
  report["assumptions"] = say_each(projection_assumptions(summary.catalog));
  report["warnings"] = ReportJson::array();
  for (const Diagnostic& each : summary.catalog.diagnostics) {
    if (each.severity != Severity::info && !is_told_first(each)) report["warnings"].push_back(each.message);
  }
  // Redaction emptied these. An export keeps them for those who read it by program; a page has no such
  // reader.
  for (const char* key : {"host", "boot_id", "home_folder"}) report["trace_info"].erase(key);
  return report;
}

ReportJson page_data(const TraceReader& trace, const Selection& selection, const PageOptions& options,
                     timeline::Blobs& blobs) {
  ReportJson timelines = ReportJson::array();
  const auto add = [&](const char* name, const TraceReader& source, const Selection& selection, Clock clock,
                       const Summary& summary, const CriticalPath& path) {
    ReportJson json = timeline::timeline_json(source, selection, clock, path, options.most_intervals, blobs);
    json["clock"] = name;
    json["report"] = report_for_page(summary, options.voice);
    timelines.push_back(std::move(json));
  };
  const Summary summary = summarise(trace, selection, options.link);
  const bool simulated = has_times(trace, Clock::simulated);
  if (!simulated || has_times(trace, Clock::wall)) {
    add("wall", trace, selection, Clock::wall, summary, summary.critical_path);
  }
  if (simulated) add("simulated", trace, selection, Clock::simulated, summary, {});
  if (summary.projection) {
    const Summary& projected = *summary.projection;
    add("projected", project(trace, options.link, selection), {}, Clock::wall, projected,
        projected.critical_path);
  }
  return {{"version", version()},
          {"trace_name", valid_utf8(options.trace_name)},
          {"command", trace.catalog().processes.empty()
                          ? ""
                          : trace.catalog().text(trace.catalog().processes.front().command)},
          {"in_notebook", options.voice == Voice::python},
          {"selected", !selection.whole()},
          {"tints", timeline::tint_names()},
          {"timelines", std::move(timelines)}};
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
  const Redaction redaction(trace.catalog());
  PageOptions shown = options;
  shown.trace_name = redaction.apply(options.trace_name);
  shown.link.source = redaction.apply(options.link.source);
  const ReportJson data = page_data(redaction.apply(trace), select(trace, selection), shown, blobs);
  std::string_view rest = timeline::viewer_file("page.html");
  const auto copy_up_to = [&](std::string_view marker) {
    const size_t at = rest.find(marker);
    out << rest.substr(0, at);
    rest.remove_prefix(at + marker.size());
  };
  copy_up_to("<!-- style -->");
  out << "<style>\n" << timeline::viewer_file("viewer.css") << "</style>";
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
  out << R"(<script type="module" async>)" << timeline::viewer_script() << "</script>\n";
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
