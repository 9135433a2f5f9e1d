// Creates a trace's tables and views, and recognises them.
#pragma once

#include <vector>

#include "core/store/database.h"

namespace xferprof {

// The `user_version` that this release writes, and the latest that it reads.
inline constexpr int kTraceFormat = 2;

void create_schema(const Database& database);

// The statements that make the private tables.
std::string tables_sql();
// What follows `create table` for one of them.
std::string table_definition(const std::string& name);

// A subquery that stands for the table _idle_gaps.
std::string idle_gap_rows();

struct PublicView {
  std::string name;
  std::string select;
};

// The views as this release defines them, whatever a file holds under their names.
std::vector<PublicView> public_views();

// Throws Error unless this is a trace in a format that this release reads.
void check_schema(const Database& database);

}  // namespace xferprof
