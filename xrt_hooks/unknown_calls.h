// Warns of XRT functions that the host imports, that seem to move data or start work, and that have no hook.
#pragma once

namespace xferprof::xrt_hooks {

// Once in each recording.
void note_unknown_calls();

}  // namespace xferprof::xrt_hooks
