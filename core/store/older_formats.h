// Lets one reader, and one set of views, serve traces of every format.
#pragma once

#include <string_view>

#include "core/store/database.h"

namespace xferprof {

// Makes the file look, to this connection only, as if it had the tables of `tables_sql`: a column that it
// lacks is NULL, and a table that it may lack has no rows. Throws Error if it differs in any other way.
// A table that already has a stand-in keeps it.
void stand_in_for_appended(const Database& database, std::string_view tables_sql);

// Removes the temporary table or view of that name, if there is one.
void drop_stand_in(const Database& database, const std::string& table);

}  // namespace xferprof
