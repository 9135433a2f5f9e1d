// The environment variables under which a new process records itself.
#pragma once

#include <optional>
#include <vector>

#include "core/common/temporary_folder.h"

namespace xferprof {

// They hold for as long as this lives.
class CaptureEnvironment {
 public:
  using Variables = std::vector<std::pair<std::string, std::string>>;

  // Throws Error if the library is missing.
  CaptureEnvironment(const std::string& library_path, const std::string& python_hooks);
  Variables for_journal(const std::string& journal) const;

 private:
  std::string plain_path(const std::string& path, const std::string& name);

  std::optional<TemporaryFolder> links_;
  Variables variables_;
};

}  // namespace xferprof
