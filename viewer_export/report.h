// The report: a summary as one screen of text, as Markdown, or whole as JSON.
#pragma once

#include <string>

#include "core/analysis/advice/summary.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

enum class ReportFormat { text, json, markdown };

// Throws Error unless `name` is text, json or markdown.
ReportFormat parse_report_format(const std::string& name);

std::string report(const Summary& summary, ReportFormat format = ReportFormat::text,
                   Voice voice = Voice::shell);

}  // namespace xferprof
