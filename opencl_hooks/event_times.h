// Asks a driver how and when a command ended, with as few questions as will do: NVIDIA's looks after all
// work in flight at each one, which takes over a microsecond.
#pragma once

#include "opencl_hooks/objects.h"

namespace xferprof::opencl_hooks {

// What is known before the driver is asked.
enum class Knowledge {
  none,
  waited_for,  // it has ended, well or not
  completed,   // the driver has just said so
  failed
};

// Records its end if it has ended, and returns whether it has. `prompt`: that is noticed as it happens.
// Without a writer nothing is recorded.
bool record_if_ended(Writer* writer, Op op, cl_event event, QueueInfo& queue, Knowledge knowledge,
                     bool prompt);

// From a callback's or a query's status.
Knowledge knowledge_from(cl_int status);
Knowledge ask_status(cl_event event);

}  // namespace xferprof::opencl_hooks
