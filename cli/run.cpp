// xferprof run
#include <fmt/core.h>

#include <csignal>

#include "cli/trace_options.h"
#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/recording/launch.h"
#include "core/store/reader.h"
#include "viewer_export/report.h"

namespace xferprof {
namespace {

// It never throws: the program's exit status must get through, even if stderr is closed.
void tell(const std::string& line) { std::fprintf(stderr, "xferprof: %s\n", printable(line).c_str()); }

class RunVerb : public Verb {
 public:
  void declare(Options& options) override {
    options.optional("-o,--output", "TRACE", recording_.output,
                     "The trace to write; %r, %h and %p stand for MPI rank, host and pid");
    force_.declare(options);
    options.flag("-q,--quiet", quiet_, "Print no report, only what went wrong");
    options.flag("--hash", recording_.hash_transfers,
                 "Hash the bytes moved, to find data that is sent twice (slows the host)");
    options.flag("--driver-timestamps", recording_.driver_timestamps,
                 "Ask XRT's driver for its own times of each run");
    options.flag("--keep-arguments", recording_.keep_arguments,
                 "Keep each process's arguments in the trace; pages and exports never have them");
    options.flag("--wait", recording_.wait_for_background,
                 "Record until all that the program left in the background has ended");
    options.optional("--delay", "TIME", delay_, "Begin to record after this long, as in 10s");
    options.optional("--duration", "TIME", duration_, "Record for this long; the program runs on");
    options.optional("--max-size", "BYTES", max_size_,
                     "Stop recording when the journal is this large, as in 500MB");
    options.optional("--calibration", "FILE", recording_.calibration,
                     "Keep this file of `xferprof calibrate` in the trace, for all that reads it");
    options.optional("--keep-last", "TIME", keep_last_,
                     "Keep only this much of the end, as in 10s, so that the disk never fills");
    options.optional("--stuck-after", "TIME", stuck_after_,
                     "Say at once what has not finished after this long, and on which line");
    options.flag("--no-samples", no_samples_, "Do not sample the host's stacks");
    options.command("PROGRAM", command_, "The program to record, unmodified");
  }

  int run() override {
    recording_.overwrite = force_.overwrite();
    if (!delay_.empty()) recording_.delay_ns = parse_duration_ns(delay_);
    if (!duration_.empty() && (recording_.duration_ns = parse_duration_ns(duration_)) <= 0)
      fail("--duration must be more than 0");
    if (!keep_last_.empty() && (recording_.keep_last_ns = parse_duration_ns(keep_last_)) <= 0)
      fail("--keep-last must be more than 0");
    if (!stuck_after_.empty() && (recording_.stuck_after_ns = parse_duration_ns(stuck_after_)) <= 0)
      fail("--stuck-after must be more than 0");
    recording_.samples = !no_samples_;
    if (!max_size_.empty() && (recording_.max_bytes = parse_bytes(max_size_)) < kLeastJournalBytes)
      fail("--max-size must be at least 1MB");
    if (!command_.empty() && command_.front().rfind('-', 0) == 0)
      fail("{} is no option of run (see `xferprof run --help`)", command_.front());
    const Launched launched = launch(command_, recording_, tell);
    std::signal(SIGPIPE, SIG_IGN);
    try {
      launched.failure.empty() ? tell_of(launched.trace_path) : tell(launched.failure);
    } catch (const std::exception& error) {
      tell(error.what());
    }
    return launched.exit_status;
  }

 private:
  static constexpr int64_t kLeastJournalBytes = 1'000'000;

  void tell_of(const std::string& path) const {
    const TraceReader trace(path);
    if (quiet_) {
      // The host's own failure shows in the status, and it knows of its own pauses.
      for (const Doubt& doubt : trust_of(trace, trace.catalog()).doubts) {
        if (doubt.is_fault() && doubt.kind != DoubtKind::host_failed) tell(say(doubt.remark));
      }
      for (const Diagnostic& each : trace.catalog().diagnostics) {
        if (each.kind == "calibration") tell(each.message);
      }
      if (recording_.output.empty()) tell("wrote " + path);
      return;
    }
    std::fprintf(stderr, "\n%s\n", report(summarise(trace, {}), ReportFormat::text).c_str());
    tell(fmt::format("wrote {0}. Next: xferprof view {0}", path));
  }

  RecordingOptions recording_;
  ForceOption force_;
  bool quiet_ = false;
  std::string delay_;
  std::string duration_;
  std::string max_size_;
  std::string keep_last_;
  std::string stuck_after_;
  bool no_samples_ = false;
  std::vector<std::string> command_;
};

const bool run_registered =
    register_verb<RunVerb>(10, "run", "Record a program's transfers and runs, and report their overlap",
                           "xferprof run -o trace.db -- ./host design.xclbin");

}  // namespace
}  // namespace xferprof
