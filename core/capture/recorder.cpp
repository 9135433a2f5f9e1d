#include "core/capture/recorder.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <memory>
#include <utility>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/names.h"
#include "core/capture/own_thread.h"

namespace xferprof::capture {

__thread ThreadState this_thread;

namespace {

// A thread's first record may be an annotation from a signal handler that has interrupted malloc, so nothing
// on the way to a new writer calls that.
struct ListedWriter : Writer {
  using Writer::Writer;
  ListedWriter* next = nullptr;

  static void* operator new(size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return memory;
  }
  static void operator delete(void* memory) { munmap(memory, sizeof(ListedWriter)); }
};

void push_writer(ListedWriter*& list, ListedWriter* writer) { writer->next = std::exchange(list, writer); }
ListedWriter* pop_writer(ListedWriter*& list) { return std::exchange(list, list->next); }

struct Files {
  std::string folder;
  char token[48] = "";  // empty until this process has something to record
  unsigned streams = 0;
  std::unique_ptr<ListedWriter> names;
  ListedWriter* of_threads = nullptr;  // of this generation; each thread owns its own
  ListedWriter* spare = nullptr;       // left by threads that ended
  pthread_key_t thread_exit{};
  bool sees_thread_exit = false;
  char scratch[PATH_MAX];  // a handler's stack may be small
};

std::string_view own_command(const Session& session, char (&memory)[PATH_MAX]) {
  std::string_view command = read_start_of("/proc/self/cmdline", memory, sizeof memory - 1);
  memory[command.size()] = '\0';
  if (session.omit_arguments != 0) {
    command = memory;
    // A process that sets its own title runs its arguments into its name.
    const size_t space = command.find(' ');
    return space == command.npos || access(memory, F_OK) == 0 ? command : command.substr(0, space);
  }
  if (!command.empty()) command.remove_suffix(1);
  std::replace(memory, memory + command.size(), '\0', ' ');
  return command;
}

void open_process_files(Files& files, Session& session) {
  const int pid = getpid();
  char token[sizeof files.token];
  snprintf(token, sizeof token, "%020" PRId64 "-%d", now_ns(), pid);
  snprintf(files.scratch, sizeof files.scratch, "%s/%s.names", files.folder.c_str(), token);
  files.names = std::make_unique<ListedWriter>(files.scratch, session);
  std::memcpy(files.token, token, sizeof token);
  files.names->write(Process{at(now_ns(), pid), start_ticks_in(), mpi_rank()},
                     own_command(session, files.scratch));
  send_names_to(files.names.get());
}

// The caller holds journal_lock.
Writer* take_writer(Files& files, Session& session) {
  if (files.token[0] == '\0') open_process_files(files, session);
  if (files.spare == nullptr) {
    snprintf(files.scratch, sizeof files.scratch, "%s/%s.%u.events", files.folder.c_str(), files.token,
             files.streams++);
    push_writer(files.spare, new ListedWriter(files.scratch, session));
  }
  push_writer(files.of_threads, pop_writer(files.spare));
  if (files.sees_thread_exit) pthread_setspecific(files.thread_exit, &this_thread);
  return files.of_threads;
}

// The caller holds journal_lock.
void release_writer(Files& files) {
  std::unique_ptr<ListedWriter> writer(
      static_cast<ListedWriter*>(std::exchange(this_thread.writer, nullptr)));
  const bool current = std::exchange(this_thread.generation, 0) == generation();
  if (writer == nullptr || !current) return;
  ListedWriter** link = &files.of_threads;
  while (*link != writer.get()) link = &(*link)->next;
  pop_writer(*link);
  push_writer(files.spare, writer.release());
}

void release_writer_at_thread_exit(void*) {
  guarded([] {
    const JournalLocked locked(journal_lock);
    release_writer(immortal<Files>());
  });
}

// The caller holds journal_lock.
void begin_generation(Files& files) {
  ++recorder.generation;
  while (files.of_threads != nullptr) pop_writer(files.of_threads)->detach();
  while (files.spare != nullptr) delete pop_writer(files.spare);
  send_names_to(nullptr);
  files.names.reset();
  files.token[0] = '\0';
}

// In a time namespace, or on another machine, this process has another clock than the recorder.
void use_counter_if_true(const CounterFit& fit) {
  constexpr int64_t kToleranceNs = 10'000;
  CounterLine line;
  const bool whole = fit.read(line);
  const int64_t before_ns = read_clock_ns(CLOCK_MONOTONIC);
  const uint64_t ticks = read_counter();
  const int64_t after_ns = read_clock_ns(CLOCK_MONOTONIC);
  if (whole && line.covers(ticks) && line.time_ns(ticks) > before_ns - kToleranceNs &&
      line.time_ns(ticks) < after_ns + kToleranceNs)
    counter_fit = &fit;
}

}  // namespace

int start_recording(const char* folder) {
  int error = ENOMEM;
  guarded([&] {
    const JournalLocked locked(journal_lock);
    Session* session = recorder.session == nullptr ? map_session(folder) : nullptr;
    error = session != nullptr ? 0 : recorder.session != nullptr ? EBUSY : errno;
    if (session == nullptr) return;
    auto& files = immortal<Files>();
    files.folder = folder;
    // Made early, because libc allocates for a thread's keys beyond the first few.
    if (!files.sees_thread_exit)
      files.sees_thread_exit = pthread_key_create(&files.thread_exit, release_writer_at_thread_exit) == 0;
    begin_generation(files);
    ++session->processes;
    recorder.paused = false;
    recorder.delayed = now_ns() < session->begin_ns;
    recorder.session = session;
  });
  return error;
}

void stop_recording() {
  guarded([] {
    const JournalLocked locked(journal_lock);
    Session* session = recorder.session.exchange(nullptr);
    counter_fit = nullptr;
    begin_generation(immortal<Files>());
    if (session != nullptr) detach_mapping(session, sizeof *session);
  });
}

void set_paused(bool paused) {
  if (recorder.paused.exchange(paused) == paused) return;
  if (Writer* writer = thread_writer()) writer->write_anywhere(Pause{at(now_ns(), paused)});
}

std::string journal_path(const std::string& name) {
  const JournalLocked locked(journal_lock);
  return recorder.session == nullptr ? "" : immortal<Files>().folder + "/" + name;
}

bool has_journal_files() {
  const JournalLocked locked(journal_lock);
  return immortal<Files>().token[0] != '\0';
}

bool is_within_window(Session& session) {
  const int64_t time_ns = now_ns();
  if (time_ns < session.begin_ns) return false;
  if (recorder.delayed.load(std::memory_order_relaxed)) recorder.delayed = false;
  if (time_ns < session.end_ns) return true;
  if (session.stop_cause != 0) session.lost_calls.fetch_add(1, std::memory_order_relaxed);
  return false;
}

void note_first_use(int64_t start_ns) {
  Session* session = recorder.session;
  if (session != nullptr && this_thread.inside != kOwnThread) session->first_uses_ns += now_ns() - start_ns;
}

Writer* renew_writer() {
  // An outer hook of this thread is still writing to the old one.
  if (this_thread.holds != 0) return nullptr;
  guarded([] {
    const JournalLocked locked(journal_lock);
    auto& files = immortal<Files>();
    if (this_thread.generation == generation()) return;  // a signal handler has just done it
    release_writer(files);
    if (Session* session = recorder.session) {
      use_counter_if_true(session->counter_fit);
      const int64_t start_ns = now_ns();
      this_thread.writer = take_writer(files, *session);
      this_thread.writer->write(Thread{at(now_ns(), syscall(SYS_gettid))});
      note_first_use(start_ns);
    }
    this_thread.generation = generation();
  });
  return this_thread.writer;
}

Op new_op() {
  static std::atomic<uint32_t> last{0};
  const uint32_t number = last.fetch_add(1, std::memory_order_relaxed) + 1;
  return number != 0 ? Op{number} : new_op();
}

void forget_parents_files() { begin_generation(immortal<Files>()); }

}  // namespace xferprof::capture
