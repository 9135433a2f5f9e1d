// Hands the records of all threads to their processes, in order of time, as the streams grow.
#pragma once

#include <functional>

#include "core/ingest/process.h"

namespace xferprof::ingest {

struct EventStream {
  ProcessIngest& process;
  journal::StreamReader reader;
  ThreadState thread;
  const journal::Head* next = nullptr;
  int64_t latest_ns = INT64_MIN;  // of the records that were handed on
  bool ran_dry = true;            // the merge went on without knowing its next record
};

// Reads each stream's next record. Returns false if one of them comes too late for its place in the order.
bool resume(std::deque<EventStream>& streams);

// Goes on until a record is later than `until_ns`, or may still change, or `step` returns false. That is
// called now and then, with the number of bytes since the last time.
void merge_by_time(std::deque<EventStream>& streams, int64_t until_ns,
                   const std::function<bool(uint64_t)>& step);

}  // namespace xferprof::ingest
