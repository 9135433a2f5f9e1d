#include "core/ingest/program_file.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/journal/files.h"

namespace xferprof::ingest {
namespace {

using Words = std::initializer_list<std::string_view>;

// Small tools are all that is worth ruling out, and a larger file is not read.
constexpr off_t kLargestProgramBytes = off_t{64} << 20;

// The text in which a program names what it uses.
struct ProgramText {
  std::string text;
  bool is_imports;  // the names of its libraries and their symbols; otherwise the whole file
};

template <class Value>
Value value_at(std::string_view image, uint64_t offset_bytes) {
  Value value{};
  if (offset_bytes <= image.size() && sizeof value <= image.size() - offset_bytes)
    std::memcpy(&value, image.data() + offset_bytes, sizeof value);
  return value;
}

// None for a script, or a file that cannot be read.
std::optional<ProgramText> text_of_program(const std::string& path) {
  const journal::File file(path.c_str(), O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (!file || fstat(file.descriptor(), &status) != 0 || status.st_size > kLargestProgramBytes) return {};
  std::string image(status.st_size, '\0');
  if (!file.read_at(image.data(), image.size(), 0) || image.rfind(ELFMAG, 0) != 0) return {};
  const auto header = value_at<ElfW(Ehdr)>(image, 0);
  const auto section = [&](uint64_t index) {
    return value_at<ElfW(Shdr)>(image, header.e_shoff + index * sizeof(ElfW(Shdr)));
  };
  const bool is_native = header.e_ident[EI_CLASS] == (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32);
  for (unsigned i = 0; is_native && i < header.e_shnum; ++i) {
    if (section(i).sh_type != SHT_DYNSYM) continue;
    const ElfW(Shdr) names = section(section(i).sh_link);
    // A static program that can be loaded anywhere has this table too, with nothing in it.
    if (names.sh_size > 1 && names.sh_offset < image.size())
      return ProgramText{image.substr(names.sh_offset, names.sh_size), true};
  }
  return ProgramText{std::move(image), false};
}

bool mentions_any(std::string_view text, Words words) {
  return std::any_of(words.begin(), words.end(), [&](auto word) { return text.find(word) != text.npos; });
}

// A name may be stored as the end of a longer one, so only its own end is certain.
bool imports_any(std::string_view names, Words symbols) {
  return std::any_of(symbols.begin(), symbols.end(),
                     [&](auto symbol) { return names.find(std::string(symbol) + '\0') != names.npos; });
}

// Those that the system's own tools link, none of which loads a runtime or starts a program for its caller.
bool links_only_basic_libraries(std::string_view names) {
  const Words basic = {"libc.",     "libm.",      "ld-",     "libdl.",        "librt.",   "libpthread.",
                       "libgcc_s.", "libstdc++.", "libacl.", "libattr.",      "libcap.",  "libselinux.",
                       "libpcre",   "libgmp.",    "libz.",   "libtinfo.",     "libuuid.", "libblkid.",
                       "libmount.", "libproc",    "libpci.", "libsmartcols.", "libkmod.", "libudev."};
  for (size_t start = 0; start < names.size();) {
    const std::string_view name = names.substr(start, names.find('\0', start) - start);
    start += name.size() + 1;
    if (name.find(".so") != name.npos &&
        std::none_of(basic.begin(), basic.end(), [&](auto prefix) { return name.rfind(prefix, 0) == 0; }))
      return false;
  }
  return true;
}

}  // namespace

bool may_use_a_device(const std::string& path) {
  const std::optional<ProgramText> program = text_of_program(path);
  if (!program) return true;
  if (!program->is_imports)
    return mentions_any(program->text, {"xclbin", "libxrt", "OpenCL", "clGetPlatformIDs"});
  return imports_any(program->text, {"dlopen", "dlmopen"}) || !links_only_basic_libraries(program->text);
}

bool may_start_programs(const std::string& path) {
  const std::optional<ProgramText> program = text_of_program(path);
  if (!program) return true;
  // libc's execvp and system name the shell, and Go's errors the call.
  if (!program->is_imports) return mentions_any(program->text, {"/bin/sh", "execve", "fork/exec"});
  return imports_any(program->text, {"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp",
                                     "execvpe", "posix_spawn", "posix_spawnp", "system", "popen"});
}

}  // namespace xferprof::ingest
