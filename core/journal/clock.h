// The clock of every time in a journal: CLOCK_MONOTONIC. Drivers use it too, and it is the same in all of a
// machine's processes. Where the recorder keeps the processor's cycle counter fitted to it, a host reads the
// counter instead, which is quicker.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

namespace xferprof::journal {

inline int64_t read_clock_ns(clockid_t clock) {
  timespec time;
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

#ifdef __x86_64__
inline constexpr bool kHasCounter = true;
inline uint64_t read_counter() { return __builtin_ia32_rdtsc(); }
#else
inline constexpr bool kHasCounter = false;
inline uint64_t read_counter() { return 0; }
#endif

// The time as a function of the counter, for a short while.
struct CounterLine {
  static constexpr int kFractionBits = 32;
  uint64_t from_ticks = 0;
  uint64_t valid_ticks = 0;  // for less than two seconds, so that the product below fits
  int64_t from_ns = 0;
  uint64_t ns_per_tick = 0;  // in fixed point

  bool covers(uint64_t ticks) const { return ticks - from_ticks < valid_ticks; }
  int64_t time_ns(uint64_t ticks) const {
    return from_ns + static_cast<int64_t>((ticks - from_ticks) * ns_per_tick >> kFractionBits);
  }
};

// A line in shared memory, which one process writes and none waits for. It runs out by itself, so a host
// whose recorder was killed or stopped goes back to the clock. All zeros is a line that covers nothing.
class alignas(8) CounterFit {
 public:
  void publish(const CounterLine& line) {
    edition_.fetch_add(1);
    from_ticks_ = line.from_ticks;
    valid_ticks_ = line.valid_ticks;
    from_ns_ = line.from_ns;
    ns_per_tick_ = line.ns_per_tick;
    edition_.fetch_add(1);
  }

  // Returns false if the line is being changed.
  [[gnu::always_inline]] bool read(CounterLine& line) const {
    constexpr auto kOrder = std::memory_order_acquire;
    const uint64_t edition = edition_.load(kOrder);
    line = {from_ticks_.load(kOrder), valid_ticks_.load(kOrder), from_ns_.load(kOrder),
            ns_per_tick_.load(kOrder)};
    return edition_.load(kOrder) == (edition & ~uint64_t{1});
  }

 private:
  std::atomic<uint64_t> edition_;  // odd during a change
  std::atomic<uint64_t> from_ticks_;
  std::atomic<uint64_t> valid_ticks_;
  std::atomic<int64_t> from_ns_;
  std::atomic<uint64_t> ns_per_tick_;
};

// What now_ns() goes by in this process, if anything. Its memory must stay mapped for good.
inline std::atomic<const CounterFit*> counter_fit{nullptr};

[[gnu::always_inline]] inline int64_t now_ns() {
  if constexpr (kHasCounter) {
    const CounterFit* fit = counter_fit.load(std::memory_order_acquire);
    if (CounterLine line; fit != nullptr && fit->read(line) && line.valid_ticks != 0)
      if (const uint64_t ticks = read_counter(); __builtin_expect(line.covers(ticks), 1))
        return line.time_ns(ticks);
  }
  return read_clock_ns(CLOCK_MONOTONIC);
}

}  // namespace xferprof::journal
