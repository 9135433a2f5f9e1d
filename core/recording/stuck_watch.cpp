#include "core/recording/stuck_watch.h"

#include <fmt/core.h>

#include "core/analysis/place.h"
#include "core/common/units.h"
#include "core/recording/running_processes.h"

namespace xferprof {

// Empty if its process was killed, so that nothing is waiting.
std::string StuckWatch::describe(const JournalTail::OpenInProcess& open, int64_t time_ns) {
  ingest::FileAliases aliases;
  ingest::Names names(catalog_, lines_, aliases, open.names_path);
  if (!names.process() || !is_running(static_cast<int>(names.process()->head.id))) return "";
  const OpenWork& work = open.work;
  std::string place;
  if (work.call.head.type != journal::Type::none) {
    const ingest::Names::Origin origin = names.origin(work.call.head.id, work.call.site);
    Call call{EventId{1}};
    std::tie(call.function, call.site) = std::pair(origin.function, origin.site);
    place = place_of(catalog_, call).text();
  }
  const std::string& kernel = names.string(work.kernel);
  const std::string what = work.kind == OpenWork::Kind::transfer ? "a transfer"
                           : kernel.empty()                      ? "a run"
                                                                 : "a run of " + kernel;
  return fmt::format("stuck for {} in process {}: {}",
                     format_duration(static_cast<double>(time_ns - work.since_ns)), names.process()->head.id,
                     work.kind == OpenWork::Kind::call ? place + " has not returned"
                     : place.empty()                   ? what + " has not finished"
                                     : fmt::format("{}, started by {}, has not finished", what, place));
}

std::vector<std::string> StuckWatch::look(int64_t time_ns) {
  tail_.advance(time_ns);
  std::vector<std::string> sentences;
  decltype(told_) stuck;
  for (const JournalTail::OpenInProcess& open : tail_.open_work()) {
    // What a runtime does for a call of the program's is told as that call.
    if (time_ns - open.work.since_ns < patience_ns_ || (open.work.call.head.flags & journal::kInternal) != 0)
      continue;
    const auto [line, added] = stuck.emplace(open.names_path, open.work.kind, open.work.call.site);
    if (!added || told_.count(*line) != 0) continue;
    if (std::string sentence = describe(open, time_ns); !sentence.empty())
      sentences.push_back(std::move(sentence));
  }
  told_ = std::move(stuck);
  return sentences;
}

}  // namespace xferprof
