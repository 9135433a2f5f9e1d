#include "core/journal/escapes.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/journal/files.h"

namespace xferprof::journal {
namespace {

bool gains_privileges(const char* path, const struct stat& status) {
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0);
}

}  // namespace

Obstacle obstacle_in(const char* path) {
  struct stat status {};
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return Obstacle::none;
  if (gains_privileges(path, status)) return Obstacle::privileges;
  const File file(path, O_RDONLY);
  ElfW(Ehdr) header{};
  if (!file.read_at(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return Obstacle::none;
  if (header.e_ident[EI_CLASS] != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32)) return Obstacle::word_size;
  for (int i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!file.read_at(&segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
        segment.p_type == PT_INTERP)
      return Obstacle::none;
  }
  // The loader itself, run as a program, has no interpreter either.
  const std::string_view whole = path;
  return whole.substr(whole.rfind('/') + 1).rfind("ld-", 0) == 0 ? Obstacle::none : Obstacle::static_link;
}

std::atomic<int32_t>& Escapes::add(std::string_view path, Obstacle obstacle) {
  path.remove_prefix(path.size() - std::min(path.size(), sizeof(Program::path) - 1));
  for (Program& program : programs) {
    if (program.starts > 0 && program.obstacle == obstacle && path == program.path) {
      ++program.starts;
      return program.starts;
    }
  }
  const uint32_t index = used++;
  if (index >= std::size(programs)) {
    ++unlisted_starts;
    return unlisted_starts;
  }
  Program& program = programs[index];
  program.obstacle = obstacle;
  path.copy(program.path, path.size());
  program.starts = 1;
  return program.starts;
}

}  // namespace xferprof::journal
