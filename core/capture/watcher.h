// Finds out when runs end, whether the host waits for them at once, late or never. A thread looks at their
// state words, also while the host waits, since a waiter may wake late. It never calls XRT, which would take
// wake-ups and callbacks from the host.
#pragma once

#include "core/capture/cu_groups.h"

namespace xferprof::capture::watcher {

// Makes the thread ahead of time. Making it at the first start would lengthen that run, which may be the only
// one.
void expect_runs();

// Whether its last run is still under way. Ask before the runtime resets the word.
bool is_in_flight(Watch& watch);
// Just before the real start: gives it a new Op. The word says nothing of that run yet.
Op arm(Watch& watch, DeviceInfo* device, const CuMask& mask, int64_t submit_ns, const uint32_t* word);
// Just after it. `keep` keeps the packet and the watch alive until the run ends.
void started(Watch& watch, Op op, const std::shared_ptr<void>& keep, int64_t now_ns);
void start_failed(Watch& watch, Op op);

// The host polled at `asked_ns`, or was called back; `attended` if at once. Returns the Op if this is the
// first that the host hears of its end.
Op observed(Watch& watch, int64_t asked_ns, bool attended);

// The host waits for one run. end() is as observed(), and must be called.
class Wait {
 public:
  Wait(Watch* watch, int64_t now_ns);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() { end(0); }
  Op end(int64_t now_ns);

 private:
  Watch* watch_;
  Op op_ = Op::none;
  bool blocked_ = false;
};

// The host waits until any run of the device ends.
class WaitForAny {
 public:
  explicit WaitForAny(DeviceInfo* device);
  WaitForAny(const WaitForAny&) = delete;
  WaitForAny& operator=(const WaitForAny&) = delete;
  ~WaitForAny();

 private:
  DeviceInfo* device_;
  size_t groups_ = 0;  // that there were at the beginning
};

void sweep_from_hook(int64_t now_ns);
// At the edges of a transfer, which decide the overlap. `now_ns` is a time before this call.
inline void sample(int64_t now_ns) {
  if (CuGroups::listed.load(std::memory_order_relaxed) != 0) sweep_from_hook(now_ns);
}

// Its packet is about to go, or will never show its end.
void forget(Watch& watch);
// Lets go of runs that the host has dropped, so that their CUs are as free as they would have been.
void release_orphans();
// Takes a last look, and lets go of all.
void release_all();
// In the child of a fork, with watcher_lock held.
void forget_parents_runs();

}  // namespace xferprof::capture::watcher
