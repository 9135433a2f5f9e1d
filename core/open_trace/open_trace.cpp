#include "core/open_trace/open_trace.h"

#include <unistd.h>

#include <stdexcept>

#include "core/common/error.h"
#include "core/common/temporary_folder.h"
#include "core/recording/journal_folder.h"
#include "core/recording/journal_tail.h"
#include "core/recording/journal_to_trace.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

TraceReader snapshot_of(const std::string& path) {
  const std::string journal = journal_of(path);
  RecordingState state = state_of_unfinished(journal);
  if (access(path.c_str(), F_OK) == 0)
    state.message += ". This was read from its journal, not from the other trace that still has its name";
  const TemporaryFolder folder("xferprof-snapshot-");
  const std::string snapshot = folder.path() + "/snapshot.db";
  build_trace(journal, OutputFile(snapshot, Overwrite::no), state);
  return TraceReader(snapshot);  // it keeps the file open
}

}  // namespace

bool is_unfinished(const std::string& path) {
  const std::string journal = journal_of(path);
  return holds_a_session(journal) && !is_built_from(path, journal);
}

RecordingState state_of_unfinished(const std::string& journal) {
  return {"snapshot", live_processes(journal, true).empty()
                          ? "the recording was never finished: `xferprof recover` makes a trace of it"
                          : "the program is still running; this is the recording so far"};
}

void write_snapshot(const std::string& path, OutputFile output, Ns last_ns) {
  const std::string journal = journal_of(path);
  if (!is_unfinished(path)) {
    const TraceReader check(path);
    fail("{} is finished, so it needs no snapshot: copy it, or read its end with `xferprof report --last`",
         path);
  }
  const RecordingState state = {"snapshot", "this is a snapshot, taken before the recording was finished"};
  if (last_ns == 0) return build_trace(journal, std::move(output), state);
  std::unique_ptr<JournalTail> tail;
  build_last_part(journal, tail, last_ns, std::move(output), state);
}

TraceReader open_trace(const std::string& path) {
  const auto trace_exists = [&] { return access(path.c_str(), F_OK) == 0; };
  if (!has_journal(path) || (trace_exists() && !is_unfinished(path))) return TraceReader(path);
  try {
    return snapshot_of(path);
  } catch (const std::runtime_error& error) {
    if (!trace_exists()) throw;
    if (!is_unfinished(path)) return TraceReader(path);  // it was finished meanwhile
    fail("{} holds an unfinished recording, which cannot be read: {}. To read the earlier {}, move that away",
         journal_of(path), error.what(), path);
  }
}

OutputFile new_trace_file(const std::string& path, Overwrite overwrite,
                          const std::vector<std::string>& inputs) {
  refuse_inputs(path, inputs);
  if (is_unfinished(path))
    fail("an unfinished recording of {0} exists: choose another output, or `xferprof recover {0}` first",
         path);
  return {path, overwrite};
}

}  // namespace xferprof
