// Runs the profiler's own work so that the host notices nothing of it, not even its failure.
#pragma once

#include "core/journal/files.h"

// LeakSanitizer's, in a host that was built with it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_disable();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __lsan_enable();

namespace xferprof::capture {

// Some of our state is dropped and never freed, as after a fork. A leak checker would fail the host for it.
class NoLeaksOfTheHost {
 public:
  NoLeaksOfTheHost() {
    if (__lsan_disable != nullptr) __lsan_disable();
  }
  NoLeaksOfTheHost(const NoLeaksOfTheHost&) = delete;
  NoLeaksOfTheHost& operator=(const NoLeaksOfTheHost&) = delete;
  ~NoLeaksOfTheHost() {
    if (__lsan_enable != nullptr) __lsan_enable();
  }
};

// For work that allocates or makes system calls. Returns whether it came to its end.
template <class Work>
bool guarded(Work&& work) noexcept {
  const journal::Unnoticed unnoticed;
  const NoLeaksOfTheHost no_leaks;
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
