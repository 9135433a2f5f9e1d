// One CSV file for each public view.
#include <filesystem>

#include "core/analysis/measure/measures.h"
#include "core/analysis/query.h"
#include "core/common/progress.h"
#include "core/store/schema.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/timeline/output_stream.h"

namespace xferprof::timeline {
namespace {

void append_csv_text(std::string& line, const std::string& text) {
  const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string::npos;
  if (quoted) line += '"';
  // A spreadsheet would run these as formulas.
  if (text.find_first_of("=+-@\t\r") == 0) line += '\'';
  for (const char letter : text) line.append(letter == '"' ? 2 : 1, letter);
  if (quoted) line += '"';
}

// The stored view covers the whole trace, so a window's rows are measured and then bound into its shape.
Query window_overlap(const TraceReader& trace, const Selection& selection) {
  const auto ratio_cell = [](std::optional<double> ratio) { return ratio ? Cell(*ratio) : Cell(); };
  std::string sql = "select * from overlap where 0";
  QueryOptions options;
  for (const DeviceMeasures& device : measures_of(trace, selection).devices) {
    const OverlapRow& row = device.overlap;
    sql += " union all values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    options.positional.insert(
        options.positional.end(),
        {int64_t{number(row.device)}, row.span_ns, row.transfer_ns, row.compute_ns, row.overlap_ns,
         row.exposed_ns, row.idle_ns, ratio_cell(row.hidden_fraction), ratio_cell(row.hidden_fraction_min),
         ratio_cell(row.hidden_fraction_max), ratio_cell(row.overlap_efficiency),
         device.reason.empty() ? Cell() : Cell(device.reason)});
  }
  return {trace, sql, options};
}

void write_csv_view(const TraceReader& trace, const Selection& selection, const std::string& view,
                    std::ostream& out) {
  Query query = view == "overlap" && !selection.windows.empty()
                    ? window_overlap(trace, selection)
                    : Query(trace, "select * from " + view, {{}, {}, selection});
  for (const std::string& name : query.columns())
    out << name << (&name == &query.columns().back() ? "\n" : ",");
  Progress progress("Exporting " + view, 0);
  std::string line;
  while (const std::vector<Cell>* row = query.next()) {
    line.clear();
    for (const Cell& cell : *row) {
      if (const auto* integer = std::get_if<int64_t>(&cell)) line += std::to_string(*integer);
      if (const auto* real = std::get_if<double>(&cell)) line += fmt::format("{}", *real);
      if (const auto* text = std::get_if<std::string>(&cell)) append_csv_text(line, *text);
      line += ',';
    }
    line.back() = '\n';
    out << line;
    progress.advance();
  }
}

}  // namespace

void write_csv(const TraceReader& trace, const Selection& selection, const std::string& folder,
               Overwrite overwrite) {
  namespace fs = std::filesystem;
  const std::vector<PublicView> views = public_views();
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    fail("cannot write {}: csv needs a folder, and this is a file", folder);
  }
  const bool made = fs::create_directory(folder, error);
  if (error) fail("cannot write {}: {}", folder, error.message());
  try {
    std::vector<OutputFile> files;
    files.reserve(views.size());
    for (const PublicView& view : views)
      files.emplace_back(fs::path(folder) / (view.name + ".csv"), overwrite);
    for (size_t index = 0; index < views.size(); ++index) {
      fill(files[index],
           [&](std::ostream& out) { write_csv_view(trace, selection, views[index].name, out); });
    }
    for (OutputFile& file : files) file.commit();
  } catch (...) {
    if (made) fs::remove(folder, error);
    throw;
  }
}

}  // namespace xferprof::timeline
