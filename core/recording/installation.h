// Where the parts of this installation are. They are found from the program's own place, so it may be moved.
#pragma once

#include <string>

namespace xferprof {

std::string installed_capture_library();
// The folder that goes on PYTHONPATH, so that any Python records PYNQ's registers and DMA.
std::string installed_python_hooks();

}  // namespace xferprof
