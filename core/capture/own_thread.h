// The capture library's own threads.
#pragma once

#include <sys/prctl.h>

#include <csignal>

#include "core/capture/recorder.h"
#include "core/journal/files.h"

namespace xferprof::capture {

// Their this_thread.inside: what a runtime does there is not the host's doing.
inline constexpr uint8_t kOwnThread = UINT8_MAX;

// Returns whether it was made. It is detached.
inline bool start_own_thread(void* (*work)(void*)) {
  const Unnoticed unnoticed;
  // The host's signals are for its own threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const bool made = pthread_create(&thread, nullptr, work, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (made) pthread_detach(thread);
  return made;
}

// The first thing that such a thread does.
inline void become_own_thread(const char* name) {
  prctl(PR_SET_NAME, name);
  this_thread.inside = kOwnThread;
}

}  // namespace xferprof::capture
