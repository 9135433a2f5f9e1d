#include "viewer_export/wording/wording.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/analysis/changes/change.h"
#include "core/common/units.h"

namespace xferprof {

#define XFERPROF_EACH(name) Phrases name##_phrases();
#include "phrases.list"
#undef XFERPROF_EACH

namespace {

const std::map<std::string_view, std::string_view>& all_phrases() {
  static const auto all = [] {
    std::map<std::string_view, std::string_view> phrases;
#define XFERPROF_EACH(name) \
  for (const auto& phrase : name##_phrases()) phrases.insert(phrase);
#include "phrases.list"
#undef XFERPROF_EACH
    return phrases;
  }();
  return all;
}

bool has_unit(std::string_view name, std::string_view unit) {
  return name.size() >= unit.size() && name.substr(name.size() - unit.size()) == unit;
}

std::string ordinal(int64_t number) {
  const int64_t last = number % 100 / 10 == 1 ? 0 : number % 10;
  return format_count(number) + (last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th");
}

class Speaker {
 public:
  Speaker(const Remark& remark, Voice voice, Api api) : remark_(remark), voice_(voice), api_(api) {}

  // Up to the end, or to a closing bracket. Clears `complete` if a figure outside inner brackets is missing.
  std::string fill(std::string_view& text, bool& complete) const {
    std::string filled;
    while (!text.empty()) {
      const char letter = text.front();
      text.remove_prefix(1);
      if (letter == ']') break;
      if (letter == '[') {
        bool whole = true;
        const std::string part = fill(text, whole);
        if (whole) filled += part;
      } else if (letter == '{') {
        const std::string_view field = text.substr(0, text.find('}'));
        const size_t colon = std::min(field.find(':'), field.size());
        const std::string value =
            figure(field.substr(0, colon), field.substr(std::min(colon + 1, field.size())));
        complete = complete && !value.empty();
        filled += value;
        text.remove_prefix(field.size() + 1);
      } else {
        filled += letter;
      }
    }
    return filled;
  }

 private:
  std::string figure(std::string_view name, std::string_view form) const {
    const auto found = std::find_if(remark_.figures.begin(), remark_.figures.end(),
                                    [&](const NamedValue& each) { return each.name == name; });
    if (found == remark_.figures.end()) return "";
    if (const auto* text = std::get_if<std::string>(&found->value)) return *text;
    if (const auto* place = std::get_if<Place>(&found->value))
      return form == "call" ? place->text() : place->where();
    if (const auto* real = std::get_if<double>(&found->value))
      return has_unit(name, "_rate") ? format_rate(*real) : format_percent(*real);
    if (const auto* parts = std::get_if<Remarks>(&found->value)) {
      std::string text;
      for (const Remark& part : *parts) text += (text.empty() ? "" : ", ") + say(part, voice_, api_);
      return text;
    }
    const int64_t number = std::get<int64_t>(found->value);
    if (!known(number)) return "";
    if (has_unit(name, "_ns")) return format_duration(static_cast<double>(number));
    if (has_unit(name, "bytes")) return format_bytes(static_cast<double>(number));
    if (form == "plain") return std::to_string(number);
    return form == "nth" ? ordinal(number) : form.empty() ? format_count(number) : format_count(number, form);
  }

  const Remark& remark_;
  Voice voice_;
  Api api_;
};

}  // namespace

bool has_phrase(const std::string& code) { return all_phrases().count(code) > 0; }

std::string say(const Remark& remark, Voice voice, Api api) {
  for (const std::string& code : {remark.code + (voice == Voice::python ? "@python" : "@shell"),
                                  remark.code + "@" + std::string(name_of(api)), remark.code}) {
    if (!has_phrase(code)) continue;
    std::string_view text = all_phrases().at(code);
    bool complete = true;
    return Speaker(remark, voice, api).fill(text, complete);
  }
  throw std::logic_error("viewer_export/wording has no sentence for " + remark.code);
}

std::vector<std::string> say_each(const Remarks& remarks, Voice voice) {
  std::vector<std::string> sentences;
  sentences.reserve(remarks.size());
  for (const Remark& remark : remarks) sentences.push_back(say(remark, voice));
  return sentences;
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string spell_options(const std::vector<std::pair<std::string, std::string>>& options, Voice voice) {
  if (voice == Voice::shell) return as_flags(options);
  const auto quoted = [](const std::string& text) { return nlohmann::json(text).dump(); };
  std::string text;
  for (size_t at = 0; at < options.size(); ++at) {
    const auto& [name, value] = options[at];
    const size_t equals = value.rfind('=');
    const bool again = at > 0 && options[at - 1].first == name;
    if (again) text.pop_back();
    text += (at > 0 ? ", " : "") + (again ? "" : name + "=");
    if (equals != std::string::npos) {
      text += fmt::format("{}{}: {}}}", again ? "" : "{", quoted(value.substr(0, equals)),
                          value.substr(equals + 1));
    } else {
      text += value.empty()                                                ? "True"
              : value.find_first_not_of("0123456789") == std::string::npos ? value
                                                                           : quoted(value);
    }
  }
  return text;
}

}  // namespace xferprof
