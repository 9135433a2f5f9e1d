// Puts results of the analysis into the tables behind their views, whose names have `prefix` in front.
#pragma once

#include "core/analysis/advice/summary.h"

namespace xferprof {

// As a table has it.
template <class Id>
int64_t id_or_unknown(Id id) {
  return id == Id::none ? kUnknown : int64_t{number(id)};
}

// For `device_idle`.
void write_idle(const TraceReader& trace, const std::string& prefix, const Measures& measures);
// For `phases`, `critical_path` and `findings`.
void write_advice(const TraceReader& trace, const std::string& prefix, const Summary& summary);

}  // namespace xferprof
