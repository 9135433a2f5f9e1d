#include "core/ingest/ingest.h"

#include <fmt/core.h>

#include "core/common/progress.h"
#include "core/ingest/early_rows.h"
#include "core/ingest/event_streams.h"
#include "core/ingest/observations.h"
#include "core/ingest/session_facts.h"

namespace xferprof::ingest {

class JournalIngest::State {
 public:
  State(const std::string& journal_folder, TraceWriter& writer)
      : folder(journal_folder), session(journal::read_session(folder)), context(folder, *session, writer) {}

  // Learns of the processes, threads and records that have come since. Returns how many bytes are unread.
  uint64_t look_again(bool for_the_last_time);
  void conclude(const Sources& sources);

  std::string folder;
  std::unique_ptr<journal::Session> session;
  Context context;
  Recording recording{context};
  std::deque<ProcessIngest> processes;
  std::deque<EventStream> streams;

 private:
  std::map<std::string, ProcessIngest*> process_of_file_;
  std::set<std::string> streams_opened_;
};

uint64_t JournalIngest::State::look_again(bool for_the_last_time) {
  journal::read_session_into(folder, *session);
  // Their lengths are taken first: the names of a live process then cover all that is read of it.
  for (EventStream& stream : streams) stream.reader.refresh();
  for (const journal::ProcessFiles& files : journal::list_processes(folder)) {
    // Until a process has a stream, its file of names may still lack its pid.
    if (!for_the_last_time && (files.names.empty() || files.events.empty())) continue;
    ProcessIngest*& process = process_of_file_[files.names.empty() ? files.events.front() : files.names];
    if (process == nullptr) process = &processes.emplace_back(recording, files.names);
    for (const std::string& path : files.events)
      if (streams_opened_.insert(path).second) streams.push_back({*process, journal::StreamReader(path)});
  }
  for (ProcessIngest& process : processes)
    if (!process.read_new_names()) throw TooEarly();
  uint64_t unread_bytes = 0;
  for (const EventStream& stream : streams) unread_bytes += stream.reader.unread_bytes();
  if (!resume(streams)) throw TooEarly();
  return unread_bytes;
}

void JournalIngest::State::conclude(const Sources& sources) {
  int64_t damaged = 0;
  for (EventStream& stream : streams) {
    stream.process.end_thread(stream.thread);
    damaged += stream.reader.damaged();
  }
  for (ProcessIngest& process : processes) {
    process.finish();
    damaged += process.names_damaged();
  }
  if (damaged != 0)
    context.catalog.diagnose(Severity::error, "damaged",
                             "files of the journal are damaged, and were read only as far as they are whole",
                             damaged);
  for (const std::string& path : recording.lines.changed_modules())
    context.catalog.diagnose(
        Severity::info, "no_source_lines",
        fmt::format("{} has changed or gone since it ran, so its calls have no lines", path));
  recording.parameters.finish();
  describe_session(context, recording.calls, recording.operations.count());
  const bool emulated = recording.operations.simulated.has_runs() && sources.exact_runs;
  recording.operations.simulated.finish(emulated ? sources.exact_runs(*session, context.writer.duration_ns())
                                                 : std::vector<ExactRun>());
  recording.operations.finish();
  add_observations(recording, processes);
  describe_overhead(context, recording.overhead, recording.operations.count(), sources.driver_costs);
  if (session->dropped_ns != 0) drop_early_rows(context.writer);
}

JournalIngest::JournalIngest(const std::string& folder, TraceWriter& writer)
    : state_(std::make_unique<State>(folder, writer)) {}

JournalIngest::~JournalIngest() = default;

void JournalIngest::catch_up(int64_t until_ns, const std::function<bool()>& interrupted) {
  state_->look_again(false);
  merge_by_time(state_->streams, until_ns, [&](uint64_t) { return !interrupted(); });
}

void JournalIngest::finish(const Sources& sources) {
  {
    Progress progress("building the trace", state_->look_again(true));
    merge_by_time(state_->streams, journal::kNever, [&](uint64_t bytes) {
      progress.advance(bytes);
      return true;
    });
  }
  state_->conclude(sources);
}

}  // namespace xferprof::ingest
