// Records Python's garbage collections, through a function in gc.callbacks.
#pragma once

namespace xferprof::capture {

// Only the first call in a process does anything. The thread holds the interpreter's lock, and has put any
// exception aside.
void follow_garbage_collection();

}  // namespace xferprof::capture
