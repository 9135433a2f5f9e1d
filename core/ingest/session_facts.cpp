#include "core/ingest/session_facts.h"

#include <fmt/core.h>

#include "core/common/units.h"
#include "core/ingest/program_file.h"
#include "core/journal/clock.h"

namespace xferprof::ingest {
namespace {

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

std::string_view why_escaped(journal::Obstacle obstacle) {
  switch (obstacle) {
    case journal::Obstacle::environment:
      return "LD_PRELOAD or XFERPROF_JOURNAL was taken out of its environment; pass both on to it";
    case journal::Obstacle::privileges:
      return "it runs with other privileges (setuid), so the loader ignores LD_PRELOAD; start xferprof with "
             "them";
    case journal::Obstacle::word_size:
      return "it is for another word size than this xferprof";
    case journal::Obstacle::static_link:
      return "it is linked statically; link it with XRT's or OpenCL's shared libraries";
    default:
      return "as another user or in a container, it could not open the journal or the capture library; start "
             "xferprof there";
  }
}

// Returns the first of its messages, if any.
std::string note_escapes(Context& context) {
  std::string first;
  const auto note = [&](const std::string& message, int32_t starts) {
    context.catalog.diagnose(Severity::warning, "escaped", message, starts);
    if (first.empty()) first = message;
  };
  const journal::Escapes& escapes = context.session.escapes;
  for (const journal::Escapes::Program& program : escapes.programs) {
    if (program.starts <= 0) continue;
    const std::string path(journal::text_of(program.path));
    // These pass our variables on, so what they start is recorded.
    const bool alone = program.obstacle == journal::Obstacle::static_link ||
                       program.obstacle == journal::Obstacle::word_size;
    if (may_use_a_device(path) || (!alone && may_start_programs(path)))
      note(fmt::format("the child process {} was started without the profiler: {}",
                       path.substr(path.rfind('/') + 1), why_escaped(program.obstacle)),
           program.starts);
  }
  if (escapes.unlisted_starts > 0)
    note("more child processes were started without the profiler than can be named", escapes.unlisted_starts);
  return first;
}

void note_window(Context& context) {
  const journal::Session& session = context.session;
  if (session.dropped_ns != 0)
    context.catalog.diagnose(Severity::info, "window",
                             fmt::format("this is the recording's last part, without its first {}",
                                         format_duration(static_cast<double>(session.dropped_ns))));
  if (session.delay_ns != 0 && session.dropped_ns == 0)
    context.catalog.diagnose(Severity::info, "window",
                             "the recording began after the program did, as --delay asked");
  // Where the program's end was not seen, it is taken to be running still.
  const int64_t program_end_ns = session.finished_ns != 0 ? session.finished_ns : journal::now_ns();
  if (session.stop_cause == 0 && session.end_ns < program_end_ns)
    context.catalog.diagnose(Severity::info, "window",
                             "the recording ended before the program did, as --duration asked");
}

std::string why_empty(const journal::Session& session, int64_t calls, const std::string& escape) {
  if (session.stop_cause != 0) return "the recording stopped before the first of them";
  if (!escape.empty()) return escape;
  if (session.no_opencl_platform != 0 && calls == 0)
    return "OpenCL's loader found no platform: `xferprof doctor` lists the drivers that it can see";
  if (calls != 0)
    return "the program called the runtime, but moved no data and ran no kernel in the time recorded";
  if (session.obstacle[0] != '\0') return std::string(journal::text_of(session.obstacle));
  if (session.processes == 0)
    return "the capture library was not loaded: the program may be linked statically, or setuid";
  if (session.runtime_loaded == 0)
    return "no process loaded XRT or OpenCL; one that began before the recording, or on another machine, is "
           "not recorded";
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
  if (session.dropped_ns != 0) info["dropped_ns"] = std::to_string(session.dropped_ns);
  info["recording_id"] = fmt::format("{:016x}", session.id);
  if (session.end_ns != journal::kNever && session.end_ns <= session.finished_ns) {
    context.writer.extend_to(context.time_of(session.end_ns));
  } else if (session.finished_ns != 0) {
    context.writer.extend_to(context.time_of(session.finished_ns));
  }
  context.writer.extend_to(context.time_of(session.observed_ns));
  note_program(context);
  note_loss(context);
  const std::string escape = note_escapes(context);
  note_window(context);
  if (operations == 0)
    context.catalog.diagnose(Severity::warning, "empty",
                             "no transfers or runs were recorded: " + why_empty(session, calls, escape));
}

}  // namespace xferprof::ingest
