#include "core/import/event_halves.h"

#include <algorithm>
#include <tuple>

#include "core/common/error.h"

namespace xferprof {
namespace {

template <class Action>
void with_opened_event(VendorRun& run, const EventHalf& half, Action action) {
  switch (half.kind) {
    case HalfKind::call:
      return action(run.calls[half.position]);
    case HalfKind::transfer:
      return action(run.transfers[half.position]);
    case HalfKind::host_run:
      return action(run.host_runs[half.position]);
    case HalfKind::monitor_run:
      return action(run.monitor_runs[half.position]);
    case HalfKind::range:
      return action(run.ranges[half.position]);
  }
}

template <class Event>
void remove_startless(std::vector<Event>& events) {
  events.erase(
      std::remove_if(events.begin(), events.end(), [](const Event& e) { return !known(e.start_ns); }),
      events.end());
}

}  // namespace

void pair_halves(std::vector<EventHalf> halves, const std::vector<std::string>& paths, VendorRun& run) {
  const auto key = [](const EventHalf& h) {
    return std::tuple(h.opener, h.kind, h.id != h.opener, h.id, h.poorer_copy, h.file, h.line);
  };
  std::sort(halves.begin(), halves.end(), [&](const auto& a, const auto& b) { return key(a) < key(b); });

  int64_t unopened = 0;
  int64_t backwards = 0;
  const EventHalf* open = nullptr;
  for (const EventHalf& half : halves) {
    const bool opens = half.id == half.opener;
    if (open == nullptr || open->opener != half.opener || open->kind != half.kind) {
      open = opens ? &half : nullptr;
      unopened += opens ? 0 : 1;
    } else if (opens) {
      // A spreadsheet keeps fewer decimals than the original beside it.
      constexpr Ns kRoundingNs = 10'000;
      if (std::abs(half.time_ns - open->time_ns) > kRoundingNs) {
        fail("{}:{}: event {} has another time in {}:{}, so these are two runs: import one at a time",
             paths[half.file], half.line, half.id, paths[open->file], open->line);
      }
      with_opened_event(run, half, [](auto& event) { event.start_ns = kUnknown; });
    } else {
      with_opened_event(run, *open, [&](auto& event) {
        if (known(event.end_ns)) return;
        event.end_ns = half.time_ns;
        if constexpr (std::is_base_of_v<VendorOperation, std::decay_t<decltype(event)>>) {
          event.end_event = half.id;
        }
        if (event.end_ns >= event.start_ns) return;
        ++backwards;
        event.start_ns = kUnknown;
      });
    }
  }
  remove_startless(run.calls);
  remove_startless(run.transfers);
  remove_startless(run.host_runs);
  remove_startless(run.monitor_runs);
  remove_startless(run.ranges);
  run.warn("lost", "Events that have an end but no start were left out", unopened);
  run.warn("lost", "Events that end before they start were left out", backwards);
}

}  // namespace xferprof
