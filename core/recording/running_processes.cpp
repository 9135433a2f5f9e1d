#include "core/recording/running_processes.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "core/ingest/program_file.h"
#include "core/journal/files.h"
#include "core/journal/reader.h"

namespace xferprof {
namespace {

std::string proc_path(int pid, const char* name) { return fmt::format("/proc/{}/{}", pid, name); }

std::string read_proc_file(int pid, const char* name) {
  std::ostringstream text;
  text << std::ifstream(proc_path(pid, name)).rdbuf();
  return text.str();
}

uint64_t start_ticks_of(int pid) { return journal::start_ticks_in(proc_path(pid, "stat").c_str()); }

// When each running process began.
std::map<int, uint64_t> all_processes() {
  std::map<int, uint64_t> start_ticks;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const int pid = std::atoi(entry->path().filename().c_str());
    if (const uint64_t ticks = pid > 0 ? start_ticks_of(pid) : 0) start_ticks[pid] = ticks;
  }
  return start_ticks;
}

// What getpid() returns in it: the last of its numbers.
int innermost_pid(int pid) {
  const std::string status = read_proc_file(pid, "status");
  const size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return pid;
  return std::atoi(status.c_str() + status.rfind('\t', status.find('\n', line + 1)));
}

bool is_on_this_boot(const journal::Session& session) {
  const std::string boot_id = journal::read_small_file("/proc/sys/kernel/random/boot_id");
  return boot_id.substr(0, boot_id.find('\n')) == journal::text_of(session.boot_id);
}

bool is_set_to_record(int pid, const std::string& journal) {
  constexpr int kLooks = 10;
  constexpr useconds_t kBetweenLooksUs = 2000;
  std::string environment = read_proc_file(pid, "environ");
  // In the middle of an exec it has a program, but no environment yet.
  for (int look = 1; look < kLooks && environment.empty() && access(proc_path(pid, "exe").c_str(), F_OK) == 0;
       ++look) {
    usleep(kBetweenLooksUs);
    environment = read_proc_file(pid, "environ");
  }
  return environment.find(fmt::format("{}={}", journal::kFolderVariable, journal) + '\0') !=
             std::string::npos &&
         environment.find(journal::kLibraryName) != std::string::npos;
}

}  // namespace

std::vector<int> live_processes(const std::string& journal, bool with_recorder) {
  const auto session = journal::read_session(journal);
  if (!is_on_this_boot(*session)) return {};
  std::multimap<uint64_t, int> pid_by_start_ticks;
  if (with_recorder) pid_by_start_ticks.emplace(session->recorder_start_ticks, session->recorder_pid);
  for (const journal::ProcessFiles& files : journal::list_processes(journal)) {
    if (files.names.empty()) continue;
    journal::StreamReader names(files.names);
    const journal::Head* head = names.next();
    if (const auto* process = head != nullptr && head->type == journal::Type::process
                                  ? journal::record_as<journal::Process>(*head)
                                  : nullptr)
      pid_by_start_ticks.emplace(process->start_ticks, head->id);
  }
  std::vector<int> pids;
  for (const auto& [pid, start_ticks] : all_processes()) {
    const auto [first, last] = pid_by_start_ticks.equal_range(start_ticks);
    const int own_pid = first != last ? innermost_pid(pid) : 0;
    if (std::any_of(first, last, [&](const auto& entry) { return entry.second == own_pid; }))
      pids.push_back(pid);
  }
  return pids;
}

std::vector<int> processes_left_behind(const std::string& journal) {
  const uint64_t recorder_start_ticks = journal::read_session(journal)->recorder_start_ticks;
  const std::vector<int> writers = live_processes(journal, false);
  std::set<int> pids(writers.begin(), writers.end());
  for (const auto& [pid, start_ticks] : all_processes()) {
    if (start_ticks < recorder_start_ticks || pids.count(pid) != 0 || !is_set_to_record(pid, journal))
      continue;
    const std::string program = proc_path(pid, "exe");
    if (ingest::may_use_a_device(program) || ingest::may_start_programs(program)) pids.insert(pid);
  }
  pids.erase(own_number_in_proc());
  return {pids.begin(), pids.end()};
}

int own_number_in_proc() {
  std::error_code ignored;
  return std::atoi(std::filesystem::read_symlink("/proc/self", ignored).c_str());
}

bool is_running(int pid) { return start_ticks_of(pid) != 0; }

std::string name_of_process(int pid) {
  const std::string name = read_proc_file(pid, "comm");
  return name.substr(0, name.find('\n'));
}

}  // namespace xferprof
