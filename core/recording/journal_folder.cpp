#include "core/recording/journal_folder.h"

#include <unistd.h>

#include <filesystem>

#include "core/common/error.h"
#include "core/journal/files.h"
#include "core/recording/journal_to_trace.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

constexpr std::string_view kJournalSuffix = ".journal";

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// A journal may be a link to a folder on a file system that can map files.
void remove_folder_or_link(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path target = std::filesystem::read_symlink(path, ignored);
  if (target.filename().string().rfind("xferprof-journal-", 0) == 0)
    std::filesystem::remove_all(target, ignored);
  std::filesystem::remove_all(path, ignored);
}

}  // namespace

std::string journal_of(const std::string& trace_path) { return trace_path + std::string(kJournalSuffix); }

bool has_journal(const std::string& trace_path) { return path_exists(journal_of(trace_path)); }

bool holds_a_session(const std::string& journal) {
  const std::string session = journal + "/session";
  if (access(session.c_str(), R_OK) != 0) return errno == EACCES;
  return journal::read_small_file(session).find_first_not_of('\0') < sizeof(uint64_t);
}

bool is_built_from(const std::string& trace_path, const std::string& journal) {
  try {
    const TraceReader trace(trace_path);
    const auto id = trace.catalog().info.find("recording_id");
    // A snapshot has only a part of it.
    return id != trace.catalog().info.end() && !trace.catalog().has_diagnostic("snapshot") &&
           id->second == fmt::format("{:016x}", journal::read_session(journal)->id);
  } catch (const std::runtime_error&) {
    return false;
  }
}

void remove_journal(const std::string& journal) {
  const std::string removed = journal + ".removed";
  remove_folder_or_link(removed);
  if (rename(journal.c_str(), removed.c_str()) == 0) remove_folder_or_link(removed);
}

std::string recover(const std::string& given_path, const std::string& output_path, Overwrite overwrite) {
  std::string trace_path = given_path;
  while (trace_path.size() > 1 && trace_path.back() == '/') trace_path.pop_back();
  if (trace_path.size() > kJournalSuffix.size() &&
      trace_path.substr(trace_path.size() - kJournalSuffix.size()) == kJournalSuffix &&
      !has_journal(trace_path))
    trace_path.resize(trace_path.size() - kJournalSuffix.size());
  const std::string journal = journal_of(trace_path);
  const std::string target = output_path.empty() ? trace_path : output_path;

  if (!has_journal(trace_path)) {
    if (!path_exists(trace_path))
      fail("there is nothing to recover: neither {} nor {} exists", trace_path, journal);
    const TraceReader check(trace_path);
    remove_journal(journal);
    return trace_path + " is complete; there was nothing to recover";
  }
  if (const std::vector<int> pids = live_processes(journal, true); !pids.empty())
    fail("{} is still being recorded, by process {}: `xferprof report` reads it as it is", trace_path,
         pids.front());
  std::error_code absent;
  if (std::filesystem::equivalent(std::filesystem::absolute(target).parent_path(), journal, absent))
    fail("{} would be removed with the journal: choose another folder", target);
  if (!is_built_from(target, journal)) {
    const auto session = journal::read_session(journal);
    OutputFile::remove_leftovers(target);
    const bool replace = overwrite == Overwrite::yes || (output_path.empty() && session->replace_output != 0);
    build_trace(journal, OutputFile(target, replace ? Overwrite::yes : Overwrite::no),
                {"recovered", session->finished_ns == 0
                                  ? "the recorder ended before the program did; this is what the journal held"
                                  : ""});
  }
  remove_journal(journal);
  return "recovered " + target;
}

}  // namespace xferprof
