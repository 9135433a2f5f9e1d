#include "core/recording/program.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "core/common/error.h"
#include "core/journal/files.h"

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
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && (((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
                                           ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid())))
    return path + " is setuid or setgid, so the loader will not add the capture library to it";
  const journal::File file(path.c_str(), O_RDONLY);
  ElfW(Ehdr) header{};
  if (!file.read_at(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return "";
  if (header.e_ident[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32))
    return path + " is for another word size than this xferprof";
  for (int i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!file.read_at(&segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
        segment.p_type == PT_INTERP)
      return "";
  }
  // The loader itself, run as a program, has no interpreter either.
  if (path.substr(path.rfind('/') + 1).rfind("ld-", 0) == 0) return "";
  return path +
         " is linked statically, so its own calls cannot be hooked; link it with XRT's or OpenCL's shared "
         "libraries";
}

}  // namespace xferprof
