#include "core/open_trace/last_moments.h"

#include "core/common/temporary_folder.h"
#include "core/open_trace/open_trace.h"
#include "core/recording/journal_folder.h"
#include "core/recording/journal_tail.h"
#include "core/recording/journal_to_trace.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

Ns dropped_ns_of(const TraceReader& trace) {
  return std::max<Ns>(0, trace.catalog().info_number("dropped_ns"));
}

}  // namespace

LastMoments::LastMoments(std::string trace_path, Ns length_ns)
    : path_(std::move(trace_path)), length_ns_(length_ns) {}

LastMoments::~LastMoments() = default;

LastMoments::Look LastMoments::look_at_journal() {
  const std::string journal = journal_of(path_);
  const bool goes_on = !live_processes(journal, true).empty();
  const TemporaryFolder folder("xferprof-watch-");
  const std::string path = folder.path() + "/last.db";
  build_last_part(journal, tail_, length_ns_, OutputFile(path, Overwrite::no), state_of_unfinished(journal));
  TraceReader trace(path);  // it keeps the file open
  const Interval time = {dropped_ns_of(trace), dropped_ns_of(trace) + trace.duration_ns()};
  return {std::move(trace), {}, time, goes_on};
}

LastMoments::Look LastMoments::look_at_trace() const {
  TraceReader trace(path_);
  const Interval last = {std::max<Ns>(0, trace.duration_ns() - length_ns_), trace.duration_ns()};
  const Interval time = {dropped_ns_of(trace) + last.start_ns, dropped_ns_of(trace) + last.end_ns};
  return {std::move(trace), last.start_ns > 0 ? Selection{{last}} : Selection{}, time, false};
}

LastMoments::Look LastMoments::look() {
  while (is_unfinished(path_)) {
    // Since the last look the recorder may have dropped what we were to read next, or finished the trace.
    const bool afresh = tail_ == nullptr;
    try {
      return look_at_journal();
    } catch (const std::runtime_error&) {
      if (afresh && is_unfinished(path_)) throw;
      tail_.reset();
    }
  }
  return look_at_trace();
}

}  // namespace xferprof
