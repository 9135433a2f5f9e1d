// Collects the times of commands as they end. Each is told of by its event's callback; and because a driver
// may call that late, whatever a wait has covered is collected before the wait returns.
#pragma once

#include "opencl_hooks/objects.h"

namespace xferprof::opencl_hooks {

// Takes over a reference to the event.
void collect_when_complete(Op op, cl_event event, const QueueInfo& queue);
// Records the times of a command that is known to have ended.
void collect_now(Writer& writer, Op op, cl_event event, const QueueInfo& queue);

// Each collects what has ended and has not been collected yet.
void collect_ended_of_queue(cl_command_queue queue);
void collect_ended_up_to(cl_event event);

}  // namespace xferprof::opencl_hooks
