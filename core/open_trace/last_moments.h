// The last part of a recording, again and again as it goes on.
#pragma once

#include <memory>

#include "core/store/reader.h"

namespace xferprof {

class JournalTail;

class LastMoments {
 public:
  LastMoments(std::string trace_path, Ns length_ns);
  ~LastMoments();

  struct Look {
    TraceReader trace;
    Selection selection;
    Interval time;  // from the recording's start
    bool goes_on;
  };
  // Each reads only what has come since the one before. Throws Error.
  Look look();

 private:
  Look look_at_journal();
  Look look_at_trace() const;

  std::string path_;
  Ns length_ns_;
  std::unique_ptr<JournalTail> tail_;
};

}  // namespace xferprof
