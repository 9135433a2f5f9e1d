// Makes a trace of a journal: all at once, or for the most part while the program still runs.
#pragma once

#include "core/analysis/model/calibration.h"
#include "core/ingest/ingest.h"
#include "core/recording/background_thread.h"
#include "core/recording/driver_costs.h"

namespace xferprof {

class JournalTail;

// A diagnostic on how the recording ended; none if the message is empty.
struct RecordingState {
  std::string kind;
  std::string message;
};

class JournalToTrace {
 public:
  JournalToTrace(const std::string& journal, OutputFile output);

  ingest::JournalIngest& ingest() { return ingest_; }
  void finish(const RecordingState& state, Probing probing,
              const std::optional<Calibration>& calibration = {});

 private:
  std::string journal_;
  TraceWriter writer_;
  ingest::JournalIngest ingest_;
};

// Of all that the journal keeps.
void build_trace(const std::string& journal, OutputFile output, const RecordingState& state = {},
                 Probing probing = Probing::no, const std::optional<Calibration>& calibration = {});
// Of that much of its end. `tail` is null, or was left by an earlier call, which then saves reading.
void build_last_part(const std::string& journal, std::unique_ptr<JournalTail>& tail, Ns length_ns,
                     OutputFile output, const RecordingState& state, Probing probing = Probing::no,
                     const std::optional<Calibration>& calibration = {});

// Follows a growing journal, on processor time that nothing else wants. Whatever goes wrong meanwhile only
// means that finish() begins afresh.
class LiveTrace {
 public:
  LiveTrace(std::string journal, std::string trace_path, Overwrite overwrite,
            std::optional<Calibration> calibration = {})
      : journal_(std::move(journal)),
        trace_path_(std::move(trace_path)),
        overwrite_(overwrite),
        calibration_(std::move(calibration)) {}

  // `session` is the journal's, mapped.
  void follow(const journal::Session& session);
  void finish(const RecordingState& state, Probing probing);

 private:
  void keep_up();

  std::string journal_;
  std::string trace_path_;
  Overwrite overwrite_;
  std::optional<Calibration> calibration_;
  std::unique_ptr<JournalToTrace> begun_;
  BackgroundThread thread_;
};

}  // namespace xferprof
