#include "viewer_export/export.h"

#include "core/store/redaction.h"
#include "viewer_export/exports/merged_vcd.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/timeline/output_stream.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

struct FileFormat {
  std::string_view name;
  void (*write)(const TraceReader&, const Trust&, const Selection&, timeline::Clock, std::ostream&);
  bool (*recognises)(std::string_view head);
};

const FileFormat& file_format(const std::string& name) {
  static const FileFormat formats[] = {{"perfetto", timeline::write_perfetto, timeline::is_our_perfetto},
                                       {"chrome", timeline::write_chrome, timeline::is_our_chrome},
                                       {"vcd", timeline::write_vcd, timeline::is_our_vcd}};
  for (const FileFormat& format : formats) {
    if (format.name == name) return format;
  }
  fail("unknown format '{}': use perfetto, chrome, vcd or csv", name);
}

timeline::Clock export_clock(const TraceReader& trace, const ExportOptions& options) {
  using timeline::Clock;
  if (options.time == "projected") return Clock::wall;
  const bool simulated = has_times(trace, Clock::simulated);
  const bool simulated_only = simulated && !has_times(trace, Clock::wall);
  if (options.time == "auto") {
    return simulated_only || (simulated && options.format == "vcd") ? Clock::simulated : Clock::wall;
  }
  if (options.time == "simulated") {
    if (!simulated) fail("the trace has no simulated times: only hardware emulation gives them");
    return Clock::simulated;
  }
  if (options.time != "wall") fail("unknown time '{}': use wall, simulated or projected", options.time);
  if (simulated_only) fail("the trace has simulated times only: leave out --time wall");
  return Clock::wall;
}

void export_selected(const TraceReader& trace, const Selection& selection, const ExportOptions& options,
                     const std::string& path, Overwrite overwrite) {
  const timeline::Clock clock = export_clock(trace, options);
  if (options.format == "csv") {
    timeline::write_csv(with_doubts(trace), selection, path, overwrite);
    return;
  }
  const FileFormat& format = file_format(options.format);
  OutputFile output(path, overwrite,
                    {fmt::format("a {} export of xferprof", format.name), format.recognises});
  timeline::fill(output, [&](std::ostream& out) {
    format.write(trace, trust_with_disturbance(trace), selection, clock, out);
  });
  output.commit();
}

}  // namespace

std::vector<std::string> export_trace(const TraceReader& trace, const SelectionOptions& selection,
                                      const ExportOptions& options, const std::string& path,
                                      Overwrite overwrite) {
  const Selection selected = select(trace, selection);
  if (!options.waveform.empty()) {
    if (options.format != "vcd") fail("a waveform goes with the format vcd, not {}", options.format);
    if (options.time != "auto" && options.time != "simulated")
      fail("a waveform is in simulated time, not in {} time", options.time);
    refuse_inputs(path, {options.waveform});
    return timeline::write_merged_vcd(redacted(trace), selected, options.waveform, path, overwrite);
  }
  if (options.time == "projected") {
    const std::variant<Projection, Remark> projection = project(trace, options.target, selected);
    if (const Remark* obstacle = std::get_if<Remark>(&projection))
      fail("cannot project the trace: {}", say(*obstacle));
    export_selected(redacted(std::get<Projection>(projection).trace), {}, options, path, overwrite);
  } else {
    export_selected(redacted(trace), selected, options, path, overwrite);
  }
  return {};
}

}  // namespace xferprof
