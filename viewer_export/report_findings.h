// The report's findings and its plan.
#pragma once

#include "viewer_export/report_page.h"
#include "viewer_export/wording/finding_words.h"

namespace xferprof {

// How many findings are given in full, and how many of those with their code.
struct Detail {
  size_t explained = SIZE_MAX;
  size_t with_code = SIZE_MAX;
};

void write_findings(Page& page, const Summary& summary, Voice voice, Detail detail);

}  // namespace xferprof
