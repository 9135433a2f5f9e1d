#include "core/ingest/ingest.h"

#include <fmt/core.h>

#include <queue>

#include "core/common/progress.h"
#include "core/ingest/process.h"
#include "core/ingest/session_facts.h"

namespace xferprof::ingest {
namespace {

struct EventStream {
  ProcessIngest& process;
  journal::StreamReader reader;
  ThreadState thread;
  const journal::Head* next = nullptr;
};

// The records of one look at the runs in flight have one time, and must be taken together.
bool continues_look(const EventStream& stream) {
  return stream.next != nullptr &&
         (stream.next->type == journal::Type::done || stream.next->type == journal::Type::driver_times) &&
         stream.next->time_ns == stream.thread.look_ns;
}

void merge_by_time(std::deque<EventStream>& streams) {
  using Entry = std::pair<int64_t, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> earliest;
  uint64_t total_bytes = 0;
  for (size_t i = 0; i < streams.size(); ++i) {
    total_bytes += streams[i].reader.total_bytes();
    if ((streams[i].next = streams[i].reader.next()) != nullptr)
      earliest.emplace(streams[i].next->time_ns, i);
  }
  Progress progress("building the trace", total_bytes);
  while (!earliest.empty()) {
    const size_t index = earliest.top().second;
    earliest.pop();
    EventStream& stream = streams[index];
    const int64_t until_ns = earliest.empty() ? journal::kNever : earliest.top().first;
    do {
      progress.advance(stream.next->words * uint64_t{8});
      stream.thread.look_ns = stream.next->time_ns;
      stream.process.handle(stream.thread, *stream.next);
      stream.next = stream.reader.next();
      if (!stream.thread.ended.empty() && !continues_look(stream)) stream.process.settle(stream.thread);
    } while (stream.next != nullptr && (stream.next->time_ns <= until_ns || !stream.thread.ended.empty()));
    if (stream.next != nullptr) earliest.emplace(stream.next->time_ns, index);
  }
}

}  // namespace

void ingest_journal(const std::string& folder, TraceWriter& writer, const ExactRunSource& exact_runs) {
  const std::unique_ptr<journal::Session> session = journal::read_session(folder);
  Context context(folder, *session, writer);
  Recording recording(context);
  std::deque<ProcessIngest> processes;
  std::deque<EventStream> streams;
  for (const journal::ProcessFiles& files : journal::list_processes(folder)) {
    // Their lengths are taken first: the names of a live process then cover all that is read of it.
    std::vector<journal::StreamReader> readers(files.events.begin(), files.events.end());
    ProcessIngest& process = processes.emplace_back(recording, files.names);
    for (journal::StreamReader& reader : readers) streams.push_back({process, std::move(reader)});
  }
  merge_by_time(streams);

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
  const bool emulated = recording.operations.simulated.has_runs() && exact_runs;
  recording.operations.simulated.finish(emulated ? exact_runs(*session, writer.duration_ns())
                                                 : std::vector<ExactRun>());
  recording.operations.finish();
}

}  // namespace xferprof::ingest
