// Names what changed from one trace to another, and by how much.
#pragma once

#include "viewer_export/report.h"
#include "viewer_export/report_page.h"

namespace xferprof {

// What a diff opens with.
struct DiffOutline {
  std::vector<std::string> doubts;
  std::string headline;
  std::vector<Page::Row> changes;  // the first is the header
};
DiffOutline outline_diff(const Summary& a, const Summary& b);

// Devices are paired in order. Of an hw_emu trace, the projection is compared.
std::string diff(const Summary& a, const Summary& b, ReportFormat format = ReportFormat::text);

}  // namespace xferprof
