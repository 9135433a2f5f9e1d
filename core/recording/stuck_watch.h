// For --stuck-after: says at once what has not finished in time, and on which line.
#pragma once

#include <set>

#include "core/ingest/names.h"
#include "core/recording/journal_tail.h"

namespace xferprof {

class StuckWatch {
 public:
  StuckWatch(const std::string& journal, Ns patience_ns) : tail_(journal), patience_ns_(patience_ns) {}

  // A sentence for each line on which something has newly been open for too long at this time.
  std::vector<std::string> look(int64_t time_ns);

 private:
  std::string describe(const JournalTail::OpenInProcess& open, int64_t time_ns);

  JournalTail tail_;
  Ns patience_ns_;
  Catalog catalog_;
  ingest::SourceLines lines_;
  std::set<std::tuple<std::string, OpenWork::Kind, journal::Site>> told_;
};

}  // namespace xferprof
