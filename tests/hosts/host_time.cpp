// Hosts whose time goes to their own code, or to waiting for input. Work is counted in processor time, so
// that its shares are the same on a busy machine.
#include <poll.h>
#include <sys/time.h>
#include <xferprof/annotate.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <random>
#include <vector>

#include "tests/hosts/vadd.h"

namespace {

int64_t processor_time_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

[[gnu::always_inline]] inline void work_us(long microseconds) {
  const int64_t end_ns = processor_time_ns() + 1000 * microseconds;
  for (volatile unsigned sum = 0; processor_time_ns() < end_ns;) {
    for (unsigned i = 0; i < 100'000; ++i) sum = sum + i;
  }
}

#if __has_cpp_attribute(gnu::noipa)
#define KEPT_APART [[gnu::noipa]]
#else
#define KEPT_APART [[gnu::noinline]]
#endif

// These have 60%, 28% and 12% of the host's time. The second is only reached through another function.
KEPT_APART void decode(long unit_us) { work_us(15 * unit_us); }
KEPT_APART void sharpen(long unit_us) { work_us(7 * unit_us); }
KEPT_APART void filter(long unit_us) {
  sharpen(unit_us);
  asm volatile("");  // no tail call
}
[[gnu::always_inline]] inline void checksum(long unit_us) { work_us(3 * unit_us); }

void works() {
  Vadd vadd;
  BufferSet set(vadd);
  const long unit_us = option("unit_us", 4000);
  for (int i = 0, count = static_cast<int>(option("iterations", 15)); i < count; ++i) {
    decode(unit_us);
    {
      const xferprof::Range range("enhance");
      filter(unit_us);
    }
    checksum(unit_us);
    set.pass(i);
  }
}

// The main thread sleeps while another works for it.
void delegates() {
  Vadd vadd;
  BufferSet set(vadd);
  for (int i = 0; i < 10; ++i) {
    std::thread([] { decode(2000); }).join();
    set.pass(i);
  }
}

// Another thread makes the items, and never has to wait for room.
void consumes() {
  constexpr int kItems = 20;
  Vadd vadd;
  BufferSet set(vadd);
  std::mutex mutex;
  std::condition_variable more;
  int made = 0;
  std::thread producer([&] {
    for (int i = 0; i < kItems; ++i) {
      decode(option("unit_us", 2000));
      const std::lock_guard held(mutex);
      ++made;
      more.notify_one();
    }
  });
  for (int i = 0; i < kItems; ++i) {
    std::unique_lock held(mutex);
    more.wait(held, [&] { return made > i; });
    held.unlock();
    set.pass(i);
  }
  producer.join();
}

// Three threads each hold one lock for a whole pass, unless `locked` is 0.
void shares_a_lock() {
  Vadd vadd;
  std::mutex mutex;
  const auto work = [&] {
    BufferSet set(vadd, 1 << 20);
    for (int i = 0; i < 10; ++i) {
      work_us(1000);
      std::unique_lock held(mutex, std::defer_lock);
      if (option("locked", 1) != 0) held.lock();
      set.pass(i);
    }
  };
  std::thread second(work);
  std::thread third(work);
  work();
  second.join();
  third.join();
}

// It sleeps `poll_us` between its looks at each run, or with 0 waits for it.
void polls() {
  Vadd vadd;
  BufferSet set(vadd, 1 << 18);
  const long poll_us = option("poll_us", 50'000);
  for (int i = 0; i < 10; ++i) {
    set.upload(i);
    set.run.start();
    if (poll_us == 0) set.run.wait();
    while (set.run.state() != ERT_CMD_STATE_COMPLETED) sleep_us(poll_us);
    set.download(i);
  }
}

void camera() {
  Vadd vadd;
  BufferSet set(vadd);
  auto due = std::chrono::steady_clock::now();
  for (int i = 0, count = static_cast<int>(option("iterations", 20)); i < count; ++i) {
    std::this_thread::sleep_until(due += std::chrono::microseconds(option("period_us", 50'000)));
    set.pass(i);
  }
}

// Two workers, to each of which requests come at random.
void server() {
  Vadd vadd;
  const int64_t end_ns = monotonic_ns() + 1'000'000 * option("ms", 1500);
  const auto serve = [&](unsigned seed) {
    BufferSet set(vadd);
    std::mt19937 luck(seed);
    std::exponential_distribution<> between_us(1.0 / 80'000);
    for (int i = 0; monotonic_ns() < end_ns; ++i) {
      sleep_us(static_cast<long>(between_us(luck)));
      const xferprof::Range range("request");
      set.pass(i);
    }
  };
  std::thread other(serve, 1);
  serve(2);
  other.join();
}

volatile std::sig_atomic_t signals_seen = 0;

// It has a handler for every signal, and fails if one comes, a sleep is cut short or a timer is taken.
void touchy() {
  struct sigaction action {};
  action.sa_handler = [](int) { signals_seen = signals_seen + 1; };
  for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, &action, nullptr);
  Vadd vadd;
  BufferSet set(vadd);
  for (int i = 0; i < 10; ++i) {
    decode(2000);
    const int64_t start_ns = monotonic_ns();
    const timespec nap{0, 5'000'000};
    REQUIRE(nanosleep(&nap, nullptr) == 0 && poll(nullptr, 0, 5) == 0 &&
            monotonic_ns() - start_ns >= 10'000'000);
    set.pass(i);
  }
  for (const auto which : {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF}) {
    itimerval timer{};
    REQUIRE(getitimer(which, &timer) == 0 && timer.it_value.tv_sec == 0 && timer.it_value.tv_usec == 0);
  }
  REQUIRE(signals_seen == 0);
}

// Prints the share of its time that a busy loop loses to interrupts. Longer absences are other programs'
// turns.
void interrupted() {
  Vadd vadd;
  BufferSet(vadd).pass(0);
  int64_t lost_ns = 0;
  int64_t own_ns = 0;
  for (int64_t last_ns = monotonic_ns(); own_ns < 1'000'000'000;) {
    const int64_t gap_ns = monotonic_ns() - last_ns;
    last_ns += gap_ns;
    if (gap_ns < 200'000) (gap_ns < 500 ? own_ns : lost_ns) += gap_ns;
  }
  printf("%f\n", static_cast<double>(lost_ns) / static_cast<double>(own_ns));
}

// Prints the processor time of a short sleep.
void naps() {
  constexpr int kNaps = 3000;
  const int64_t start_ns = processor_time_ns();
  for (int i = 0; i < kNaps; ++i) sleep_us(20);
  printf("%ld\n", static_cast<long>((processor_time_ns() - start_ns) / kNaps));
}

// Until it is killed, or `ms` have passed. Each lap has `syncs` small uploads on a new buffer, and one pass.
void endless() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  xferprof::name_buffer(set.sum, "sums");
  const xferprof::Range whole("serving");
  const int64_t end_ns = monotonic_ns() + 1'000'000 * option("ms", 600'000);
  const long syncs = option("syncs", 100);
  auto due = std::chrono::steady_clock::now();
  for (long lap = 0, laps = option("laps", INT32_MAX); lap < laps && monotonic_ns() < end_ns; ++lap) {
    xrt::bo scratch(vadd.device, 64, vadd.kernel.group_id(0));
    for (long i = 0; i < syncs; ++i) scratch.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    set.upload(1);
    set.run.start();
    set.run.wait();
    std::this_thread::sleep_until(due += std::chrono::microseconds(option("period_us", 2000)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"works", works},
                       {"delegates", delegates},
                       {"consumes", consumes},
                       {"shares_a_lock", shares_a_lock},
                       {"polls", polls},
                       {"camera", camera},
                       {"server", server},
                       {"touchy", touchy},
                       {"interrupted", interrupted},
                       {"naps", naps},
                       {"endless", endless}});
}
