#include "viewer_export/prediction.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"

namespace xferprof {
namespace {

constexpr double kWidestRangeOfOneFigure = 0.2;

}  // namespace

std::string prediction_text(const Prediction& prediction) {
  Page page;
  const std::string change = prediction.options.empty() ? "no change" : prediction.options;
  if (!prediction.made()) {
    page.paragraph(fmt::format("No prediction for {}: {}.", change, prediction.declined));
    return page.text();
  }
  const double gain = ratio(prediction.saving_ns(), prediction.replayed_ns);
  const std::string effect = std::abs(gain) < 0.01 ? "no gain"
                             : gain < 0            ? fmt::format("{} slower", format_percent(-gain))
                                        : fmt::format("{} less, {:.2f} times as fast", format_percent(gain),
                                                      ratio(prediction.replayed_ns, prediction.predicted_ns));
  if (ratio(prediction.predicted_max_ns - prediction.predicted_min_ns, prediction.predicted_ns) <=
      kWidestRangeOfOneFigure) {
    page.paragraph(fmt::format("With {}: {} in place of {} ({}).", change,
                               duration_text(prediction.predicted_ns), duration_text(prediction.replayed_ns),
                               effect));
  } else {
    page.paragraph(
        fmt::format("With {}: {} to {} in place of {}. The trace does not show how much of each operation is "
                    "a fixed cost.",
                    change, duration_text(prediction.predicted_min_ns),
                    duration_text(prediction.predicted_max_ns), duration_text(prediction.replayed_ns)));
  }
  page.gap();
  page.item(prediction.projected ? "Projected" : "Measured",
            duration_text(prediction.measured_ns) + ", from the first start to the last end");
  page.item("Replayed",
            fmt::format("{} with no change: a replay error of {}", duration_text(prediction.replayed_ns),
                        format_percent(prediction.replay_error())));
  page.item("Predicted", fmt::format("{}, with a critical path of {}", duration_text(prediction.predicted_ns),
                                     path_text(prediction.path_ns)));
  page.heading("Assumptions");
  for (const std::string& assumption : prediction.assumptions) page.bullet(assumption);
  return page.text();
}

std::string prediction_json(const Prediction& prediction) {
  const bool made = prediction.made();
  return json_document({{"options", prediction.options},
                        {"declined", or_null(prediction.declined)},
                        {"projected", prediction.projected},
                        {"measured_ns", or_null(prediction.measured_ns)},
                        {"replayed_ns", or_null(prediction.replayed_ns)},
                        {"predicted_ns", or_null(prediction.predicted_ns)},
                        {"predicted_min_ns", or_null(prediction.predicted_min_ns)},
                        {"predicted_max_ns", or_null(prediction.predicted_max_ns)},
                        {"saving_ns", or_null(made ? prediction.saving_ns() : kUnknown)},
                        {"replay_error", made ? ReportJson(prediction.replay_error()) : ReportJson()},
                        {"critical_path_ns", made ? path_totals_json(prediction.path_ns) : ReportJson()},
                        {"assumptions", prediction.assumptions}});
}

}  // namespace xferprof
