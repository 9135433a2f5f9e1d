#include "core/open_trace/open_trace.h"

#include <unistd.h>

#include <stdexcept>

#include "core/common/temporary_folder.h"
#include "core/recording/journal_folder.h"

namespace xferprof {

TraceReader open_trace(const std::string& path) {
  if (!has_journal(path)) return TraceReader(path);
  const std::string journal = journal_of(path);
  try {
    const bool live = !live_processes(journal, true).empty();
    if (access(path.c_str(), F_OK) == 0 && (!live || is_built_from(path, journal))) return TraceReader(path);
    const TemporaryFolder folder("xferprof-snapshot-");
    const std::string snapshot = folder.path() + "/snapshot.db";
    build_trace(journal, OutputFile(snapshot, Overwrite::no), "snapshot",
                live ? "the program is still running; this is the recording so far"
                     : "the recording was never finished: `xferprof recover` makes a trace of it");
    return TraceReader(snapshot);  // it keeps the file open
  } catch (const std::runtime_error&) {
    if (access(path.c_str(), F_OK) != 0) throw;
    return TraceReader(path);  // it was finished meanwhile
  }
}

}  // namespace xferprof
