#include "core/doctor/probes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/common/error.h"

namespace xferprof {

std::string ask_in_child(const std::function<std::string()>& probe) {
  constexpr unsigned kPatienceS = 10;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  const pid_t child = fork();
  if (child == 0) {
    alarm(kPatienceS);
    dup2(ends[1], STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    const std::string answer = probe();
    _exit(write(STDOUT_FILENO, answer.data(), answer.size()) < 0 ? 1 : 0);
  }
  const int cause = errno;
  close(ends[1]);
  std::string answer;
  char block[4096];
  for (ssize_t got; (got = read(ends[0], block, sizeof block)) > 0;) answer.append(block, got);
  close(ends[0]);
  if (child < 0) fail("cannot start a process: {}", std::strerror(cause));
  int status = 0;
  waitpid(child, &status, 0);
  return status == 0 ? answer : "";
}

LoadedLibrary try_loading(const std::string& name) {
  // The answer is the last line, since a library may print as it loads. A path starts with a slash.
  const std::string output = ask_in_child([&]() -> std::string {
    void* handle = dlopen(name.c_str(), RTLD_LAZY);
    link_map* map = nullptr;
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
      return std::string("\n!") + dlerror();
    std::error_code ignored;
    return "\n" + std::filesystem::canonical(map->l_name, ignored).string();
  });
  const std::string answer = output.substr(output.rfind('\n') + 1);
  if (answer.empty()) return {"", name + " crashed or hung as it loaded"};
  return answer[0] == '/' ? LoadedLibrary{answer, ""} : LoadedLibrary{"", answer.substr(1)};
}

std::string ask_python(const char* code) {
  return ask_in_child([&] {
    execlp("python3", "python3", "-c", code, nullptr);
    return std::string();
  });
}

}  // namespace xferprof
