// Questions to the system that might crash or hang, asked from a child process.
#pragma once

#include <functional>
#include <string>

namespace xferprof {

// What `probe` returns; empty if it crashed or took over ten seconds.
std::string ask_in_child(const std::function<std::string()>& probe);

struct LoadedLibrary {
  std::string path;   // with links resolved; empty if it did not load
  std::string fault;  // the dynamic loader's reason
};

// Loads a library as a host program would: by its path, or else through LD_LIBRARY_PATH and the system's
// list.
LoadedLibrary try_loading(const std::string& name);

// What `python3 -c CODE` prints.
std::string ask_python(const char* code);

}  // namespace xferprof
