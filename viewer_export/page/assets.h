// The viewer's files, which are embedded at build time.
#pragma once

#include <string>
#include <string_view>

namespace xferprof::timeline {

std::string_view viewer_file(std::string_view name);

// main.js and what it imports as one module, since a page that is one file has nowhere to import from. The
// modules thus share a scope: they import by name only, and their top-level names are unique.
std::string viewer_script();

}  // namespace xferprof::timeline
