#include "core/common/temporary_folder.h"

#include <cstring>
#include <filesystem>

#include "core/common/error.h"

namespace xferprof {

TemporaryFolder::TemporaryFolder(const std::string& prefix) {
  const char* variable = getenv("TMPDIR");
  const std::string parent = variable != nullptr && variable[0] == '/' ? variable : "/tmp";
  path_ = parent + "/" + prefix + "XXXXXX";
  if (mkdtemp(path_.data()) == nullptr)
    fail("cannot make a folder in {}: {}; TMPDIR names another place", parent, std::strerror(errno));
  removal_.emplace(OnInterruption::Action::remove_with_files, path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (removal_) std::filesystem::remove_all(path_, ignored);
}

}  // namespace xferprof
