// Whether this process is recording, and into which files.
#pragma once

#include <atomic>
#include <utility>

#include "core/journal/clock.h"
#include "core/journal/writer.h"

namespace xferprof::capture {

using namespace journal;  // the vocabulary of everything here

// From the device's saying so to a waiting thread's running again, on a machine that is not overloaded.
inline constexpr int64_t kWakeNs = 60'000;

template <class Handle>
Key key_of(Handle* handle) {
  return static_cast<Key>(reinterpret_cast<uintptr_t>(handle));
}

struct ThreadState {
  Writer* writer;
  uint32_t generation;  // that `writer` belongs to
  uint16_t holds;       // scopes that are using `writer`
  uint8_t inside;       // a bit for each Api whose hook is under way
  Site python_site;     // noted when the thread let go of the interpreter's lock
  Op command;           // the OpenCL command being enqueued
  Key subject;          // the cl_mem that the present OpenCL call is about
};
[[gnu::tls_model("initial-exec")]] extern __thread ThreadState this_thread;

struct Recorder {
  std::atomic<Session*> session{nullptr};  // null between recordings
  // Changes with each recording, and in the child of a fork. An object is described once in each generation.
  std::atomic<uint32_t> generation{1};
  std::atomic<bool> paused{false};
  std::atomic<bool> delayed{false};  // the session's beginning may still lie ahead
};
inline Recorder recorder;

inline uint32_t generation() { return recorder.generation.load(std::memory_order_relaxed); }

// Returns 0 or an errno; EBUSY if a recording is under way.
int start_recording(const char* folder);
void stop_recording();
void set_paused(bool paused);
// A file in the journal's folder; empty between recordings.
std::string journal_path(const std::string& name);

// Whether this process has recorded anything in this generation.
bool has_journal_files();

bool is_within_window(Session& session);
// Whether new calls are to be recorded.
[[gnu::always_inline]] inline bool is_recording() {
  Session* session = recorder.session.load(std::memory_order_acquire);
  if (session == nullptr || recorder.paused.load(std::memory_order_relaxed)) return false;
  const bool timed = recorder.delayed.load(std::memory_order_relaxed) ||
                     session->end_ns.load(std::memory_order_relaxed) != kNever;
  return !timed || is_within_window(*session);
}

// Counts the time since `start_ns` as spent on something that is done only once.
void note_first_use(int64_t start_ns);

Writer* renew_writer();
// This thread's writer, also during a pause; null between recordings.
[[gnu::always_inline]] inline Writer* thread_writer() {
  return this_thread.generation == generation() ? this_thread.writer : renew_writer();
}

Op new_op();

// The fork handlers' part here. The caller holds journal_lock.
void forget_parents_files();

}  // namespace xferprof::capture
