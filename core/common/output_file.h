// A file that appears whole or not at all, and replaces another only when told to.
#pragma once

#include <string>

namespace xferprof {

enum class Overwrite { no, yes };

// Write to temporary_path(), then commit(). Without a commit nothing is left behind.
class OutputFile {
 public:
  // Throws Error if `path` exists and may not be replaced, or if its folder cannot be written.
  OutputFile(std::string path, Overwrite overwrite);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  const std::string& temporary_path() const { return temporary_path_; }

  // Returns once the file is on disk under its name.
  void commit();

  // Removes the temporary files that killed writers of `path` left.
  static void remove_leftovers(const std::string& path);

 private:
  std::string path_;
  std::string temporary_path_;
  Overwrite overwrite_;
};

}  // namespace xferprof
