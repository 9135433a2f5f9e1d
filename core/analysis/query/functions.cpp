#include "core/analysis/query/functions.h"

#include <sqlite3.h>

#include <memory>

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

struct Numbers {
  std::vector<double> values;
  double percent = 50;
};

bool is_number(sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

void add_value(sqlite3_context* context, int count, sqlite3_value** arguments) try {
  const double percent = count == 1 ? 50 : is_number(arguments[1]) ? sqlite3_value_double(arguments[1]) : -1;
  if (percent < 0 || percent > 100)
    return sqlite3_result_error(context, "percentile()'s second argument must be a number from 0 to 100", -1);
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  if (!is_number(arguments[0]))
    return sqlite3_result_error(context, "percentile() and median() take numbers, and got a text", -1);
  auto** group = static_cast<Numbers**>(sqlite3_aggregate_context(context, sizeof(void*)));
  if (group == nullptr) return sqlite3_result_error_nomem(context);
  if (*group == nullptr) *group = new Numbers{{}, percent};
  if ((*group)->percent != percent)
    return sqlite3_result_error(context, "percentile()'s second argument must be the same in every row", -1);
  (*group)->values.push_back(sqlite3_value_double(arguments[0]));
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);
}

// SQLite calls this for every group that it began, even after an error.
void give_result(sqlite3_context* context) {
  auto** slot = static_cast<Numbers**>(sqlite3_aggregate_context(context, 0));
  const std::unique_ptr<Numbers> group(slot != nullptr ? *slot : nullptr);
  if (group && !group->values.empty())
    sqlite3_result_double(context, percentile(group->values, group->percent));
}

}  // namespace

void install_functions(const Database& database) {
  for (const auto& [name, arguments] : {std::pair("percentile", 2), {"median", 1}}) {
    const int result =
        sqlite3_create_function_v2(database.handle(), name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   nullptr, nullptr, add_value, give_result, nullptr);
    // It is busy only if the function is there already, and a statement is under way.
    if (result != SQLITE_OK && result != SQLITE_BUSY) database.fail_last();
  }
}

}  // namespace xferprof
