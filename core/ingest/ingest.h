// Turns a journal into the rows of a trace.
#pragma once

#include <functional>
#include <stdexcept>

#include "core/ingest/overhead.h"
#include "core/ingest/simulated_time.h"

namespace xferprof::ingest {

// What a journal does not hold. Either may be empty.
struct Sources {
  // Asked only if the journal has runs in hardware emulation.
  std::function<std::vector<ExactRun>(const journal::Session& session, Ns duration_ns)> exact_runs;
  DriverCostSource driver_costs;
};

// The journal may be damaged or still growing: what is whole is added, and the rest becomes a diagnostic.
// Everything here throws std::runtime_error if it cannot be read at all.
class JournalIngest {
 public:
  // A record has appeared that belongs before some that were taken. The rows so far must be thrown away.
  struct TooEarly : std::runtime_error {
    TooEarly() : std::runtime_error("the journal was read too early") {}
  };

  JournalIngest(const std::string& folder, TraceWriter& writer);
  JournalIngest(const JournalIngest&) = delete;
  JournalIngest& operator=(const JournalIngest&) = delete;
  ~JournalIngest();

  // Takes the records up to a time on the journal's clock, which is well in the past, or until `interrupted`.
  void catch_up(int64_t until_ns, const std::function<bool()>& interrupted);
  // Takes the rest. The caller finalises and commits.
  void finish(const Sources& sources = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace xferprof::ingest
