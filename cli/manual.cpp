#include "cli/manual.h"

#include <filesystem>
#include <fstream>

#include "core/analysis/query/query.h"
#include "core/common/embedded_file.h"
#include "core/common/error.h"
#include "core/common/version.h"

namespace xferprof {

const std::vector<EmbeddedFile>& manual_templates();

namespace {

std::string words_joined(const std::vector<std::string>& words, std::string_view between) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : between).append(word);
  return text;
}

// Puts a backslash before each of the `special` characters.
std::string backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text)
    result += c == '\\'   ? "\\e"
              : c == '-'  ? "\\-"
              : c == '\'' ? "\\(aq"
              : c == '`'  ? "\\(ga"
                          : std::string(1, c);
  return result;
}

std::string value_shown(const OptionManual& option) {
  if (!option.takes_value() || option.positional()) return option.several && option.positional() ? "..." : "";
  return " " + (option.choices.empty() ? option.placeholder : words_joined(option.choices, "|"));
}

std::string man_section(const VerbManual& verb) {
  std::string usage = "xferprof " + verb.name;
  std::string list;
  bool optional_options = false;
  for (const OptionManual& option : verb.options) {
    const std::string first = option.names[0] + value_shown(option);
    if (option.required || option.positional()) usage += option.required ? " " + first : " [" + first + "]";
    optional_options = optional_options || (!option.required && !option.positional());
    list += fmt::format(".TP\n\\fB{}\\fR{}\n{}.\n", roff(words_joined(option.names, ", ")),
                        roff(value_shown(option)), roff(option.help));
  }
  if (optional_options) usage += " [OPTION...]";
  if (verb.takes_program) usage += " -- PROGRAM [ARGUMENT...]";
  return fmt::format(".SS {}\n{}.\n{}.PP\nExample:\n.RS\n.nf\n{}\n.fi\n.RE\n", roff(usage),
                     roff(verb.summary), list, roff(verb.example));
}

std::vector<std::string> completions_of(const OptionManual& option) {
  std::vector<std::string> words = option.choices;
  if (option.names[0] != "--named") return words;
  for (const NamedQuery& query : named_queries()) words.push_back(query.name);
  return words;
}

bool takes_path(const OptionManual& option) {
  for (const char* word : {"TRACE", "FILE", "PATH"}) {
    if (option.placeholder.find(word) != std::string::npos) return true;
  }
  return false;
}

std::string bash_case(const VerbManual& verb) {
  std::vector<std::string> names = {"--help"};
  std::string values;
  for (const OptionManual& option : verb.options) {
    if (option.positional()) continue;
    names.insert(names.end(), option.names.begin(), option.names.end());
    if (!option.takes_value()) continue;
    for (const std::string& name : option.names) {
      values += fmt::format(" [{}]='{}'", name,
                            takes_path(option) ? "/" : words_joined(completions_of(option), " "));
    }
  }
  return fmt::format("    {})\n      options='{}' takes_program={}\n      values=({} )\n      ;;\n",
                     verb.name, words_joined(names, " "), verb.takes_program, values);
}

// In single quotes, for _arguments and _describe.
std::string zsh_text(std::string_view text) {
  std::string result;
  for (const char c : backslashed(text, "[]:\\")) result += c == '\'' ? "'\\''" : std::string(1, c);
  return result;
}

std::string zsh_case(const VerbManual& verb) {
  std::string specs = "'--help[Describe the command]'";
  for (const OptionManual& option : verb.options) {
    if (option.positional()) continue;
    const std::string words = words_joined(completions_of(option), " ");
    const std::string action = takes_path(option) ? "_files" : words.empty() ? " " : "(" + words + ")";
    const std::string value =
        option.takes_value() ? fmt::format(":{}:{}", zsh_text(value_shown(option).substr(1)), action) : "";
    for (const std::string& name : option.names) {
      specs +=
          fmt::format(" \\\n    '{}{}[{}]{}'", option.several ? "*" : "", name, zsh_text(option.help), value);
    }
  }
  return fmt::format("  {}) _arguments -S {} \\\n    '{}' ;;\n", verb.name, specs,
                     verb.takes_program ? "(-)*:::program:_normal" : "*:file:_files");
}

// Each @KEY@ of the template gives way to its value.
void write_filled(std::string_view name, const std::map<std::string, std::string>& values,
                  const std::filesystem::path& path) {
  std::string text;
  for (const EmbeddedFile& file : manual_templates()) {
    if (file.name == name) text = file.contents;
  }
  for (const auto& [key, value] : values) {
    if (const size_t at = text.find("@" + key + "@"); at != std::string::npos)
      text.replace(at, key.size() + 2, value);
  }
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path) << text << std::flush)) fail("cannot write {}", path.string());
}

}  // namespace

void write_manuals(const std::vector<VerbManual>& verbs, const std::string& prefix) {
  std::map<std::string, std::string> values = {{"VERSION", version()}};
  for (const VerbManual& verb : verbs) {
    values["MAN_COMMANDS"] += man_section(verb);
    values["BASH_VERBS"] += verb.name + " ";
    values["BASH_CASES"] += bash_case(verb);
    values["ZSH_VERBS"] += fmt::format("  '{}:{}'\n", verb.name, zsh_text(verb.summary));
    values["ZSH_CASES"] += zsh_case(verb);
  }
  for (const NamedQuery& query : named_queries()) {
    values["MAN_QUERIES"] += fmt::format(".TP\n.B {}\n{}\n", roff(query.name), roff(query.summary));
  }
  for (auto& [key, value] : values) value.erase(value.find_last_not_of(" \n") + 1);
  const std::filesystem::path share = std::filesystem::path(prefix) / "share";
  write_filled("xferprof.1.in", values, share / "man/man1/xferprof.1");
  write_filled("completion.bash.in", values, share / "bash-completion/completions/xferprof");
  write_filled("completion.zsh.in", values, share / "zsh/site-functions/_xferprof");
}

}  // namespace xferprof
