// XRT's functions that move data or start work, and that are not recorded.
#pragma once

namespace xferprof::xrt_hooks {

// Warns of those that the host imports, once in each recording. Those that it calls are reported as it does.
void note_unknown_calls();

}  // namespace xferprof::xrt_hooks
