#include "viewer_export/wording/trust_words.h"

#include <nlohmann/json.hpp>

#include "core/common/error.h"
#include "viewer_export/report_json.h"
#include "viewer_export/report_page.h"

namespace xferprof {
namespace {

constexpr size_t kMostTroublesShown = 2;

void add_figures(const Remark& remark, ReportJson& json) {
  for (const NamedValue& figure : remark.figures) {
    if (const auto* number = std::get_if<int64_t>(&figure.value)) json[figure.name] = or_null(*number);
    if (const auto* real = std::get_if<double>(&figure.value)) json[figure.name] = *real;
    if (const auto* text = std::get_if<std::string>(&figure.value)) json[figure.name] = or_null(*text);
    if (const auto* place = std::get_if<Place>(&figure.value)) json[figure.name] = place_json(*place);
    if (const auto* parts = std::get_if<Remarks>(&figure.value)) {
      for (const Remark& part : *parts) add_figures(part, json);
    }
  }
}

}  // namespace

std::vector<std::string> doubt_sentences(const Trust& trust) {
  std::vector<std::string> sentences;
  sentences.reserve(trust.doubts.size());
  for (const Doubt& doubt : trust.doubts) sentences.push_back(say(doubt.remark));
  return sentences;
}

std::vector<std::string> opening_of(const Summary& summary) {
  Remarks remarks;
  for (const Doubt& doubt : summary.trust.doubts) {
    const bool in_verdict = doubt.kind == DoubtKind::emulated ||
                            doubt.remark.code == summary.verdict.headline.code ||
                            (doubt.kind == DoubtKind::projected && summary.projection);
    if (!in_verdict) remarks.push_back(doubt.remark);
  }
  Remarks troubles = summary.troubles.unfinished;
  troubles.insert(troubles.end(), summary.troubles.failed.begin(), summary.troubles.failed.end());
  const auto shown = static_cast<ptrdiff_t>(std::min(kMostTroublesShown, troubles.size()));
  remarks.insert(remarks.end(), troubles.begin(), troubles.begin() + shown);
  const int64_t others = summary.troubles.others + static_cast<int64_t>(troubles.size()) - shown;
  if (others > 0) remarks.push_back({"trouble.others", {{"count", others}}});
  std::vector<std::string> sentences = say_each(remarks);
  for (std::string& sentence : sentences) sentence = capitalised(sentence);
  return sentences;
}

const Summary& as_asked(const Summary& summary) {
  if (summary.target_options.empty()) return summary;
  if (summary.no_projection) fail("cannot project the trace: {}", say(*summary.no_projection));
  return summary.projection ? *summary.projection : summary;
}

bool is_told_first(const Diagnostic& diagnostic) {
  return is_told_as_doubt(diagnostic) || diagnostic.kind == "failed" || diagnostic.kind == "unfinished";
}

ReportJson trust_json(const Trust& trust) {
  ReportJson doubts = ReportJson::array();
  for (const Doubt& doubt : trust.doubts) {
    ReportJson json = {{"kind", name_of(doubt.kind)}, {"message", say(doubt.remark)}};
    add_figures(doubt.remark, json);
    doubts.push_back(std::move(json));
  }
  return {{"whole", trust.whole()}, {"doubts", std::move(doubts)}};
}

std::string trust_document(const Trust& trust) { return trust_json(trust).dump(); }

TraceReader with_doubts(const TraceReader& trace) {
  Catalog catalog = trace.catalog();
  const Trust trust = trust_with_disturbance(trace);
  if (!trust.whole()) catalog.info["doubts"] = joined(doubt_sentences(trust), " ");
  return {trace.database(), std::move(catalog)};
}

}  // namespace xferprof
