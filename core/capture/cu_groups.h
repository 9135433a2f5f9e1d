// The runs in flight, and the looking at their state words. Everything here needs watcher_lock.
#pragma once

#include <deque>
#include <vector>

#include "core/capture/devices.h"
#include "core/capture/poll_schedule.h"

namespace xferprof::capture {

using CuMask = std::array<uint64_t, 2>;
struct CuGroup;

// One command, which may be started again and again.
struct Watch {
  enum class State : uint8_t { idle, armed, listed };

  // The first word of an ERT packet, which the driver writes.
  const uint32_t* word = nullptr;
  const uint64_t* driver_stamps = nullptr;  // if they were asked for
  std::atomic<State> state{State::idle};
  std::atomic<Op> op{Op::none};
  uint32_t generation = 0;
  std::atomic<bool> acknowledged{true};  // a wait or a poll has seen `op` finished
  int waiters = 0;
  int64_t submit_ns = 0;
  int64_t last_busy_ns = 0;
  int64_t seen_ns = 0;  // when it was last found ended
  CuGroup* group = nullptr;
  Watch* earlier = nullptr;
  Watch* later = nullptr;
  std::shared_ptr<void> keep;  // while listed: keeps this and the packet alive

  // The driver is not a thread that a sanitizer could order us with.
  __attribute__((no_sanitize("thread"))) uint32_t ert_state() const {
    return *static_cast<const volatile uint32_t*>(word) & 0xf;
  }
  static constexpr uint32_t kCompleted = 4;  // the states above it are failures
  bool has_ended() const { return ert_state() >= kCompleted; }
};

// The runs that were allowed the same CUs, in order of submission. They end roughly in that order, so only
// the first few need looking at, however many there are.
struct CuGroup {
  DeviceInfo* device;
  CuMask mask;
  int cus;
  Watch* first = nullptr;
  Watch* last = nullptr;
  int waiters_for_any = 0;
  PollSchedule schedule;
  std::array<int64_t, 8> ends_ns{};  // the latest, for guessing when a CU came free
  uint64_t ends = 0;

  bool is_emulated() const { return device != nullptr && device->record.mode != Mode::hw; }
};

// What ended runs kept alive. Let it go only after the lock, as that may call into XRT.
class Released {
 public:
  void add(std::shared_ptr<void> keep);

 private:
  std::shared_ptr<void> first_;
  std::vector<std::shared_ptr<void>> others_;
};

class CuGroups {
 public:
  CuGroup& group_for(DeviceInfo* device, const CuMask& mask);
  std::deque<CuGroup>& all() { return groups_; }

  void list(Watch& watch, std::shared_ptr<void> keep);
  void unlist(Watch& watch, Released& released);

  // Records the end of a run whose word says so. `attended`: the host has just been woken for it.
  void settle(Watch& watch, int64_t seen_ns, bool attended, Released& released);
  // Looks at the first runs of a group; `now_ns` is a time before this call. Returns whether any had ended.
  bool sweep(CuGroup& group, int64_t now_ns, bool attended, Released& released);
  // kNever if no run of the group needs watching.
  int64_t next_poll_ns(const CuGroup& group, int64_t now_ns) const;

  int64_t hosts_look_ns = 0;  // when a hook last swept the groups

  // Readable without the lock.
  static inline std::atomic<int> listed{0};

 private:
  // Whether it would have seen this end well enough without the watcher.
  bool host_was_looking(const Watch& watch, int64_t seen_ns) const;

  std::deque<CuGroup> groups_;
};

}  // namespace xferprof::capture
