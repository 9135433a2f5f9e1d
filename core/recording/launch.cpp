#include "core/recording/launch.h"

#include <unistd.h>

#include <cstring>
#include <optional>
#include <sstream>

#include "core/common/error.h"
#include "core/journal/layout.h"
#include "core/recording/child.h"
#include "core/recording/installation.h"
#include "core/recording/program.h"
#include "core/recording/temporary_folder.h"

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

// The lists that name our files cannot hold a space or a colon, so such a path is reached by a link.
class PlainPaths {
 public:
  std::string of(const std::string& path, const std::string& name) {
    if (path.find_first_of(" :") == std::string::npos) return path;
    if (!links_) links_.emplace("xferprof-");
    std::string link = links_->path() + "/" + name;
    if (symlink(path.c_str(), link.c_str()) != 0) fail("cannot make {}: {}", link, std::strerror(errno));
    return link;
  }

 private:
  std::optional<TemporaryFolder> links_;
};

ChildOptions prepare_child(const std::vector<std::string>& command, PlainPaths& plain) {
  constexpr const char* kLibraryName = "libxferprof_capture.so";
  ChildOptions child{find_program(command.front()), command};
  if (access(installed_capture_library().c_str(), R_OK) != 0)
    fail("{} is missing: the installation is incomplete", installed_capture_library());
  const std::string library = plain.of(installed_capture_library(), kLibraryName);
  const std::string mode = variable_or_empty("XCL_EMULATION_MODE");
  child.own_process_group = mode == "hw_emu" || mode == "sw_emu";
  child.environment = {
      {"LD_PRELOAD", join_lists(without_ours("LD_PRELOAD", kLibraryName), library)},
      {"OPENCL_LAYERS", join_lists(without_ours("OPENCL_LAYERS", kLibraryName), library)},
      {"PYTHONPATH", join_lists(plain.of(installed_python_hooks(), "python"),
                                without_ours("PYTHONPATH", "share/xferprof/python"))},
      // AddressSanitizer refuses to start unless it is the first library, though ours defines nothing that it
      // does.
      {"ASAN_OPTIONS", join_lists("verify_asan_link_order=0", variable_or_empty("ASAN_OPTIONS"))}};
  return child;
}

}  // namespace

Launched launch(const std::vector<std::string>& command, const RecordingOptions& options,
                const std::function<void(const std::string&)>& warn) {
  if (command.empty())
    fail("no program was given: write it after --, as in `xferprof run -- ./host design.xclbin`");
  PlainPaths plain;
  ChildOptions child = prepare_child(command, plain);
  const std::string obstacle = obstacle_to_capture(child.path);
  std::string words;
  for (const std::string& word : command) words += (words.empty() ? "" : " ") + word;
  Recording recording(options, words, obstacle);
  if (!obstacle.empty()) warn(obstacle);
  child.environment.emplace_back(journal::kFolderVariable, recording.journal());

  Launched launched{0, recording.trace_path()};
  try {
    launched.exit_status = run_child(child, [&](int pid) { recording.set_program(pid); });
  } catch (const Error&) {
    recording.discard();
    throw;
  }
  try {
    recording.finish(launched.exit_status);
  } catch (const std::exception& error) {
    launched.failure = error.what();
  }
  return launched;
}

}  // namespace xferprof
