// A private folder under TMPDIR, removed with all in it.
#pragma once

#include <string>

namespace xferprof {

class TemporaryFolder {
 public:
  // Throws Error.
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::string path_;
  bool kept_ = false;
};

}  // namespace xferprof
