#include "core/common/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/common/error.h"
#include "core/common/strings.h"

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

OutputFile::OutputFile(std::string path, Overwrite overwrite, FileKind kind, const std::string& written_as)
    : path_(std::move(path)), overwrite_(overwrite), kind_(std::move(kind)) {
  if (path_.empty()) fail("the output's name is empty");
  check_replaceable();
  for (int attempt = 0;; ++attempt) {
    temporary_path_ =
        fmt::format("{}{}{}-{}", written_as.empty() ? path_ : written_as, kTemporaryInfix, getpid(), attempt);
    removal_ = std::make_unique<OnInterruption>(OnInterruption::Action::remove, temporary_path_);
    const int descriptor = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST) continue;
    if (descriptor < 0) fail_write(path_);
    close(descriptor);
    return;
  }
}

OutputFile::~OutputFile() {
  if (removal_) unlink(temporary_path_.c_str());
}

void OutputFile::check_replaceable() const {
  struct stat existing {};
  if (stat(path_.c_str(), &existing) == 0) {
    if (!S_ISREG(existing.st_mode)) fail("cannot write {}: it is not a regular file", path_);
    if (existing.st_size > 0 && !kind_.recognises(head_of_file(path_))) {
      fail("{} exists and is not {}, so not even --force replaces it: choose another name, or remove it",
           path_, kind_.name);
    }
  }
  if (overwrite_ == Overwrite::no && lstat(path_.c_str(), &existing) == 0) fail_exists(path_);
}

void OutputFile::commit() {
  if (!flush_to_disk(temporary_path_)) fail_write(path_);
  check_replaceable();
  for (const auto& [suffix, signature] : kind_.companions) {
    const std::string companion = path_ + suffix;
    if (begins_with(head_of_file(companion), signature)) unlink(companion.c_str());
  }
  // link() refuses a name that was taken meanwhile. Where there are no hard links, look first and rename.
  if (overwrite_ == Overwrite::no && link(temporary_path_.c_str(), path_.c_str()) == 0) {
    unlink(temporary_path_.c_str());
  } else {
    if (overwrite_ == Overwrite::no && access(path_.c_str(), F_OK) == 0) fail_exists(path_);
    if (rename(temporary_path_.c_str(), path_.c_str()) != 0) fail_write(path_);
  }
  removal_.reset();
  flush_to_disk(folder_of(path_));
}

void OutputFile::remove_leftovers(const std::string& path) {
  const std::string prefix = fs::path(path).filename().string() + kTemporaryInfix;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_of(path), ignored)) {
    if (entry.path().filename().string().rfind(prefix, 0) == 0) fs::remove(entry.path(), ignored);
  }
}

void refuse_inputs(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (fs::equivalent(output, input, ignored))
      fail("{} exists and is an input (the trace itself, or a file that is read): choose another output",
           output);
  }
}

}  // namespace xferprof
