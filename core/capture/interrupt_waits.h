// Records a coroutine's wait for an interrupt. Other tasks may run meanwhile, so the call covers only the
// time for which the thread slept, and what led from there straight to the host's look at the device.
#pragma once

#include "core/capture/scope.h"

namespace xferprof::capture {

// The thread has waited from start_ns until now. `continues`: for the same interrupt as in the last such
// call.
void record_interrupt_wait(const Scope& scope, Site site, int64_t start_ns, bool continues);

// Records the register access that found an operation done, and returns the time by which it had ended.
// `interrupted_ns` is when the host heard of its interrupt, or 0.
int64_t record_last_look(const Scope& scope, Function& poll, int64_t start_ns, int64_t interrupted_ns);

}  // namespace xferprof::capture
