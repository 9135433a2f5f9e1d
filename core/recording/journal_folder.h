// The journal that lies beside an unfinished trace: finding it, and turning it into the trace.
#pragma once

#include <string>

#include "core/common/output_file.h"

namespace xferprof {

std::string journal_of(const std::string& trace_path);
bool has_journal(const std::string& trace_path);
// A recorder that was killed as it began leaves a folder with no session in it, and nothing worth keeping.
// One that may not be read is taken to have a session.
bool holds_a_session(const std::string& journal);

// Whether the trace at this path was built from this journal.
bool is_built_from(const std::string& trace_path, const std::string& journal);

// Being killed meanwhile leaves either all of it, or nothing that looks like a journal.
void remove_journal(const std::string& journal);

// What `xferprof recover` does. It writes to `output_path` if that is given. Returns what it did, as a
// sentence.
std::string recover(const std::string& trace_path, const std::string& output_path, Overwrite overwrite);

}  // namespace xferprof
