// A trace's transfers, runs and calls as one stream, in the order in which the host asked.
#pragma once

#include <functional>

#include "core/store/reader.h"

namespace xferprof {

// Only the fields that the derived tables need are read.
struct EventVisitor {
  std::function<void(const Transfer&)> transfer;
  std::function<void(const Run&)> run;
  std::function<void(const Call&)> call;  // without it, calls are not read
};

void for_each_event(const TraceReader& trace, const Selection& selection, const EventVisitor& visitor);

}  // namespace xferprof
