// Puts the analysis' remarks into English. Each file of phrases/ is a table of sentences by code.
//
// In a sentence, {name} is the remark's figure of that name, with the unit that the name ends in.
//   {name:noun}  a count with its noun, as in "3 runs"      {name:nth}   "6th"
//   {name:call}  a place with its function's name           {name:plain} a number without separators
//   [text]       is left out if a figure in it is missing, unknown or empty
// The sentence of CODE@VARIANT, if there is one, takes the place of CODE's for an API or for Python.
#pragma once

#include "core/analysis/remark.h"

namespace xferprof {

// Who reads it: advice names the command's flags, or the Python package's arguments.
enum class Voice : uint8_t { shell, python };

using Phrases = std::vector<std::pair<std::string_view, std::string_view>>;

// Throws std::logic_error if the code has no sentence.
std::string say(const Remark& remark, Voice voice = Voice::shell, Api api = {});
std::vector<std::string> say_each(const Remarks& remarks, Voice voice = Voice::shell);
bool has_phrase(const std::string& code);

std::string capitalised(std::string text);

// "--pipeline 2 --cus vadd=4", or "pipeline=2, cus={'vadd': 4}".
std::string spell_options(const std::vector<std::pair<std::string, std::string>>& options, Voice voice);

}  // namespace xferprof
