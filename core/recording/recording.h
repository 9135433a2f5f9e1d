// One recording, from the making of its journal to its finished trace.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/common/output_file.h"
#include "core/store/ids.h"

namespace xferprof {

namespace journal {
struct Session;
}

class Attendants;
class CounterFitter;
class LiveTrace;

struct RecordingOptions {
  // %r, %h and %p stand for the MPI rank, the host's name and the pid. If it is empty, a free name is picked.
  std::string output;
  Overwrite overwrite = Overwrite::no;
  bool hash_transfers = false;
  bool driver_timestamps = false;
  Ns delay_ns = 0;
  Ns duration_ns = 0;           // 0 for no limit
  int64_t max_bytes = 0;        // of the journal; 0 for no limit
  bool keep_arguments = false;  // they may hold secrets, so by default a command is the program's name alone
  // For the processes that the program leaves behind, however long they run.
  bool wait_for_background = false;
  std::string calibration;  // a file of `xferprof calibrate`, which the trace is to keep
  bool samples = true;
  Ns keep_last_ns = 0;    // 0 to keep all
  Ns stuck_after_ns = 0;  // 0 to say nothing
};

// Unless it is finished or discarded its journal stays, for `xferprof recover`.
class Recording {
 public:
  // Throws Error if the output exists or cannot be written. `obstacle` is what is known to prevent capture.
  Recording(const RecordingOptions& options, const std::vector<std::string>& command,
            const std::string& obstacle = "");
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // As the user gave it.
  const std::string& trace_path() const { return trace_path_; }
  const std::string& absolute_trace_path() const { return absolute_path_; }
  // What the capture library is to be told.
  const std::string& journal() const { return journal_; }

  // The program is a process of its own, which this thread starts between these two calls. This process then
  // works for it in the background, and calls `tell` from there.
  void expect_program();
  void set_program(int pid, std::function<void(const std::string&)> tell);
  // The program is this process.
  void observe_this_process();
  // Builds the trace. `exit_status` is the program's, or -1. `left_behind` are those of its processes that
  // still run. Throws Error, saying what became of the records.
  void finish(int exit_status = -1, const std::vector<int>& left_behind = {});
  // For a program that never started.
  void discard();

 private:
  void claim_output(const RecordingOptions& options);
  void create_session();

  std::string trace_path_;
  std::string absolute_path_;
  std::string journal_;
  Overwrite overwrite_;
  bool samples_;
  Ns stuck_after_ns_;
  journal::Session* session_ = nullptr;
  std::unique_ptr<CounterFitter> fitter_;
  std::unique_ptr<LiveTrace> trace_;
  std::unique_ptr<Attendants> attendants_;
};

}  // namespace xferprof
