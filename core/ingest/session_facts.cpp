#include "core/ingest/session_facts.h"

#include <fmt/core.h>

#include "core/journal/clock.h"

namespace xferprof::ingest {
namespace {

// A hooked call reads the clock twice, and its records cost about as much again (docs/performance.md).
int64_t estimate_overhead_ns(int64_t calls, int64_t operations) {
  constexpr int kReads = 200;
  int64_t fastest_ns = INT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const int64_t start_ns = journal::now_ns();
    int64_t end_ns = start_ns;
    for (int i = 0; i < kReads; ++i) end_ns = journal::now_ns();
    fastest_ns = std::min(fastest_ns, end_ns - start_ns);
  }
  return (3 * calls + operations) * fastest_ns / kReads;
}

void note_program(Context& context) {
  const journal::Session& session = context.session;
  if (session.program_pid <= 0) return;
  auto& processes = context.catalog.processes;
  const auto is_program = [&](const Process& process) { return process.pid == session.program_pid; };
  const auto found = std::find_if(processes.rbegin(), processes.rend(), is_program);
  const ProcessId id = found != processes.rend()
                           ? found->id
                           : processes.add({{},
                                            context.host,
                                            context.catalog.intern(journal::text_of(session.command)),
                                            session.program_pid});
  if (session.exit_status >= 0) processes[id].exit_status = session.exit_status;
}

void note_loss(Context& context) {
  const int32_t cause = context.session.stop_cause;
  if (cause == 0) return;
  const std::string why = cause == journal::kStoppedAtSizeLimit
                              ? "it reached --max-size"
                              : fmt::format("its journal could not be written ({})", std::strerror(cause));
  context.catalog.diagnose(Severity::warning, "lost",
                           fmt::format("calls are missing: the recording stopped early because {}", why),
                           std::max<int64_t>(1, amount_of(context.session.lost_calls)));
}

std::string why_empty(const journal::Session& session, int64_t calls) {
  if (session.stop_cause != 0) return "the recording stopped before the first of them";
  if (calls != 0)
    return "the program called the runtime, but moved no data and ran no kernel in the time recorded";
  if (session.obstacle[0] != '\0') return std::string(journal::text_of(session.obstacle));
  if (session.processes == 0)
    return "the capture library was not loaded: the program may be linked statically, or setuid";
  if (session.runtime_loaded == 0)
    return "no process loaded XRT or OpenCL; if a child process did, it began before the recording, or "
           "LD_PRELOAD was taken out of its environment, as by env -i, sudo or a container";
  return "XRT or OpenCL was loaded, but not called in the time recorded";
}

}  // namespace

void describe_session(Context& context, int64_t calls, int64_t operations) {
  const journal::Session& session = context.session;
  auto& info = context.catalog.info;
  info["clock"] = "CLOCK_MONOTONIC";
  info["clock_zero_ns"] = std::to_string(session.begin_ns);
  info["epoch"] = std::to_string(session.epoch_ns);
  info["boot_id"] = journal::text_of(session.boot_id);
  info["host"] = journal::text_of(session.host);
  info["command"] = journal::text_of(session.command);
  info["arguments"] = session.omit_arguments != 0 ? "omitted" : "kept";
  info["home_folder"] = journal::text_of(session.home_folder);
  info["recording_id"] = fmt::format("{:016x}", session.id);
  info["overhead_ns"] = std::to_string(estimate_overhead_ns(calls, operations));
  if (session.end_ns != journal::kNever && session.end_ns <= session.finished_ns) {
    context.writer.extend_to(context.time_of(session.end_ns));
  } else if (session.finished_ns != 0) {
    context.writer.extend_to(context.time_of(session.finished_ns));
  }
  note_program(context);
  note_loss(context);
  if (operations == 0)
    context.catalog.diagnose(Severity::warning, "empty",
                             "no transfers or runs were recorded: " + why_empty(session, calls));
}

}  // namespace xferprof::ingest
