// Where in the user's program a call was made.
#pragma once

#include "core/store/reader.h"

namespace xferprof {

struct Place {
  EventId call{};
  Api api{};
  std::string name;  // of the function called
  std::string file;
  int64_t line = kUnknown;
  std::string caller;

  // "host.cpp:12", or else the caller; empty if neither is known.
  std::string where() const;
  // "xrt::bo::sync at host.cpp:12".
  std::string text() const;
  // A script's line, a notebook's or a prompt's.
  bool is_python() const;
};

Place place_of(const Catalog& catalog, const Call& call);
// Empty if there is no such call.
Place place_of(const TraceReader& trace, EventId call);
Place place_of(const TraceReader& trace, const Catalog& catalog, EventId call);

// How many calls its line had made of that function by then, itself included: in a loop, its iteration.
// Unknown for the first, which may be no loop's.
int64_t repetition_of(const TraceReader& trace, const Call& call);

// "3,5,8": the ids of the functions of such a role, for SQL.
std::string functions_where(const Catalog& catalog, bool (*holds)(CallRole));

}  // namespace xferprof
