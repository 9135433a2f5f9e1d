#include "core/recording/installation.h"

#include <filesystem>

namespace xferprof {
namespace {

std::filesystem::path installation_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace

std::string installed_capture_library() {
  return installation_prefix() / "lib/xferprof/libxferprof_capture.so";
}

std::string installed_python_hooks() { return installation_prefix() / "share/xferprof/python"; }

}  // namespace xferprof
