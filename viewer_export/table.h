// Prints a query's rows as an aligned table, CSV or JSON, as they come.
#pragma once

#include <iosfwd>

#include "core/analysis/query/query.h"

namespace xferprof {

enum class TableFormat { table, csv, json };

// Yields rows until it returns null.
using RowSource = std::function<const std::vector<Cell>*()>;

// A terminal never gets a control character from the data. It stops early if `out` fails.
void print_rows(const std::vector<std::string>& columns, const RowSource& next, TableFormat format,
                std::ostream& out);
void print_rows(Query& query, TableFormat format, std::ostream& out);

}  // namespace xferprof
