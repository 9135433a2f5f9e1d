#include "core/recording/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "core/common/error.h"
#include "core/journal/escapes.h"

namespace xferprof {
namespace {

// 0 or an errno.
int why_not_runnable(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || access(path.c_str(), X_OK) != 0) return errno;
  return S_ISDIR(file.st_mode) ? EISDIR : 0;
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (const int error = why_not_runnable(name)) fail("cannot run {}: {}", name, std::strerror(error));
    return name;
  }
  const char* variable = getenv("PATH");
  std::istringstream folders(variable != nullptr ? variable : "/usr/bin:/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (why_not_runnable(path) == 0) return path;
  }
  fail("cannot run {}: it is not on PATH{}", name,
       why_not_runnable(name) == 0 ? "; for the one here, write ./" + name : "");
}

std::string obstacle_to_capture(const std::string& path) {
  switch (journal::obstacle_in(path.c_str())) {
    case journal::Obstacle::privileges:
      return path +
             " is setuid or setgid, or has capabilities, so the loader will not add the capture library to "
             "it";
    case journal::Obstacle::word_size:
      return path + " is for another word size than this xferprof";
    case journal::Obstacle::static_link:
      return path +
             " is linked statically, so its own calls cannot be hooked; link it with XRT's or OpenCL's "
             "shared libraries";
    default:
      return "";
  }
}

}  // namespace xferprof
