#include "viewer_export/prediction.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/analysis/statistics.h"
#include "core/common/units.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"
#include "viewer_export/wording/finding_words.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof {
namespace {

constexpr double kWidestRangeOfOneFigure = 0.25;

bool is_projected(const Prediction& prediction) {
  return prediction.trust.find(DoubtKind::projected) != nullptr;
}

}  // namespace

std::string prediction_text(const Prediction& prediction, Voice voice) {
  Page page;
  for (const std::string& doubt : doubt_sentences(prediction.trust)) page.paragraph(doubt);
  const std::string change =
      prediction.options.empty() ? "no change" : spell_options(prediction.options, voice);
  if (prediction.declined) {
    page.paragraph(fmt::format("No prediction for {}: {}.", change, say(*prediction.declined, voice)));
    return page.text();
  }
  if (!prediction.conditions.empty())
    page.paragraph(condition_sentence(prediction.conditions) + " No trace can show that. If so:");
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
        fmt::format("With {}: {} to {} in place of {}. The trace does not show all the costs that this "
                    "depends on{}.",
                    change, duration_text(prediction.predicted_min_ns),
                    duration_text(prediction.predicted_max_ns), duration_text(prediction.replayed_ns),
                    prediction.calibrated ? "" : "; `xferprof calibrate` measures most of them"));
  }
  page.gap();
  page.item(is_projected(prediction) ? "Projected" : "Measured",
            duration_text(prediction.measured_ns) + ", from the first start to the last end");
  const bool slowed = is_noticeable(prediction.disturbance, prediction.measured_ns);
  page.item("Replayed",
            fmt::format("{} with no change{}: a replay error of {}", duration_text(prediction.replayed_ns),
                        slowed ? fmt::format(", and without the {} that recording added",
                                             duration_text(prediction.disturbance.added_ns))
                               : "",
                        format_percent(prediction.replay_error())));
  page.item("Predicted",
            fmt::format("{} ({} to {}), with a critical path of {}", duration_text(prediction.predicted_ns),
                        duration_text(prediction.predicted_min_ns),
                        duration_text(prediction.predicted_max_ns), path_text(prediction.path_ns)));
  if (!prediction.assumptions.empty()) page.heading("Assumptions");
  for (const std::string& assumption : say_each(prediction.assumptions, voice)) page.bullet(assumption);
  return page.text();
}

std::string prediction_json(const Prediction& prediction, Voice voice) {
  const bool made = prediction.made();
  return json_document({{"trust", trust_json(prediction.trust)},
                        {"options", as_flags(prediction.options)},
                        {"requires", or_null(condition_sentence(prediction.conditions))},
                        {"declined", or_null(prediction.declined ? say(*prediction.declined, voice) : "")},
                        {"projected", is_projected(prediction)},
                        {"measured_ns", or_null(prediction.measured_ns)},
                        {"disturbance", disturbance_json(prediction.disturbance)},
                        {"replayed_ns", or_null(prediction.replayed_ns)},
                        {"predicted_ns", or_null(prediction.predicted_ns)},
                        {"predicted_min_ns", or_null(prediction.predicted_min_ns)},
                        {"predicted_max_ns", or_null(prediction.predicted_max_ns)},
                        {"saving_ns", or_null(made ? prediction.saving_ns() : kUnknown)},
                        {"replay_error", made ? ReportJson(prediction.replay_error()) : ReportJson()},
                        {"critical_path_ns", made ? path_totals_json(prediction.path_ns) : ReportJson()},
                        {"assumptions", say_each(prediction.assumptions, voice)}});
}

}  // namespace xferprof
