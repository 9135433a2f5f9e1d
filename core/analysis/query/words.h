// Which views and columns a statement may read, so that only those are worked out.
//
// It goes by the words alone, and so errs only towards more. SQLite's authorizer would miss the columns that
// a join matches by name.
#pragma once

#include <string>
#include <vector>

namespace xferprof {

class SqlWords {
 public:
  explicit SqlWords(std::string_view sql);

  // Names are in lower case.
  bool names(std::string_view name) const;
  // As SCHEMA.VIEW.
  bool names(const std::string& schema, const std::string& view) const;
  // By its name, or through a `*` or a natural join.
  bool may_read_column(std::string_view column) const { return reads_all_columns_ || names(column); }

 private:
  std::vector<std::string> words_;  // and signs; without quotes and comments, in lower case
  bool reads_all_columns_ = false;
};

}  // namespace xferprof
