// Every way in which libc starts a program: the recording follows it, or notes that it cannot. These run
// between a vfork and its exec, and in signal handlers, so they use only the stack.
#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>

#include "core/capture/child_environment.h"
#include "core/capture/recorder.h"
#include "core/interpose/hook.h"
#include "core/journal/files.h"

namespace xferprof::capture {
namespace {

using interpose::real;
using Strings = char* const*;

struct ProgramName {
  const char* name;
  bool on_path = false;   // it is looked for as a shell would
  int folder = AT_FDCWD;  // with an empty name, the program itself
};

// Returns whether there is such a program.
bool locate_program(const ProgramName& program, char (&path)[PATH_MAX]) {
  if (program.name == nullptr) return false;
  const auto is_in = [&](std::string_view folder) {
    const char* const first = folder.empty() ? program.name : folder.data();
    size_t used = 0;
    if (first[0] != '/' && program.folder != AT_FDCWD) {
      char link[32];
      snprintf(link, sizeof link, "/proc/self/fd/%d", program.folder);
      used = std::max<ssize_t>(0, readlink(link, path, sizeof path - 1));
    } else if (first[0] != '/' && getcwd(path, sizeof path) != nullptr) {
      used = std::strlen(path);
    }
    for (const std::string_view part : {folder, std::string_view(program.name)}) {
      if (used + part.size() + 2 > sizeof path) return false;
      if (used != 0 && !part.empty()) path[used++] = '/';
      used += part.copy(path + used, part.size());
    }
    path[used] = '\0';
    return access(path, X_OK) == 0;
  };
  if (!program.on_path || std::strchr(program.name, '/') != nullptr) return is_in({});
  const char* variable = getenv("PATH");
  for (std::string_view folders = variable != nullptr ? variable : "/bin:/usr/bin";;) {
    const size_t colon = folders.find(':');
    if (is_in(folders.substr(0, colon))) return true;
    if (colon == folders.npos) return false;
    folders.remove_prefix(colon + 1);
  }
}

// Returns the count that it has raised, if any. With `has_started`, a program that cannot be found counts
// too: the child of posix_spawn may have changed its folder first.
[[gnu::noinline]] std::atomic<int32_t>* note_if_escaping(const ProgramName& program,
                                                         const ChildEnvironment& environment, bool mended,
                                                         bool has_started) {
  Session* session = recorder.session.load(std::memory_order_acquire);
  if (session == nullptr || now_ns() >= session->end_ns) return nullptr;
  const Unnoticed unnoticed;
  char path[PATH_MAX];
  const bool found = locate_program(program, path);
  if (!found && !has_started) return nullptr;
  Obstacle obstacle = environment.obstacle(mended);
  if (obstacle == Obstacle::none && found) obstacle = obstacle_in(path);
  return obstacle != Obstacle::none ? &session->escapes.add(found ? path : program.name, obstacle) : nullptr;
}

// Calls `start` with the mended environment, which is `given` itself if that needs nothing.
template <class Start>
int with_environment(Strings given, Start start) {
  const int error = errno;
  const ChildEnvironment environment(given);
  errno = error;
  const size_t bytes = recorder.session != nullptr ? environment.bytes_to_mend() : 0;
  void* const memory = alloca(bytes + 1);
  return start(environment, bytes != 0 ? environment.mend(memory) : given);
}

// It returns only if it fails, so the note comes first.
template <class Exec>
int replace_process(const ProgramName& program, Strings given, Exec exec) {
  return with_environment(given, [&](const ChildEnvironment& environment, Strings variables) {
    std::atomic<int32_t>* const starts = note_if_escaping(program, environment, true, false);
    const int result = exec(variables);
    if (starts != nullptr) --*starts;
    return result;
  });
}

template <bool kOnPath>
int exec_with(const char* name, Strings arguments, Strings given) {
  return replace_process({name, kOnPath}, given, [&](Strings variables) {
    return real<exec_with<kOnPath>>()(name, arguments, variables);
  });
}
XFERPROF_HOOK(exec_with<false>, "execve");
XFERPROF_HOOK(exec_with<true>, "execvpe");

using Exec = int (*)(const char*, Strings);

int exec_with_own_environment(const ProgramName& program, Strings arguments, Exec unchanged) {
  const Strings given = environ;
  return replace_process(program, given, [&](Strings variables) {
    if (variables == given) return unchanged(program.name, arguments);
    return (program.on_path ? execvpe : execve)(program.name, arguments, variables);
  });
}

template <bool kOnPath>
int exec_array(const char* name, Strings arguments) {
  return exec_with_own_environment({name, kOnPath}, arguments, real<exec_array<kOnPath>>());
}
XFERPROF_HOOK(exec_array<false>, "execv");
XFERPROF_HOOK(exec_array<true>, "execvp");

// A list of arguments cannot be passed on, so these end in the form that takes an array.
template <bool kOnPath, bool kWithEnvironment>
int exec_list(const char* name, char* first, ...) {
  va_list list;
  size_t count = 0;
  va_start(list, first);
  for (const char* argument = first; argument != nullptr; argument = va_arg(list, char*)) ++count;
  va_end(list);
  auto* const arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = first;
  va_start(list, first);
  for (size_t i = 1; i <= count; ++i) arguments[i] = va_arg(list, char*);
  const Strings given = kWithEnvironment ? va_arg(list, Strings) : nullptr;
  va_end(list);
  if (!kWithEnvironment)
    return exec_with_own_environment({name, kOnPath}, arguments, kOnPath ? execvp : execv);
  return replace_process({name}, given,
                         [&](Strings variables) { return execve(name, arguments, variables); });
}
XFERPROF_HOOK((exec_list<false, false>), "execl");
XFERPROF_HOOK((exec_list<true, false>), "execlp");
XFERPROF_HOOK((exec_list<false, true>), "execle");

int exec_descriptor(int descriptor, Strings arguments, Strings given) {
  return replace_process({"", false, descriptor}, given, [&](Strings variables) {
    return real<exec_descriptor>()(descriptor, arguments, variables);
  });
}
XFERPROF_HOOK(exec_descriptor, "fexecve");

int exec_at(int folder, const char* name, Strings arguments, Strings given, int flags) {
  return replace_process({name, false, folder}, given, [&](Strings variables) {
    return real<exec_at>()(folder, name, arguments, variables, flags);
  });
}
XFERPROF_HOOK(exec_at, "execveat");

template <bool kOnPath>
int spawn(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Strings arguments, Strings given) {
  return with_environment(given, [&](const ChildEnvironment& environment, Strings variables) {
    const int error = real<spawn<kOnPath>>()(pid, name, actions, attributes, arguments, variables);
    if (error == 0) note_if_escaping({name, kOnPath}, environment, true, true);
    return error;
  });
}
XFERPROF_HOOK(spawn<false>, "posix_spawn");
XFERPROF_HOOK(spawn<true>, "posix_spawnp");

// These two read the process's own environment, which other threads share, so it cannot be mended here. If
// the shell has the library, it mends the rest.
void note_shell_if_escaping() {
  const Unnoticed unnoticed;
  note_if_escaping({"/bin/sh"}, ChildEnvironment(environ), false, false);
}

int run_shell(const char* command) {
  if (command != nullptr) note_shell_if_escaping();
  return real<run_shell>()(command);
}
XFERPROF_HOOK(run_shell, "system");

FILE* open_shell(const char* command, const char* mode) {
  note_shell_if_escaping();
  return real<open_shell>()(command, mode);
}
XFERPROF_HOOK(open_shell, "popen");

}  // namespace
}  // namespace xferprof::capture
