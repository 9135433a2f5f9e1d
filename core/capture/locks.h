// The capture library's three locks. Take them in the order below; none is held over a call into a runtime.
// They are few and global so that fork() can take them all, and the child finds none held.
#pragma once

#include <mutex>

namespace xferprof::capture {

inline std::mutex objects_lock;  // what is known of the runtimes' objects
inline std::mutex watcher_lock;  // operations in flight
inline std::mutex journal_lock;  // names, and the list of writers

using Locked = std::lock_guard<std::mutex>;

}  // namespace xferprof::capture
