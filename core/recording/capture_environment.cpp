#include "core/recording/capture_environment.h"

#include <unistd.h>

#include <cstring>
#include <sstream>

#include "core/common/error.h"
#include "core/journal/layout.h"

namespace xferprof {
namespace {

std::string variable_or_empty(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? value : "";
}

// The list without what an outer `xferprof run` put there, so that nothing is counted twice.
std::string without_ours(const char* name, std::string_view ours) {
  std::istringstream entries(variable_or_empty(name));
  std::string others;
  for (std::string entry; std::getline(entries, entry, ':');)
    if (entry.size() < ours.size() || entry.substr(entry.size() - ours.size()) != ours)
      others += (others.empty() ? "" : ":") + entry;
  return others;
}

std::string join_lists(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

}  // namespace

// The lists that name our files cannot hold a space or a colon, so such a path is reached by a link.
std::string CaptureEnvironment::plain_path(const std::string& path, const std::string& name) {
  if (path.find_first_of(" :") == std::string::npos) return path;
  if (!links_) links_.emplace("xferprof-");
  std::string link = links_->path() + "/" + name;
  if (symlink(path.c_str(), link.c_str()) != 0) fail("cannot make {}: {}", link, std::strerror(errno));
  return link;
}

CaptureEnvironment::CaptureEnvironment(const std::string& library_path, const std::string& python_hooks) {
  using journal::kLibraryName;
  if (access(library_path.c_str(), R_OK) != 0)
    fail("{} is missing: the installation is incomplete", library_path);
  const std::string library = plain_path(library_path, kLibraryName);
  const std::string hooks = plain_path(python_hooks, "python");
  variables_ = {{"LD_PRELOAD", join_lists(without_ours("LD_PRELOAD", kLibraryName), library)},
                {"OPENCL_LAYERS", join_lists(without_ours("OPENCL_LAYERS", kLibraryName), library)},
                {"PYTHONPATH", join_lists(hooks, without_ours("PYTHONPATH", "share/xferprof/python"))},
                {journal::kPythonHooksVariable, hooks},
                {"ASAN_OPTIONS", join_lists(variable_or_empty("ASAN_OPTIONS"), journal::kAsanOption)}};
}

CaptureEnvironment::Variables CaptureEnvironment::for_journal(const std::string& journal) const {
  Variables variables = variables_;
  variables.emplace_back(journal::kFolderVariable, journal);
  return variables;
}

}  // namespace xferprof
