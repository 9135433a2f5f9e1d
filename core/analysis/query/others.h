// Shows the views of other traces to a query, as NAME.view.
//
// Each is a database in memory. Only the views and columns that the statement names are copied there, through
// a Query of their own, so they are as safe and as selected as the first trace's.
#pragma once

#include "core/analysis/query/query.h"
#include "core/analysis/query/words.h"

namespace xferprof {

// Those of an earlier query go. Throws Error for a name that cannot be one.
void attach_others(const Database& database, const QueryOptions& options, const SqlWords& statement);

}  // namespace xferprof
