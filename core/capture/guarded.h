// Runs the profiler's own work so that the host notices nothing of it, not even its failure.
#pragma once

#include "core/journal/files.h"

namespace xferprof::capture {

// For work that allocates or makes system calls. Returns whether it came to its end.
template <class Work>
bool guarded(Work&& work) noexcept {
  const journal::Unnoticed unnoticed;
  try {
    work();
    return true;
  } catch (...) {
    return false;
  }
}

// State that is never destroyed, because hooks run in the host's exit handlers too.
template <class State>
State& immortal() {
  alignas(State) static unsigned char storage[sizeof(State)];
  static auto* const state = new (storage) State;
  return *state;
}

}  // namespace xferprof::capture
