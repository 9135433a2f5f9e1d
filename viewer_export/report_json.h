// The report as JSON, and the conventions that the other JSON outputs of the analysis share.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/analysis/advice/summary.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

using ReportJson = nlohmann::ordered_json;

ReportJson summary_json(const Summary& summary, Voice voice = Voice::shell);

// What is unknown or empty is null.
ReportJson or_null(int64_t value);
ReportJson or_null(const std::string& text);
ReportJson or_null(const std::optional<double>& value);
ReportJson place_json(const Place& place);
ReportJson disturbance_json(const Disturbance& disturbance);
ReportJson path_totals_json(const std::array<Ns, kPathKinds>& total_ns);
// Indented, with a final newline.
std::string json_document(const ReportJson& json);

}  // namespace xferprof
