#include "core/capture/recorder.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <memory>
#include <utility>
#include <vector>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/names.h"

namespace xferprof::capture {

__thread ThreadState this_thread;

namespace {

struct Files {
  std::string folder;
  std::string token;  // empty until this process has something to record
  unsigned streams = 0;
  std::unique_ptr<Writer> names;
  std::vector<Writer*> of_threads;             // of this generation; each thread owns its own
  std::vector<std::unique_ptr<Writer>> spare;  // left by threads that ended
};

std::string own_command(const Session& session) {
  std::string command = read_small_file("/proc/self/cmdline");
  if (session.omit_arguments != 0) {
    command = command.substr(0, command.find('\0'));
    // A process that sets its own title runs its arguments into its name.
    const size_t space = command.find(' ');
    return space == std::string::npos || access(command.c_str(), F_OK) == 0 ? command
                                                                            : command.substr(0, space);
  }
  if (!command.empty()) command.pop_back();
  std::replace(command.begin(), command.end(), '\0', ' ');
  return command;
}

void open_process_files(Files& files, Session& session) {
  const int pid = getpid();
  char token[48];
  snprintf(token, sizeof token, "%020" PRId64 "-%d", now_ns(), pid);
  files.names = std::make_unique<Writer>(files.folder + "/" + token + ".names", session);
  files.token = token;
  files.names->write(Process{at(now_ns(), pid), process_start_ticks(pid), mpi_rank()}, own_command(session));
  send_names_to(files.names.get());
}

// The caller holds journal_lock.
void release_writer(Files& files) {
  std::unique_ptr<Writer> writer(std::exchange(this_thread.writer, nullptr));
  const bool current = std::exchange(this_thread.generation, 0) == generation();
  if (writer == nullptr || !current) return;
  files.of_threads.erase(std::find(files.of_threads.begin(), files.of_threads.end(), writer.get()));
  files.spare.push_back(std::move(writer));
}

void release_writer_at_thread_exit() {
  static pthread_key_t key;
  static const bool made = pthread_key_create(&key, [](void*) {
                             guarded([] {
                               const Locked locked(journal_lock);
                               release_writer(immortal<Files>());
                             });
                           }) == 0;
  if (made) pthread_setspecific(key, &this_thread);
}

// The caller holds journal_lock.
void begin_generation(Files& files) {
  ++recorder.generation;
  for (Writer* writer : files.of_threads) writer->detach();
  files.of_threads.clear();
  files.spare.clear();
  send_names_to(nullptr);
  files.names.reset();
  files.token.clear();
}

}  // namespace

int start_recording(const char* folder) {
  int error = ENOMEM;
  guarded([&] {
    const Locked locked(journal_lock);
    Session* session = recorder.session == nullptr ? map_session(folder) : nullptr;
    error = session != nullptr ? 0 : recorder.session != nullptr ? EBUSY : errno;
    if (session == nullptr) return;
    auto& files = immortal<Files>();
    files.folder = folder;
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
    const Locked locked(journal_lock);
    Session* session = recorder.session.exchange(nullptr);
    begin_generation(immortal<Files>());
    if (session != nullptr) detach_mapping(session, sizeof *session);
  });
}

void set_paused(bool paused) {
  if (recorder.paused.exchange(paused) == paused) return;
  if (Writer* writer = thread_writer()) writer->write(Pause{at(now_ns(), paused)});
}

std::string journal_path(const std::string& name) {
  const Locked locked(journal_lock);
  return recorder.session == nullptr ? "" : immortal<Files>().folder + "/" + name;
}

bool has_journal_files() {
  const Locked locked(journal_lock);
  return !immortal<Files>().token.empty();
}

bool is_within_window(Session& session) {
  const int64_t time_ns = now_ns();
  if (time_ns < session.begin_ns) return false;
  if (recorder.delayed.load(std::memory_order_relaxed)) recorder.delayed = false;
  if (time_ns < session.end_ns) return true;
  if (session.stop_cause != 0) session.lost_calls.fetch_add(1, std::memory_order_relaxed);
  return false;
}

Writer* renew_writer() {
  // An outer hook of this thread is still writing to the old one.
  if (this_thread.holds != 0) return nullptr;
  guarded([] {
    const Locked locked(journal_lock);
    auto& files = immortal<Files>();
    release_writer(files);
    if (Session* session = recorder.session) {
      if (files.token.empty()) open_process_files(files, *session);
      if (files.spare.empty())
        files.spare.push_back(std::make_unique<Writer>(
            files.folder + "/" + files.token + "." + std::to_string(files.streams++) + ".events", *session));
      files.of_threads.push_back(files.spare.back().get());
      this_thread.writer = files.spare.back().release();
      files.spare.pop_back();
      this_thread.writer->write(Thread{at(now_ns(), syscall(SYS_gettid))});
      release_writer_at_thread_exit();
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
