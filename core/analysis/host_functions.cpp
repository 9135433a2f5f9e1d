#include "core/analysis/host_functions.h"

namespace xferprof {
namespace {

// Without the bracketed list that it ends in, if it does.
std::string without_last_list(const std::string& name, char open, char close) {
  if (name.empty() || name.back() != close) return name;
  int depth = 0;
  for (size_t at = name.size(); at-- > 1;) {
    depth += name[at] == close ? 1 : name[at] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

bool has_suffix(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

}  // namespace

std::string plain_function_name(std::string name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at; (at = name.find(kAnonymous)) != std::string::npos;) name.erase(at, kAnonymous.size());
  name = name.substr(0, name.find(" [clone "));
  for (const char* clone : {".cold", ".constprop.", ".isra.", ".part."})
    name = name.substr(0, name.find(clone));
  if (has_suffix(name, ") const")) name.resize(name.rfind(' '));
  if (!has_suffix(name, "operator()")) name = without_last_list(name, '(', ')');
  if (name.find("operator") != std::string::npos) return name;
  // Only a template's name comes with its result's type.
  const std::string plain = without_last_list(name, '<', '>');
  const size_t space = plain.size() < name.size() ? plain.rfind(' ') : std::string::npos;
  return space != std::string::npos && plain.find('>', space) == std::string::npos ? plain.substr(space + 1)
                                                                                   : plain;
}

std::vector<bool> stacks_within(const Catalog& catalog, const std::string& function) {
  std::map<TextId, bool> matches;
  std::vector<bool> within(catalog.sites.size() + 1);
  for (const Site& site : catalog.sites) {
    if (!site.sampled) continue;
    const auto [match, added] = matches.try_emplace(site.function);
    if (added) {
      const std::string& whole = catalog.text(site.function);
      const std::string plain = plain_function_name(whole);
      match->second = whole == function || plain == function || has_suffix(plain, "::" + function);
    }
    within[number(site.id)] = match->second || within[number(site.outer)];
  }
  return within;
}

}  // namespace xferprof
