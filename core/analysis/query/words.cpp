#include "core/analysis/query/words.h"

#include <algorithm>
#include <array>

namespace xferprof {
namespace {

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

std::string in_lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

// Removes the text up to and with `closing` from `sql`, and returns what came before `closing`.
std::string_view take_up_to(std::string_view& sql, std::string_view closing) {
  const std::string_view text = sql.substr(0, sql.find(closing));
  sql.remove_prefix(std::min(sql.size(), text.size() + closing.size()));
  return text;
}

}  // namespace

SqlWords::SqlWords(std::string_view sql) {
  constexpr std::string_view kOpening = "'\"`[";
  constexpr std::string_view kClosing = "'\"`]";
  while (!sql.empty()) {
    if (const std::string_view two = sql.substr(0, 2); two == "--" || two == "/*") {
      sql.remove_prefix(two.size());
      take_up_to(sql, two == "--" ? "\n" : "*/");
    } else if (const size_t quote = kOpening.find(sql.front()); quote != std::string_view::npos) {
      sql.remove_prefix(1);
      words_.push_back(in_lower_case(take_up_to(sql, kClosing.substr(quote, 1))));
    } else {
      const size_t length =
          std::max<size_t>(1, std::find_if_not(sql.begin(), sql.end(), is_in_word) - sql.begin());
      if (std::isspace(static_cast<unsigned char>(sql.front())) == 0)
        words_.push_back(in_lower_case(sql.substr(0, length)));
      sql.remove_prefix(length);
    }
  }
  const auto selects_all = [](const std::string& word, const std::string& next) {
    return word == "*" && (next == "," || next == "from");
  };
  reads_all_columns_ =
      names("natural") || std::adjacent_find(words_.begin(), words_.end(), selects_all) != words_.end();
}

bool SqlWords::names(std::string_view name) const {
  return std::find(words_.begin(), words_.end(), name) != words_.end();
}

bool SqlWords::names(const std::string& schema, const std::string& view) const {
  const std::array<std::string, 3> wanted = {in_lower_case(schema), ".", view};
  return std::search(words_.begin(), words_.end(), wanted.begin(), wanted.end()) != words_.end();
}

}  // namespace xferprof
