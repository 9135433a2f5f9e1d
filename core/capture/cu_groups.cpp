#include "core/capture/cu_groups.h"

#include "core/capture/guarded.h"
#include "core/capture/own_thread.h"

namespace xferprof::capture {
namespace {

// When the run that is `position` from the front of its group got a CU, roughly.
int64_t guess_start_ns(const Watch& watch, int position) {
  const CuGroup& group = *watch.group;
  const auto back = static_cast<uint64_t>(std::clamp<int>(group.cus - position, 1, group.ends_ns.size()));
  return group.ends < back
             ? watch.submit_ns
             : std::max(watch.submit_ns, group.ends_ns[(group.ends - back) % group.ends_ns.size()]);
}

// The driver writes the state first, and the stamps right after.
__attribute__((no_sanitize("thread"))) DriverTimes read_driver_stamps(const Watch& watch, int64_t seen_ns) {
  constexpr int64_t kPatienceNs = 20'000;
  constexpr unsigned kRunning = 3;
  constexpr unsigned kSlots = 12;
  const volatile uint64_t* stamps = watch.driver_stamps;
  const unsigned final_state = std::min(watch.ert_state(), kSlots - 1);
  while (stamps[final_state] == 0 && now_ns() < seen_ns + kPatienceNs) continue;
  return {at(seen_ns, watch.op.load()), static_cast<int64_t>(stamps[kRunning]),
          static_cast<int64_t>(stamps[final_state])};
}

}  // namespace

void Released::add(std::shared_ptr<void> keep) {
  if (first_ == nullptr) {
    first_ = std::move(keep);
  } else {
    guarded([&] { others_.push_back(std::move(keep)); });
  }
}

CuGroup& CuGroups::group_for(DeviceInfo* device, const CuMask& mask) {
  for (CuGroup& group : groups_)
    if (group.device == device && group.mask == mask) return group;
  const int cus = __builtin_popcountll(mask[0]) + __builtin_popcountll(mask[1]);
  return groups_.emplace_back(CuGroup{device, mask, std::max(cus, 1)});
}

void CuGroups::list(Watch& watch, std::shared_ptr<void> keep) {
  CuGroup& group = *watch.group;
  watch.keep = std::move(keep);
  watch.earlier = group.last;
  watch.later = nullptr;
  (group.last != nullptr ? group.last->later : group.first) = &watch;
  group.last = &watch;
  watch.state.store(Watch::State::listed, std::memory_order_release);
  listed.store(listed.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void CuGroups::unlist(Watch& watch, Released& released) {
  if (watch.state.load(std::memory_order_relaxed) != Watch::State::listed) return;
  (watch.earlier != nullptr ? watch.earlier->later : watch.group->first) = watch.later;
  (watch.later != nullptr ? watch.later->earlier : watch.group->last) = watch.earlier;
  listed.store(listed.load(std::memory_order_relaxed) - 1, std::memory_order_relaxed);
  released.add(std::move(watch.keep));
  watch.state.store(Watch::State::armed, std::memory_order_release);
}

bool CuGroups::host_was_looking(const Watch& watch, int64_t seen_ns) const {
  if (watch.group->is_emulated()) return false;
  if (watch.waiters != 0 || watch.group->waiters_for_any != 0) return true;
  const int64_t looked_ns =
      this_thread.inside == kOwnThread ? hosts_look_ns : std::max(hosts_look_ns, watch.submit_ns);
  return seen_ns - looked_ns < PollSchedule::kCloseLookNs;
}

void CuGroups::settle(Watch& watch, int64_t seen_ns, bool attended, Released& released) {
  CuGroup& group = *watch.group;
  attended = attended && !group.is_emulated();  // there, a wait only sleeps
  // Only for planning the next looks. The record has what was seen.
  const int64_t likely_busy_ns =
      attended ? std::max(watch.last_busy_ns, seen_ns - kWakeNs) : watch.last_busy_ns;
  group.schedule.learn(std::max<int64_t>(0, likely_busy_ns - guess_start_ns(watch, 0)),
                       attended || host_was_looking(watch, seen_ns));
  group.ends_ns[group.ends++ % group.ends_ns.size()] = (likely_busy_ns + seen_ns) / 2;
  watch.seen_ns = seen_ns;
  if (Writer* writer = watch.generation == generation() ? thread_writer() : nullptr) {
    if (watch.driver_stamps != nullptr) writer->write(read_driver_stamps(watch, seen_ns));
    const uint8_t flags =
        (watch.ert_state() > Watch::kCompleted ? Done::kFailed : 0) | (attended ? Done::kWoken : 0);
    writer->write(Done{at(seen_ns, watch.op.load(), flags), watch.last_busy_ns});
  }
  unlist(watch, released);
  watch.state.store(Watch::State::idle, std::memory_order_release);
}

bool CuGroups::sweep(CuGroup& group, int64_t now_ns, bool attended, Released& released) {
  // Beyond the first few that are busy, CUs that have drifted apart may hide an end. It is then found late,
  // and recorded as a bound.
  int patience = group.cus == 1 ? 2 : 8 + 4 * group.cus;
  Watch* ended[64];
  size_t count = 0;
  bool any = false;
  const auto settle_ended = [&] {
    const int64_t seen_ns = journal::now_ns();
    for (size_t i = 0; i < count; ++i) settle(*ended[i], seen_ns, attended, released);
    count = 0;
    any = true;
  };
  for (Watch* watch = group.first; watch != nullptr && patience > 0;) {
    Watch& current = *std::exchange(watch, watch->later);
    if (current.has_ended()) {
      ended[count++] = &current;
      if (count == std::size(ended)) settle_ended();
    } else {
      current.last_busy_ns = std::max(current.last_busy_ns, now_ns);
      --patience;
    }
  }
  if (count != 0) settle_ended();
  return any;
}

int64_t CuGroups::next_poll_ns(const CuGroup& group, int64_t now_ns) const {
  int64_t next_ns = kNever;
  int position = 0;
  for (const Watch* watch = group.first; watch != nullptr && position < group.cus;
       watch = watch->later, ++position)
    next_ns = std::min(next_ns, group.schedule.next_poll_ns(guess_start_ns(*watch, position), now_ns));
  return next_ns;
}

}  // namespace xferprof::capture
