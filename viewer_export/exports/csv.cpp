// One CSV file for each public view.
#include "core/common/output_folder.h"
#include "core/common/progress.h"
#include "core/common/strings.h"
#include "core/store/schema.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/table.h"
#include "viewer_export/timeline/output_stream.h"

namespace xferprof::timeline {
namespace {

// Views only gain columns, so an earlier release's header is the start of today's.
FileKind csv_kind(const TraceReader& trace, const std::string& view) {
  const Query query(trace, "select * from " + view);
  std::string header;
  for (const std::string& column : query.columns()) header += column + ",";
  const auto recognises = [header](std::string_view head) {
    return begins_with(header, std::string(head.substr(0, head.find('\n'))) + ",");
  };
  return {"an export of the view " + view, recognises};
}

void write_csv_view(const TraceReader& trace, const Selection& selection, const std::string& view,
                    std::ostream& out) {
  Query query(trace, "select * from " + view, {{}, {}, selection});
  Progress progress("Exporting " + view, 0);
  const RowSource next = [&] {
    progress.advance();
    return query.next();
  };
  print_rows(query.columns(), next, TableFormat::csv, out);
}

}  // namespace

void write_csv(const TraceReader& trace, const Selection& selection, const std::string& path,
               Overwrite overwrite) {
  OutputFolder folder(path, overwrite);
  std::map<std::string, const OutputFile*> files;
  for (const PublicView& view : public_views())
    files[view.name] = &folder.add(view.name + ".csv", csv_kind(trace, view.name));
  for (const auto& file : files)
    fill(*file.second, [&](std::ostream& out) { write_csv_view(trace, selection, file.first, out); });
  folder.commit();
}

}  // namespace xferprof::timeline
