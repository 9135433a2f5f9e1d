// One CSV file for each public view.
#include <sqlite3.h>

#include <filesystem>

#include "core/common/progress.h"
#include "core/common/text.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/timeline/output_stream.h"

namespace xferprof::timeline {
namespace {

void append_csv_text(std::string& line, std::string_view raw) {
  const std::string text = valid_utf8(raw);
  const bool quoted = text.find_first_of(",;\"\r\n\t") != std::string::npos;
  if (quoted) line += '"';
  // A spreadsheet would run these as formulas.
  if (text.find_first_of("=+-@\t\r") == 0) line += '\'';
  for (const char letter : text) line.append(letter == '"' ? 2 : 1, letter);
  if (quoted) line += '"';
}

class CsvView {
 public:
  CsvView(const TraceReader& trace, const Selection& selection, const std::string& view)
      : selection_(selection), view_(view), rows_(trace.database(), query(trace, selection, view)) {
    for (int column = 0; column < sqlite3_column_count(rows_.handle()); ++column) {
      names_.emplace_back(sqlite3_column_name(rows_.handle(), column));
      if (names_.back() == "start_ns") start_column_ = column;
      if (names_.back() == "end_ns") end_column_ = column;
    }
  }

  void write(std::ostream& out) {
    for (const std::string& name : names_) out << name << (&name == &names_.back() ? "\n" : ",");
    Progress progress("Exporting " + view_, 0);
    const bool clip = !selection_.windows.empty() && start_column_ >= 0 && end_column_ >= 0;
    for (; rows_.step(); progress.advance()) {
      if (!clip || rows_.is_null(start_column_)) {
        write_row(out, {kUnknown, kUnknown});
        continue;
      }
      const Interval time = {rows_.integer(start_column_), rows_.integer(end_column_)};
      if (!selection_.touches(time.start_ns, time.end_ns)) continue;
      if (!known(time.end_ns) || time.length_ns() == 0) {
        write_row(out, {std::max(time.start_ns, selection_.hull().start_ns), kUnknown});
        continue;
      }
      for (const Interval piece : selection_.clip(time)) write_row(out, piece);
    }
  }

 private:
  static std::string query(const TraceReader& trace, const Selection& selection, const std::string& view);

  // A known time stands in for the row's own.
  void write_row(std::ostream& out, Interval time) {
    line_.clear();
    for (int column = 0; column < static_cast<int>(names_.size()); ++column) {
      if (column > 0) line_ += ',';
      const Ns cut_ns = column == start_column_ ? time.start_ns
                        : column == end_column_ ? time.end_ns
                                                : kUnknown;
      const int type = sqlite3_column_type(rows_.handle(), column);
      if (known(cut_ns) || type == SQLITE_INTEGER) {
        line_ += std::to_string(known(cut_ns) ? cut_ns : rows_.integer(column));
      } else if (type == SQLITE_FLOAT) {
        line_ += fmt::format("{}", rows_.real(column));
      } else if (type != SQLITE_NULL) {
        append_csv_text(line_, rows_.text(column));
      }
    }
    line_ += '\n';
    out << line_;
  }

  const Selection& selection_;
  std::string view_;
  Statement rows_;
  std::vector<std::string> names_;
  int start_column_ = -1;
  int end_column_ = -1;
  std::string line_;
};

std::string CsvView::query(const TraceReader&, const Selection&, const std::string& view) {
  return fmt::format("select * from \"{}\"", view);
}

}  // namespace

void write_csv(const TraceReader& trace, const Selection& selection, const std::string& folder,
               Overwrite overwrite) {
  namespace fs = std::filesystem;
  std::vector<std::string> views;
  // Only plain names: they become file names, and a trace may have come from anywhere.
  for (Statement row(trace.database(),
                     "select name from sqlite_master where type = 'view' and name glob '[a-z]*' "
                     "and name not glob '*[^a-z0-9_]*' order by name");
       row.step();) {
    views.emplace_back(row.text(0));
  }
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    fail("cannot write {}: csv needs a folder, and this is a file", folder);
  }
  const bool made = fs::create_directory(folder, error);
  if (error) fail("cannot write {}: {}", folder, error.message());
  try {
    std::vector<OutputFile> files;
    files.reserve(views.size());
    for (const std::string& view : views) files.emplace_back(fs::path(folder) / (view + ".csv"), overwrite);
    for (size_t index = 0; index < views.size(); ++index) {
      fill(files[index], [&](std::ostream& out) { CsvView(trace, selection, views[index]).write(out); });
    }
    for (OutputFile& file : files) file.commit();
  } catch (...) {
    if (made) fs::remove(folder, error);
    throw;
  }
}

}  // namespace xferprof::timeline
