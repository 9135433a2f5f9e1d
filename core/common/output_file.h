// A file that appears whole or not at all, and replaces another only when told to.
#pragma once

#include <memory>
#include <string>

#include "core/common/file_kind.h"
#include "core/common/interruption.h"

namespace xferprof {

enum class Overwrite { no, yes };

// Write to temporary_path(), then commit(). Without a commit nothing is left behind.
class OutputFile {
 public:
  // Throws Error if `path` exists and may not be replaced, or if its folder cannot be written. Even
  // Overwrite::yes replaces only an empty file or one of this kind. Until it is committed it lies
  // beside `path`, or beside `written_as`, which must be on the same file system.
  OutputFile(std::string path, Overwrite overwrite, FileKind kind = trace_kind(),
             const std::string& written_as = "");
  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  const std::string& temporary_path() const { return temporary_path_; }

  // Returns once the file is on disk under its name.
  void commit();

  // Removes the temporary files that killed writers of `path` left.
  static void remove_leftovers(const std::string& path);

 private:
  void check_replaceable() const;

  std::string path_;
  std::string temporary_path_;
  Overwrite overwrite_;
  FileKind kind_;
  std::unique_ptr<OnInterruption> removal_;  // while the temporary file is this object's
};

// Throws Error if `output` is one of the `inputs`, under any name.
void refuse_inputs(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace xferprof
