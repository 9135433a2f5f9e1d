// Takes out of a trace what says whose it is, before a page or an export is made of it.
#pragma once

#include <set>

#include "core/store/reader.h"

namespace xferprof {

// What a catalog knows of its machines, its user and its programs' arguments.
class Redaction {
 public:
  explicit Redaction(const Catalog& catalog);

  // The text with ~ for a home folder, HOST for a host's name and BOOT for a boot id.
  std::string apply(std::string text) const;

  // The same rows with a catalog in which hosts, boot ids and home folders are empty, commands have no
  // arguments, and no other text repeats them. Queries of the result see that catalog too.
  TraceReader apply(const TraceReader& trace) const;

 private:
  std::string without_arguments(std::string text) const;

  std::set<std::string, std::greater<>> homes_;  // a folder comes before those that hold it
  std::set<std::string, std::greater<>> hosts_;
  std::string boot_id_;
  std::map<std::string, std::string, std::greater<>> programs_;  // by command
};

inline TraceReader redacted(const TraceReader& trace) { return Redaction(trace.catalog()).apply(trace); }

}  // namespace xferprof
