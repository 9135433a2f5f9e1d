#include "core/common/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/common/error.h"

namespace xferprof {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTemporaryInfix = ".partial-";

[[noreturn]] void fail_exists(const std::string& path) {
  fail("{} exists: choose another name, or replace it with --force", path);
}

[[noreturn]] void fail_write(const std::string& path) {
  fail("cannot write {}: {}", path, std::strerror(errno));
}

fs::path folder_of(const std::string& path) { return fs::absolute(path).parent_path(); }

bool flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool flushed = fsync(descriptor) == 0 || errno == EINVAL;
  close(descriptor);
  return flushed;
}

}  // namespace

OutputFile::OutputFile(std::string path, Overwrite overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  if (path_.empty()) fail("the output's name is empty");
  struct stat existing {};
  if (stat(path_.c_str(), &existing) == 0 && !S_ISREG(existing.st_mode)) {
    fail("cannot write {}: it is not a regular file", path_);
  }
  if (overwrite == Overwrite::no && lstat(path_.c_str(), &existing) == 0) fail_exists(path_);
  for (int attempt = 0; temporary_path_.empty(); ++attempt) {
    std::string candidate = fmt::format("{}{}{}-{}", path_, kTemporaryInfix, getpid(), attempt);
    const int descriptor = open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail_write(path_);
    close(descriptor);
    temporary_path_ = std::move(candidate);
  }
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_path_(std::exchange(other.temporary_path_, {})),
      overwrite_(other.overwrite_) {}

OutputFile::~OutputFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void OutputFile::commit() {
  if (!flush_to_disk(temporary_path_)) fail_write(path_);
  // link() refuses a name that was taken meanwhile. Where there are no hard links, look first and rename.
  if (overwrite_ == Overwrite::no && link(temporary_path_.c_str(), path_.c_str()) == 0) {
    unlink(temporary_path_.c_str());
  } else {
    if (overwrite_ == Overwrite::no && access(path_.c_str(), F_OK) == 0) fail_exists(path_);
    if (rename(temporary_path_.c_str(), path_.c_str()) != 0) fail_write(path_);
  }
  temporary_path_.clear();
  flush_to_disk(folder_of(path_));
}

void OutputFile::remove_leftovers(const std::string& path) {
  const std::string prefix = fs::path(path).filename().string() + kTemporaryInfix;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_of(path), ignored)) {
    if (entry.path().filename().string().rfind(prefix, 0) == 0) fs::remove(entry.path(), ignored);
  }
}

}  // namespace xferprof
