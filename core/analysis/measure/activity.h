// A trace's operations and calls, cut down to what a sweep through time needs.
#pragma once

#include <deque>
#include <set>

#include "core/analysis/measure/measures.h"

namespace xferprof {

enum class Doing : uint8_t {
  upload,
  download,
  copy,
  cache,
  stream,
  run,
  unseen_run,  // it may have ended at any time
  setup,
  mpi,
  registers,
  wait,
  host_copy,
  profiler,
  unfinished,  // an operation that fails or never ends, or a call that never returns
  restarting,  // a kernel that restarts itself
  elsewhere,   // in one device's sweep: an operation on another device of the same process
  unrecorded
};
inline constexpr size_t kDoings = static_cast<size_t>(Doing::unrecorded) + 1;

template <class... Doings>
constexpr unsigned mask_of(Doings... doings) {
  return ((1U << static_cast<unsigned>(doings)) | ...);
}

// Nobody saw it running, so its length says nothing. Where most of a CU's runs are like that, as when a core
// is started by register and never polled, they are `unseen_run`. An odd one among others was just noticed
// late.
inline bool end_unseen(const Run& run) {
  return run.end_timing == Timing::bound && known(run.end_error_ns) && known(run.end_ns) &&
         known(run.start_ns) && run.end_error_ns >= run.end_ns - run.start_ns;
}

inline bool finished(const Operation& operation) {
  return operation.status == Status::ok && known(operation.start_ns) && known(operation.end_ns);
}

struct Busy {
  Ns start_ns;
  Ns end_ns;
  float error_ns;
  float lead_ns;  // from the host's asking to the start
  EventId call;
  uint32_t lane : 24;  // in Activity::lanes; from `setup` on, the number of its process
  uint32_t kind : 7;
  uint32_t bound : 1;

  Doing doing() const { return static_cast<Doing>(kind); }
  bool is_call() const { return doing() >= Doing::setup; }
  Ns asked_ns() const { return start_ns - static_cast<Ns>(lead_ns); }
};

// A CU, or one kind and direction of traffic to a bank. The indices are into Measures.
struct ActivityLane {
  size_t device = 0;
  size_t row = 0;        // in `units` or `banks`
  size_t direction = 0;  // in `directions`
};

struct Activity {
  // Each in order of start, and clipped to the selection. Deques grow without a second copy.
  std::deque<Busy> transfers;
  std::deque<Busy> runs;
  std::deque<Busy> calls;
  std::vector<ActivityLane> lanes;
  std::vector<std::set<size_t>> devices_of_process;  // by its number

  // Merges the three in order of start.
  template <class Visit>
  void for_each(Visit&& visit) const {
    using At = std::deque<Busy>::const_iterator;
    std::array<std::pair<At, At>, 3> heads = {
        {{calls.begin(), calls.end()}, {transfers.begin(), transfers.end()}, {runs.begin(), runs.end()}}};
    while (true) {
      At* first = nullptr;
      for (auto& [at, end] : heads) {
        if (at != end && (first == nullptr || at->start_ns < (*first)->start_ns)) first = &at;
      }
      if (first == nullptr) return;
      visit(*(*first)++);
    }
  }
};

// Also fills all of `measures` that needs no order: counts, bytes, medians, fits and spans.
Activity read_activity(const TraceReader& trace, const Selection& selection, const IntervalSet& unrecorded,
                       Measures& measures);

}  // namespace xferprof
