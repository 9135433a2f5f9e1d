// Finds the line of Python behind a call and a few of its callers, outside the frames of PYNQ and its like.
#pragma once

#include "core/capture/recorder.h"

namespace xferprof::capture {

inline std::atomic<bool> python_is_present{false};

// Call it whenever code has been loaded.
void look_for_python();

// `none` if this thread is not running Python. It never waits for the interpreter's lock.
Site python_site();

}  // namespace xferprof::capture
