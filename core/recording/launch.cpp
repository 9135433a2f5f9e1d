#include "core/recording/launch.h"

#include "core/common/error.h"
#include "core/recording/capture_environment.h"
#include "core/recording/child.h"
#include "core/recording/installation.h"
#include "core/recording/program.h"

namespace xferprof {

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

  Launched launched{0, recording.trace_path()};
  try {
    launched.exit_status = run_child(child, [&](int pid) { recording.set_program(pid); });
  } catch (const Error&) {
    recording.discard();
    throw;
  }
  try {
    recording.finish(launched.exit_status);
  } catch (const std::exception& error) {
    launched.failure = error.what();
  }
  return launched;
}

}  // namespace xferprof
