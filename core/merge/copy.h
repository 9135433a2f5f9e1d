// Copies the rows of traces into another, with new ids and shifted times.
#pragma once

#include <functional>

#include "core/store/writer.h"

namespace xferprof {

struct CopiedTrace {
  const TraceReader* trace = nullptr;
  Ns shift_ns = 0;
  // May change a run, in the ids and times of its own trace, before it is copied.
  std::function<void(Run&)> edit_run;
  // False where other figures will take the place of its kernels' traffic and stalls.
  bool with_kernel_activity = true;
};

// A card that several of them used becomes one device. trace_info and the derived tables are not copied.
void copy_traces(const std::vector<CopiedTrace>& traces, TraceWriter& writer);

}  // namespace xferprof
