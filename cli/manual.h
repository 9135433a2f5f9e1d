// The man page and the shells' completions, made from the same declarations that parse the command line.
#pragma once

#include <string>
#include <vector>

namespace xferprof {

struct OptionManual {
  std::vector<std::string> names;  // with their dashes; or one name without, if it is positional
  std::string placeholder;         // empty for a flag, and for a positional that is its own
  std::vector<std::string> choices;
  std::string help;
  bool required = false;
  bool several = false;

  bool positional() const { return names.at(0)[0] != '-'; }
  bool takes_value() const { return !placeholder.empty() || !choices.empty(); }
};

struct VerbManual {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<OptionManual> options;
  bool takes_program = false;  // as its last words
};

// Writes share/man, share/bash-completion and share/zsh under `prefix`.
void write_manuals(const std::vector<VerbManual>& verbs, const std::string& prefix);

}  // namespace xferprof
