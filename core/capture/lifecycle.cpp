#include "core/capture/lifecycle.h"

#include <unistd.h>

#include "core/capture/child_environment.h"
#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/scope.h"
#include "core/capture/watcher.h"
#include "core/interpose/binder.h"
#include "core/interpose/loaded_objects.h"

namespace xferprof::capture {
namespace {

std::atomic<Participant*> participants{nullptr};

void before_fork() {
  objects_lock.lock();
  watcher_lock.lock();
  journal_lock.lock();
}

void after_fork() {
  journal_lock.unlock();
  watcher_lock.unlock();
  objects_lock.unlock();
}

// Takes this library out of a variable's list, in place: after a fork it is not safe to allocate.
void remove_from_list(char* list) {
  constexpr std::string_view kName = kLibraryName;
  char* name = list != nullptr ? std::strstr(list, kName.data()) : nullptr;
  if (name == nullptr) return;
  char* entry = name;
  while (entry != list && entry[-1] != ':') --entry;
  const char* rest = name + kName.size() + (name[kName.size()] == ':' ? 1 : 0);
  std::memmove(entry, rest, std::strlen(rest) + 1);
}

void after_fork_in_child() {
  interpose::trust_loaders_lock(false);
  guarded([] {
    watcher::forget_parents_runs();
    for (Participant* participant = participants; participant != nullptr; participant = participant->next)
      participant->in_child();
    forget_parents_files();
  });
  after_fork();
  // XRT itself is forking: to start a simulator, which is not the user's program.
  if ((this_thread.inside & Scope::bit_of(Api::xrt)) != 0) {
    stop_recording();
    for (const char* variable : {"LD_PRELOAD", "OPENCL_LAYERS"}) remove_from_list(getenv(variable));
  }
}

void note_exit(int status, void*) {
  // A process that has recorded nothing leaves no file.
  if (!has_journal_files()) return;
  if (Writer* writer = thread_writer()) writer->write(Exit{at(now_ns(), status & 0xff)});
}

void note_runtimes() {
  Session* session = recorder.session;
  if (session == nullptr || session->runtime_loaded != 0) return;
  interpose::for_each_object([&](const interpose::ElfObject& object) {
    if (object.is_xrt() || object.is_named({"libOpenCL"})) session->runtime_loaded = 1;
    return false;
  });
}

// With `xferprof run` the library is preloaded, and the environment names the journal. Other libraries'
// constructors may get here before ours has run.
std::atomic<bool> begun{false};

void attach_if_wanted() {
  if (!begun.exchange(true))
    if (const char* folder = secure_getenv(kFolderVariable)) start_recording(folder);
  if (recorder.generation != 1) attach();
}

// A library that does not depend on libc, as ICU's data, or that asks to come first, as valgrind's, is
// initialised before libc has set up the environment. Our own constructor follows libc's, and catches up.
void on_other_library_loaded() {
  if (begun || environ != nullptr) attach_if_wanted();
}

[[gnu::constructor]] void on_load() { attach_if_wanted(); }

void tell_participants() {
  for (Participant* participant = participants; participant != nullptr; participant = participant->next)
    participant->before_stop();
}

}  // namespace

void attach() {
  guarded([] {
    static std::atomic<bool> handlers_set{false};
    if (!handlers_set.exchange(true)) {
      pthread_atfork(before_fork, after_fork, after_fork_in_child);
      on_exit(note_exit, nullptr);
    }
    find_own_library();
    const interpose::Change change = interpose::bind_loaded_objects();
    if (change.unloaded) forget_sites();
    if (change.loaded) look_for_python();
    note_runtimes();
  });
}

void Participant::add() {
  next = participants;
  while (!participants.compare_exchange_weak(next, this)) continue;
  // Registered now, it runs before the runtime's own objects are destroyed.
  guarded([&] { atexit(before_stop); });
}

void finish_recording() {
  watcher::release_all();
  tell_participants();
  stop_recording();
}

}  // namespace xferprof::capture

// Every shared object calls this, if it is defined, as it is initialised. That gives word of each library
// that is loaded without a hook on dlopen, which would lose the caller's RPATH.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  xferprof::capture::on_other_library_loaded();
}
