#include "core/observe/thread_polls.h"

#include <cstdlib>
#include <filesystem>

#include "core/journal/files.h"

namespace xferprof::observe {

std::vector<uint32_t> threads_of(uint32_t pid) {
  std::vector<uint32_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/" + std::to_string(pid) + "/task", error), end;
       entry != end; entry.increment(error))
    threads.push_back(std::atoi(entry->path().filename().c_str()));
  return threads;
}

ThreadStatus status_of(uint32_t pid, uint32_t tid) {
  const std::string path = "/proc/" + std::to_string(pid) + "/task/" + std::to_string(tid) + "/status";
  char text[8192] = "";
  const std::string_view status = journal::read_start_of(path.c_str(), text, sizeof text - 1);
  const auto field = [&](std::string_view name) {
    const size_t at = status.find(name);
    return at == std::string_view::npos ? std::string_view() : status.substr(at + name.size());
  };
  const std::string_view state = field("\nState:\t");
  const std::string_view sleeps = field("\nvoluntary_ctxt_switches:\t");
  if (state.empty() || state[0] == 'Z' || sleeps.empty()) return {};
  return {true, field("Name:\t").rfind(kOwnThreadPrefix, 0) == 0, state[0] == 'R',
          std::strtoull(text + (status.size() - sleeps.size()), nullptr, 10)};
}

void ThreadPolls::look(const std::vector<uint32_t>& pids, int64_t now_ns,
                       std::vector<ThreadChange>& changes) {
  decltype(threads_) seen;
  for (const uint32_t pid : pids) {
    for (const uint32_t tid : threads_of(pid)) {
      const ThreadStatus now = status_of(pid, tid);
      if (!now.exists || now.is_ours) continue;
      seen[{pid, tid}] = now;
      const auto before = threads_.extract({pid, tid});
      if (looked_ns_ == 0) continue;
      const bool slept =
          !before.empty() && !before.mapped().awake && !now.awake && before.mapped().sleeps == now.sleeps;
      changes.push_back({looked_ns_, pid, tid, ThreadChange::Kind::scheduled,
                         slept ? journal::Schedule::blocked : journal::Schedule::running});
    }
  }
  for (const auto& [ids, status] : threads_)
    changes.push_back({looked_ns_, ids.first, ids.second, ThreadChange::Kind::ended});
  threads_ = std::move(seen);
  looked_ns_ = now_ns;
}

bool ThreadPolls::is_awake(uint32_t pid, uint32_t tid) const {
  const auto found = threads_.find({pid, tid});
  return found != threads_.end() && found->second.awake;
}

}  // namespace xferprof::observe
