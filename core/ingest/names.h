// One process's texts, functions and sites, entered in the catalog as they are used.
#pragma once

#include <optional>
#include <set>

#include "core/ingest/context.h"
#include "core/ingest/source_lines.h"

namespace xferprof::ingest {

// What users call a file, as `In[7]` for the one that holds a notebook's cell. Calls and samples share these.
using FileAliases = std::map<std::string, std::string>;

class Names {
 public:
  // `path` may be empty, or the file damaged: what is not there has no name.
  Names(Catalog& catalog, SourceLines& lines, FileAliases& aliases, const std::string& path);

  // Takes in the names that were given since. Returns false if one would have changed a site that is in use.
  bool read_on();

  const std::optional<journal::Process>& process() const { return process_; }
  const std::string& command() const { return command_; }
  bool damaged() const { return damaged_; }

  const std::string& string(journal::Text text) const;
  TextId text(journal::Text text);

  struct Origin {
    FunctionId function;
    SiteId site;
    Api api;
    CallRole role;
    bool from_python;
  };
  Origin origin(uint32_t function, journal::Site site);
  // The user's frames of a sample or, if it has none, the module that it was in.
  SiteId sampled_stack(journal::Site innermost);

 private:
  struct Entry {
    journal::Type type = journal::Type::none;
    std::string text;
    union {
      journal::FunctionName function;
      journal::Module module;
      journal::CodeSite code;
      journal::SourceSite source;
      journal::StackFrame frame;
    };
    TextId text_id{};
    FunctionId function_id{};
    FunctionId pynq_function_id{};
    std::optional<SiteId> site_id;
  };
  template <class Record>
  void keep(const journal::Head& head, Record Entry::*field);
  Entry* find(uint32_t id, journal::Type type);
  // Both give the user's frames, innermost first.
  std::vector<SourceLine> python_frames(const Entry& site);
  std::vector<SourceLine> native_frames(const Entry& site);
  SiteId resolve(const Entry& site);
  SourceLine python_line(const journal::SourceSite& source) const;
  Entry* find_frame(journal::Site site);
  std::vector<SourceLine> sampled_frames(const Entry& frame);

  Catalog& catalog_;
  SourceLines& lines_;
  FileAliases& aliases_;
  std::optional<journal::StreamReader> reader_;
  std::set<journal::Text> files_in_use_;
  std::vector<Entry> entries_;  // by id, from 1
  std::optional<journal::Process> process_;
  std::string command_;
  bool damaged_ = false;
};

}  // namespace xferprof::ingest
