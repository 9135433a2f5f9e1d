// A private folder under TMPDIR, removed with all in it.
#pragma once

#include <optional>
#include <string>

#include "core/common/interruption.h"

namespace xferprof {

class TemporaryFolder {
 public:
  // Throws Error.
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  void keep() { removal_.reset(); }

 private:
  std::string path_;
  std::optional<OnInterruption> removal_;  // unless it is kept
};

}  // namespace xferprof
