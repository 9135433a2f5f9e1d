// Finds where a call came from, at the cost of a few loads. The first time that a chain of callers is met it
// is unwound properly, and the place of each return address on the stack is noted; after that the chain is
// followed through those places. Ingest picks from the chain the frames that are the user's own.
#pragma once

#include "core/capture/recorder.h"

namespace xferprof::capture {

// A hook's return address, and the stack pointer of its caller.
struct Origin {
  const void* return_address;
  const char* stack;
};

struct Caller {
  Site site = Site::none;
  bool is_opencl_on_xrt = false;  // XRT's OpenCL made the call, for a command of the program's
};

Caller find_caller(Origin origin);

// Code was unloaded, so its addresses may come to mean something else.
void forget_sites();

}  // namespace xferprof::capture
