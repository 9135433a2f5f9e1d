#include "viewer_export/page/assets.h"

#include <set>
#include <stdexcept>

#include "core/common/embedded_file.h"

namespace xferprof {
const std::vector<EmbeddedFile>& viewer_files();
}

namespace xferprof::timeline {
namespace {

void append_module(std::string_view name, std::set<std::string_view>& seen, std::string& script) {
  if (!seen.insert(name).second) return;
  std::string_view text = viewer_file(name);
  constexpr std::string_view kFrom = " from \"./";
  // Imports stand before all code.
  for (size_t start = 0; (start = text.find("\nimport {")) != std::string_view::npos;) {
    const size_t file = text.find(kFrom, start) + kFrom.size();
    const size_t quote = text.find('"', file);
    append_module(text.substr(file, quote - file), seen, script);
    text.remove_prefix(text.find('\n', quote));
  }
  script += text;
}

}  // namespace

std::string_view viewer_file(std::string_view name) {
  for (const EmbeddedFile& file : viewer_files()) {
    if (file.name == name) return file.contents;
  }
  throw std::logic_error("the viewer has no file " + std::string(name));
}

std::string viewer_script() {
  std::set<std::string_view> seen;
  std::string script;
  append_module("main.js", seen, script);
  return script;
}

}  // namespace xferprof::timeline
