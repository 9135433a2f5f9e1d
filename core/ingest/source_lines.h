// Turns return addresses into files and lines, passing over the runtimes' own frames and header wrappers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

struct Dwfl;
struct Dwfl_Module;

namespace xferprof::ingest {

struct ModuleFile {
  std::string path;
  int64_t bytes;
  int64_t changed_ns;
};

struct SourceLine {
  std::string file;  // empty without debug information
  int line = 0;
  std::string function;  // or else the module and offset
};

class SourceLines {
 public:
  // The user's frames at an address, innermost first: several where functions were inlined.
  const std::vector<SourceLine>& find(const ModuleFile& module, uint64_t return_address);
  // Modules that had been rebuilt or removed by the time of asking.
  const std::vector<std::string>& changed_modules() const { return changed_; }

 private:
  struct Opened {
    std::shared_ptr<Dwfl> session;
    Dwfl_Module* module = nullptr;
  };
  Dwfl_Module* open(const ModuleFile& module);
  std::vector<SourceLine> look_up(const ModuleFile& module, uint64_t return_address);

  std::map<std::pair<std::string, int64_t>, Opened> opened_;
  std::map<std::tuple<uint64_t, std::string, int64_t>, std::vector<SourceLine>> found_;
  std::vector<std::string> changed_;
};

}  // namespace xferprof::ingest
