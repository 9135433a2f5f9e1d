#include "core/ingest/event_streams.h"

#include <queue>

namespace xferprof::ingest {
namespace {

// The records of one look at the runs in flight have one time, and must be taken together.
bool continues_look(const EventStream& stream) {
  return stream.next != nullptr &&
         (stream.next->type == journal::Type::done || stream.next->type == journal::Type::driver_times) &&
         stream.next->time_ns == stream.thread.look_ns;
}

bool is_settled(const journal::Head& head, int64_t until_ns) {
  const auto* burst = head.type == journal::Type::burst ? journal::record_as<journal::Burst>(head) : nullptr;
  return head.time_ns <= until_ns && (burst == nullptr || until_ns == journal::kNever ||
                                      burst->end_ns < until_ns - journal::Burst::kOpenNs);
}

// The next record and, if it is part of a look, the rest of that. Returns their bytes.
uint64_t hand_on(EventStream& stream) {
  uint64_t bytes = 0;
  do {
    bytes += stream.next->words * uint64_t{8};
    stream.thread.look_ns = stream.next->time_ns;
    stream.process.handle(stream.thread, *stream.next);
    stream.next = stream.reader.next();
  } while (!stream.thread.ended.empty() && continues_look(stream));
  stream.latest_ns = std::max(stream.latest_ns, stream.thread.look_ns);
  if (!stream.thread.ended.empty()) stream.process.settle(stream.thread);
  return bytes;
}

}  // namespace

bool resume(std::deque<EventStream>& streams) {
  int64_t latest_ns = INT64_MIN;
  int64_t second_latest_ns = INT64_MIN;
  for (const EventStream& stream : streams) {
    second_latest_ns = std::max(second_latest_ns, std::min(latest_ns, stream.latest_ns));
    latest_ns = std::max(latest_ns, stream.latest_ns);
  }
  for (EventStream& stream : streams) {
    stream.next = stream.reader.next();
    const int64_t others_ns = stream.latest_ns == latest_ns ? second_latest_ns : latest_ns;
    if (stream.ran_dry && stream.next != nullptr && stream.next->time_ns < others_ns) return false;
  }
  return true;
}

void merge_by_time(std::deque<EventStream>& streams, int64_t until_ns,
                   const std::function<bool(uint64_t)>& step) {
  constexpr uint64_t kBytesPerStep = 1024;
  using Entry = std::pair<int64_t, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> earliest;
  for (size_t i = 0; i < streams.size(); ++i)
    if (streams[i].next != nullptr) earliest.emplace(streams[i].next->time_ns, i);
  uint64_t bytes = 0;
  for (bool goes_on = true; goes_on && !earliest.empty();) {
    const size_t index = earliest.top().second;
    earliest.pop();
    EventStream& stream = streams[index];
    const int64_t others_ns = earliest.empty() ? journal::kNever : earliest.top().first;
    while (goes_on && stream.next != nullptr && stream.next->time_ns <= others_ns) {
      goes_on = is_settled(*stream.next, until_ns);
      if (goes_on && (bytes += hand_on(stream)) >= kBytesPerStep) goes_on = step(std::exchange(bytes, 0));
    }
    if (stream.next != nullptr) earliest.emplace(stream.next->time_ns, index);
  }
  for (EventStream& stream : streams) {
    stream.ran_dry = stream.next == nullptr;
    if (!stream.ran_dry) stream.reader.put_back(*std::exchange(stream.next, nullptr));
  }
}

}  // namespace xferprof::ingest
