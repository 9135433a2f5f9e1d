#include "core/analysis/changes/change.h"

#include <charconv>

#include "core/common/error.h"
#include "core/common/text.h"

namespace xferprof {

#define XFERPROF_EACH(name) ChangeOption name##_option();
#include "change_options.list"
#undef XFERPROF_EACH

namespace {

constexpr int kLargestCount = 1'000'000;

template <class Number>
std::optional<Number> whole_number(std::string_view text) {
  Number value = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && rest == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string shell_word(const std::string& value) {
  if (value.find_first_of(" \t\n'\"\\$`&|;<>()*?!#") == std::string::npos) return value;
  std::string quoted = "'";
  for (const char letter : value) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

const std::vector<ChangeOption>& change_options() {
  static const std::vector<ChangeOption> options = [] {
    std::vector<ChangeOption> all = {
#define XFERPROF_EACH(name) name##_option(),
#include "change_options.list"
#undef XFERPROF_EACH
    };
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.position < b.position; });
    return all;
  }();
  return options;
}

Changes& Changes::add(Change change) {
  const auto same = [&](const Change& each) {
    return each.name == change.name && each.kernel == change.kernel && each.host_part == change.host_part;
  };
  list_.erase(std::remove_if(list_.begin(), list_.end(), same), list_.end());
  const auto later = std::find_if(list_.begin(), list_.end(), [&](const Change& each) {
    return std::tie(each.stage, each.name) > std::tie(change.stage, change.name);
  });
  list_.insert(later, std::move(change));
  return *this;
}

Changes& Changes::add(const std::string& option, const std::string& value) {
  std::string names;
  for (const ChangeOption& each : change_options()) {
    names += (names.empty() ? "" : ", ") + std::string(each.name);
    if (option != each.name) continue;
    Change change = each.parse(value);
    change.name = option;
    if (!change.value) change.value = value;
    return add(std::move(change));
  }
  fail("no change is called '{}': there are {}", printable(option), names);
}

Changes& Changes::add(const Changes& others) {
  for (const Change& change : others.list_) add(change);
  return *this;
}

std::vector<std::pair<std::string, std::string>> Changes::as_options() const {
  std::vector<std::pair<std::string, std::string>> options;
  for (const ChangeOption& option : change_options()) {
    for (const Change& change : list_) {
      if (!change.value) return {};
      if (change.name == option.name) options.emplace_back(change.name, *change.value);
    }
  }
  return options;
}

std::string flag_of(std::string name) {
  std::replace(name.begin(), name.end(), '_', '-');
  return "--" + name;
}

std::string as_flags(const std::vector<std::pair<std::string, std::string>>& options) {
  std::string text;
  for (const auto& [name, value] : options)
    text += (text.empty() ? "" : " ") + flag_of(name) + (value.empty() ? "" : " " + shell_word(value));
  return text;
}

int parse_count(const char* option, const std::string& value) {
  const int count = whole_number<int>(value).value_or(0);
  if (count < 1 || count > kLargestCount)
    fail("{} must be a whole number from 1 to 1,000,000, not {}", option, printable(value));
  return count;
}

std::pair<std::string, double> parse_for_kernel(const char* option, const std::string& value, double least,
                                                double most) {
  return parse_for_name(option, value, least, most, "a kernel", "vadd");
}

// The name may itself hold '='.
std::pair<std::string, double> parse_for_name(const char* option, const std::string& value, double least,
                                              double most, const char* what, const char* example) {
  const size_t equals = value.rfind('=');
  const std::optional<double> number = equals == std::string::npos || equals == 0
                                           ? std::nullopt
                                           : whole_number<double>(value.substr(equals + 1));
  if (!number || !(*number >= least && *number <= most))
    fail("{} {}: give {} and a number from {} to {}, as in {}=2", option, printable(value), what, least, most,
         example);
  return {value.substr(0, equals), *number};
}

int Changes::sets() const {
  for (const auto& [name, value] : as_options()) {
    if (name == "pipeline") return parse_count(name.c_str(), value);
  }
  return 0;
}

}  // namespace xferprof
