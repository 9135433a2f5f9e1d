#include "core/capture/watcher.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/own_thread.h"
#include "core/capture/simulator_clock.h"

namespace xferprof::capture::watcher {
namespace {

// Waking a thread costs the host 16 us. So while starts come closer together than this, the thread wakes by
// itself, and a start needs to do nothing.
constexpr int64_t kLingerNs = 2'000'000;
constexpr int64_t kTickNs = 150'000;
// A thread that outlived its use would keep alive a process whose other threads have all ended.
constexpr int64_t kIdleLifeNs = 1'000'000'000;

struct Watcher {
  CuGroups groups;
  bool has_thread = false;
  bool exiting = false;
  bool exit_handled = false;
  int64_t asleep_until_ns = 0;
  int64_t last_start_ns = 0;
  int64_t expected_ns = 0;
  int64_t linger_until_ns = 0;
  int64_t tick_ns = kTickNs;
  std::atomic<uint32_t> wake_ups{0};
};

Watcher& state() { return immortal<Watcher>(); }

void sleep_until(int64_t time_ns, uint32_t wake_ups) {
  const timespec until{static_cast<time_t>(time_ns / 1'000'000'000),
                       static_cast<long>(time_ns % 1'000'000'000)};
  syscall(SYS_futex, &state().wake_ups, FUTEX_WAIT_BITSET_PRIVATE, wake_ups, &until, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

// A sample on each side of a sweep brackets the simulated time of any end that it finds.
struct EmulatedDevice {
  DeviceInfo* device;
  std::shared_ptr<void> keep_open;
};

std::vector<EmulatedDevice> emulated_devices_at_work() {
  std::vector<EmulatedDevice> devices;
  const Locked locked(watcher_lock);
  for (const CuGroup& group : state().groups.all())
    if (group.first != nullptr && group.is_emulated() &&
        (devices.empty() || devices.back().device != group.device))
      devices.push_back({group.device, group.first->keep});
  return devices;
}

// Returns false when the thread should end.
bool watch_once(bool& emulating) {
  Watcher& self = state();
  int64_t due_ns = kNever;
  uint32_t wake_ups = 0;
  {
    const auto emulated = emulating ? emulated_devices_at_work() : std::vector<EmulatedDevice>();
    for (const auto& entry : emulated) sample_simulator_clock(entry.device);
    Released released;
    bool ended = false;
    {
      const Locked locked(watcher_lock);
      const int64_t time_ns = now_ns();
      const int64_t idle_ns = time_ns - std::max(self.last_start_ns, self.expected_ns);
      if (self.exiting || (CuGroups::listed == 0 && idle_ns >= kIdleLifeNs)) return self.has_thread = false;
      for (CuGroup& group : self.groups.all()) {
        if (group.first == nullptr) continue;
        emulating = emulating || group.is_emulated();
        ended = self.groups.sweep(group, time_ns, false, released) || ended;
        due_ns = std::min(due_ns, self.groups.next_poll_ns(group, time_ns));
      }
      due_ns = std::min(due_ns, time_ns + (time_ns < self.linger_until_ns ? self.tick_ns : kIdleLifeNs));
      self.asleep_until_ns = due_ns;
      wake_ups = self.wake_ups;
    }
    if (ended)
      for (const auto& entry : emulated) sample_simulator_clock(entry.device);
  }
  sleep_until(due_ns, wake_ups);
  return true;
}

void* watch_until_idle(void*) {
  become_own_thread("xferprof-watch");
  prctl(PR_SET_TIMERSLACK, 1000UL);
  thread_writer();  // making its file later, under the lock, would hold up the host's wait
  bool emulating = false;
  for (bool alive = true; alive;) guarded([&] { alive = watch_once(emulating); });
  return nullptr;
}

void stop_at_exit() {
  {
    const Locked locked(watcher_lock);
    state().exiting = true;
  }
  release_all();
  for (size_t i = 0; i < state().groups.all().size(); ++i)
    forbid_simulator_clock(state().groups.all()[i].device);
}

// Holds the lock, and afterwards does what must not be done under it.
class Access {
 public:
  Access() { watcher_lock.lock(); }
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() {
    watcher_lock.unlock();
    if (!wake_ && !spawn_ && !handle_exit_) return;
    const Unnoticed unnoticed;
    if (wake_) syscall(SYS_futex, &self.wake_ups, FUTEX_WAKE_PRIVATE, 1);
    // Registered now, the handler runs before XRT's own objects are destroyed.
    if (handle_exit_) atexit(stop_at_exit);
    if (spawn_ && !start_own_thread(watch_until_idle)) {
      const Locked locked(watcher_lock);
      self.has_thread = false;
    }
  }

  void need_thread() {
    if (self.has_thread || self.exiting) return;
    spawn_ = self.has_thread = true;
    self.asleep_until_ns = 0;
  }

  // Sees to it that the thread looks at the group in time.
  void plan(const CuGroup& group, int64_t now_ns) {
    if (group.first == nullptr || self.exiting) return;
    if (!self.exit_handled) handle_exit_ = self.exit_handled = true;
    need_thread();
    if (self.asleep_until_ns - kTickNs > now_ns &&
        self.asleep_until_ns - kTickNs > self.groups.next_poll_ns(group, now_ns)) {
      ++self.wake_ups;
      self.asleep_until_ns = 0;
      wake_ = true;
    }
  }

  void look_at(Watch& watch, int64_t asked_ns, bool attended) {
    if (watch.state == Watch::State::listed && watch.group->first != &watch && watch.has_ended())
      self.groups.sweep(*watch.group, asked_ns, attended && watch.group->cus == 1, released);
    if (watch.state == Watch::State::idle) return;
    if (watch.has_ended()) {
      self.groups.settle(watch, now_ns(), attended, released);
    } else {
      watch.last_busy_ns = std::max(watch.last_busy_ns, asked_ns);
    }
  }

  Watcher& self = state();
  Released released;

 private:
  bool wake_ = false;
  bool spawn_ = false;
  bool handle_exit_ = false;
};

Op acknowledge(Watch& watch) {
  if (watch.state.load(std::memory_order_acquire) != Watch::State::idle || watch.acknowledged)
    return Op::none;
  watch.acknowledged.store(true, std::memory_order_relaxed);
  return watch.generation == generation() ? watch.op.load() : Op::none;
}

template <class Predicate>
void release_if(Predicate predicate) {
  if (CuGroups::listed == 0) return;
  Access access;
  for (CuGroup& group : access.self.groups.all()) {
    for (Watch* next = group.first; next != nullptr;) {
      Watch& watch = *std::exchange(next, next->later);
      if (watch.has_ended()) {
        access.self.groups.settle(watch, now_ns(), false, access.released);
      } else if (predicate(watch)) {
        access.self.groups.unlist(watch, access.released);
      }
    }
  }
}

}  // namespace

void expect_runs() {
  Access access;
  access.self.expected_ns = now_ns();
  access.need_thread();
}

bool is_in_flight(Watch& watch) {
  if (watch.state.load(std::memory_order_acquire) == Watch::State::idle) return false;
  Access().look_at(watch, now_ns(), false);
  return watch.state != Watch::State::idle;
}

Op arm(Watch& watch, DeviceInfo* device, const CuMask& mask, int64_t submit_ns, const uint32_t* word) {
  const bool same_group =
      watch.group != nullptr && watch.group->device == device && watch.group->mask == mask;
  // Nobody else looks at a watch that is idle, so the common case needs no lock.
  if (watch.state.load(std::memory_order_acquire) != Watch::State::idle || !same_group) {
    Access access;
    // The runtime took a new start, so the last run has ended, though its word no longer says so.
    if (watch.state != Watch::State::idle)
      access.self.groups.settle(watch, submit_ns, false, access.released);
    watch.op = Op::none;
    if (!guarded([&] { watch.group = &access.self.groups.group_for(device, mask); })) return Op::none;
  }
  const Op op = new_op();
  watch.op.store(op, std::memory_order_relaxed);
  watch.word = word;
  watch.generation = generation();
  watch.acknowledged.store(false, std::memory_order_relaxed);
  watch.submit_ns = watch.last_busy_ns = submit_ns;
  watch.state.store(Watch::State::armed, std::memory_order_release);
  return op;
}

void started(Watch& watch, Op op, const std::shared_ptr<void>& keep, int64_t now_ns) {
  Access access;
  Watcher& self = access.self;
  if (watch.op != op || watch.state != Watch::State::armed) return;  // its callback came first
  if (watch.has_ended()) return self.groups.settle(watch, journal::now_ns(), false, access.released);
  watch.last_busy_ns = std::max(watch.last_busy_ns, now_ns);
  if (self.exiting) return;
  self.groups.list(watch, keep);
  if (now_ns - std::exchange(self.last_start_ns, now_ns) < kLingerNs)
    self.linger_until_ns = now_ns + kLingerNs;
  self.tick_ns = watch.group->schedule.is_attended() ? PollSchedule::kAttendedStepNs : kTickNs;
  access.plan(*watch.group, now_ns);
}

void start_failed(Watch& watch, Op op) {
  const Access access;
  if (watch.op != op || watch.state != Watch::State::armed) return;
  watch.state = Watch::State::idle;
  watch.acknowledged = true;
  if (Writer* writer = thread_writer()) writer->write(Done{at(now_ns(), op, Done::kFailed), watch.submit_ns});
}

Op observed(Watch& watch, int64_t asked_ns, bool attended) {
  Access access;
  access.look_at(watch, asked_ns, attended);
  return acknowledge(watch);
}

Wait::Wait(Watch* watch, int64_t now_ns) : watch_(watch) {
  if (watch_ == nullptr) return;
  op_ = watch_->op;
  if (watch_->state.load(std::memory_order_acquire) == Watch::State::idle) return;
  Access access;
  if (watch_->state == Watch::State::listed) access.look_at(*watch_, now_ns, false);
  blocked_ = watch_->state != Watch::State::idle;
  if (blocked_) ++watch_->waiters;
}

Op Wait::end(int64_t now_ns) {
  Watch* watch = std::exchange(watch_, nullptr);
  if (watch == nullptr) return Op::none;
  if (!blocked_) return watch->op == op_ ? acknowledge(*watch) : op_;
  Access access;
  --watch->waiters;
  if (watch->op != op_) return op_;  // it ended, and a callback has started it again
  // The thread saw the end long before this waiter did, so waiters are not to be relied on.
  if (watch->state == Watch::State::idle && now_ns - watch->seen_ns > PollSchedule::kCloseLookNs)
    watch->group->schedule.distrust();
  access.look_at(*watch, now_ns, true);
  access.plan(*watch->group, now_ns);
  return acknowledge(*watch);
}

WaitForAny::WaitForAny(DeviceInfo* device) : device_(device) {
  Access access;
  const int64_t time_ns = now_ns();
  for (CuGroup& group : access.self.groups.all()) {
    ++groups_;
    if (group.device != device_) continue;
    access.self.groups.sweep(group, time_ns, false, access.released);
    ++group.waiters_for_any;
  }
}

WaitForAny::~WaitForAny() {
  Access access;
  const int64_t time_ns = now_ns();
  size_t index = 0;
  for (CuGroup& group : access.self.groups.all()) {
    if (index++ >= groups_ || group.device != device_) continue;
    group.waiters_for_any = std::max(0, group.waiters_for_any - 1);
    access.self.groups.sweep(group, time_ns, true, access.released);
    access.plan(group, time_ns);
  }
}

void sweep_from_hook(int64_t now_ns) {
  constexpr int64_t kRecentNs = 5'000;
  Released released;
  const std::unique_lock locked(watcher_lock, std::try_to_lock);
  Watcher& self = state();
  if (!locked || now_ns - self.groups.hosts_look_ns < kRecentNs) return;
  for (CuGroup& group : self.groups.all())
    if (group.first != nullptr) self.groups.sweep(group, now_ns, false, released);
  self.groups.hosts_look_ns = now_ns;
}

void forget(Watch& watch) {
  if (!is_in_flight(watch)) return;
  Access access;
  access.self.groups.unlist(watch, access.released);
  watch.state = Watch::State::idle;
  watch.acknowledged = true;
}

void release_orphans() {
  release_if([](const Watch& watch) { return watch.keep.use_count() == 1; });
}

void release_all() {
  release_if([](const Watch&) { return true; });
}

void forget_parents_runs() {
  Watcher& self = state();
  // What they keep alive is not released: its destructors would act on the parent's device.
  for (CuGroup& group : self.groups.all()) {
    for (Watch* watch = group.first; watch != nullptr; watch = watch->later)
      watch->state = Watch::State::idle;
    group.first = group.last = nullptr;
    group.waiters_for_any = 0;
  }
  CuGroups::listed = 0;
  self.has_thread = false;
}

}  // namespace xferprof::capture::watcher
