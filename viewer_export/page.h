// The viewer: one HTML file that needs no network. In an iframe it needs only sandbox="allow-scripts".
#pragma once

#include <iosfwd>
#include <string>

#include "core/analysis/model/projection.h"
#include "core/analysis/select.h"
#include "core/common/output_file.h"
#include "core/store/reader.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

// A second trace, to be drawn on the first one's axis.
struct ComparedTrace {
  const TraceReader* trace = nullptr;
  std::string name;
  SelectionOptions selection;
  Target target;
};

struct PageOptions {
  std::string trace_name = "trace.db";  // in the title, and in the commands that the page suggests
  // With more transfers, runs, calls, regions and idle gaps than this, the later ones are drawn in blocks.
  int64_t most_intervals = 5'000'000;
  Target target;
  Voice voice{};
  bool source = false;  // whether to read the host's source files into the page
  std::optional<ComparedTrace> compared;
};

// The page is of the redacted trace (core/store/redaction.h). All throw Error.
void write_page(const TraceReader& trace, const SelectionOptions& selection, const PageOptions& options,
                std::ostream& out);
std::string page_html(const TraceReader& trace, const SelectionOptions& selection = {},
                      const PageOptions& options = {});
void save_page(const TraceReader& trace, const SelectionOptions& selection, const PageOptions& options,
               const std::string& path, Overwrite overwrite);

}  // namespace xferprof
