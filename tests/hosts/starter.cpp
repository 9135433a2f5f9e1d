// Starts a program in one of libc's ways, with its own environment changed first, and ends as that does.
//   starter WAY [-i] [-u NAME] [NAME=VALUE]... PROGRAM ARGUMENT ARGUMENT
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <functional>

#include "tests/hosts/host.h"

int main(int argc, char** argv) {
  constexpr int kCommandWords = 3;
  REQUIRE(argc >= 2 + kCommandWords);
  char** const command = argv + argc - kCommandWords;
  for (char** word = argv + 2; word != command; ++word) {
    if (std::strcmp(*word, "-i") == 0) {
      clearenv();
    } else if (std::strcmp(*word, "-u") == 0) {
      unsetenv(*++word);
    } else {
      putenv(*word);
    }
  }
  const char* const program = command[0];
  const std::string line = std::string(program) + " " + command[1] + " " + command[2];
  const auto spawned_by = [&](decltype(posix_spawn)* spawn) {
    pid_t child = 0;
    int status = -1;
    REQUIRE(spawn(&child, program, nullptr, nullptr, command, environ) == 0 &&
            waitpid(child, &status, 0) == child);
    return status;
  };
  const std::map<std::string, std::function<int()>> ways = {
      {"execv", [&] { return execv(program, command); }},
      {"execvp", [&] { return execvp(program, command); }},
      {"execve", [&] { return execve(program, command, environ); }},
      {"execvpe", [&] { return execvpe(program, command, environ); }},
      {"execl", [&] { return execl(program, program, command[1], command[2], nullptr); }},
      {"execlp", [&] { return execlp(program, program, command[1], command[2], nullptr); }},
      {"execle", [&] { return execle(program, program, command[1], command[2], nullptr, environ); }},
      {"fexecve", [&] { return fexecve(open(program, O_RDONLY), command, environ); }},
      {"execveat", [&] { return execveat(open("/", O_PATH), program + 1, command, environ, 0); }},
      {"posix_spawn", [&] { return spawned_by(posix_spawn); }},
      {"posix_spawnp", [&] { return spawned_by(posix_spawnp); }},
      {"system", [&] { return system(line.c_str()); }},
      {"popen", [&] { return pclose(popen(line.c_str(), "w")); }}};
  return ways.at(argv[1])() == 0 ? 0 : 1;
}
