#include "core/recording/launch.h"

#include <algorithm>

#include "core/common/error.h"
#include "core/journal/clock.h"
#include "core/recording/capture_environment.h"
#include "core/recording/child.h"
#include "core/recording/installation.h"
#include "core/recording/program.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

// The processes that run on after the program, as a daemon does.
class LeftBehind {
 public:
  LeftBehind(std::string journal, bool without_limit)
      : journal_(std::move(journal)), without_limit_(without_limit) {}

  const std::vector<int>& pids() const { return pids_; }

  bool is_worth_waiting_for() {
    // Enough for helpers to wind down and for a short job to end, and no hang of the user's shell.
    constexpr Ns kPatienceNs = 2'000'000'000;
    if (first_asked_ns_ == 0) first_asked_ns_ = journal::now_ns();
    pids_.erase(std::remove_if(pids_.begin(), pids_.end(), [](int pid) { return !is_running(pid); }),
                pids_.end());
    try {
      if (pids_.empty()) pids_ = processes_left_behind(journal_);  // they may have started others
    } catch (const std::runtime_error&) {
      return false;  // the journal is gone, which finishing it reports
    }
    return !pids_.empty() && (without_limit_ || journal::now_ns() - first_asked_ns_ < kPatienceNs);
  }

 private:
  std::string journal_;
  bool without_limit_;
  Ns first_asked_ns_ = 0;
  std::vector<int> pids_;
};

}  // namespace

Launched launch(const std::vector<std::string>& command, const RecordingOptions& options,
                const std::function<void(const std::string&)>& warn) {
  if (command.empty())
    fail("no program was given: write it after --, as in `xferprof run -- ./host design.xclbin`");
  const CaptureEnvironment environment(installed_capture_library(), installed_python_hooks());
  ChildOptions child{find_program(command.front()), command};
  const char* mode = getenv("XCL_EMULATION_MODE");
  child.own_process_group =
      mode != nullptr && (std::string_view(mode) == "hw_emu" || std::string_view(mode) == "sw_emu");
  const std::string obstacle = obstacle_to_capture(child.path);
  Recording recording(options, command, obstacle);
  if (!obstacle.empty()) warn(obstacle);
  child.environment = environment.for_journal(recording.journal());
  LeftBehind left_behind(recording.journal(), options.wait_for_background);
  child.has_left_work_behind = [&] { return left_behind.is_worth_waiting_for(); };

  Launched launched{0, recording.trace_path()};
  recording.expect_program();
  try {
    launched.exit_status = run_child(child, [&](int pid) { recording.set_program(pid, warn); });
  } catch (const Error&) {
    recording.discard();
    throw;
  }
  try {
    recording.finish(launched.exit_status, left_behind.pids());
  } catch (const std::exception& error) {
    launched.failure = error.what();
  }
  return launched;
}

}  // namespace xferprof
