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
};

Place place_of(const Catalog& catalog, const Call& call);
// Empty if there is no such call.
Place place_of(const TraceReader& trace, EventId call);

}  // namespace xferprof
