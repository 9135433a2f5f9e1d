// Collects the times of commands that have ended. An event keeps them, so there is no hurry, and a callback
// would cost some drivers more than all the rest. Whatever a wait has covered is collected before the wait
// returns; a thread collects what the host leaves for longer, so that a kill loses next to nothing.
#pragma once

#include "opencl_hooks/objects.h"

namespace xferprof::opencl_hooks {

// The command has just been enqueued. `owned`: the reference to the event is ours, and not the host's.
// Returns whether it is known to have ended.
bool collect_in_time(Writer& writer, Op op, cl_event event, bool owned, const QueuePointer& queue,
                     bool blocking);

uint64_t commands_so_far();

// Each collects what has ended and has not been collected yet.
// `waited_for` is commands_so_far() from before a wait that has covered the queue, or 0.
void collect_ended_of_queue(cl_command_queue queue, uint64_t waited_for);
// The event's own command has ended.
void collect_ended_up_to(cl_event event);
// For a callback, which has been told the status.
void collect_event(cl_event event, cl_int status);

}  // namespace xferprof::opencl_hooks
