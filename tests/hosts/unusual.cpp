// Valid hosts that do what a profiler does not expect.
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <vector>

#include "tests/hosts/vadd.h"
#include "xferprof/annotate.h"

namespace {

// It goes into the background, and with waits=1 stays there until its input ends.
void daemonises() {
  REQUIRE(daemon(1, 1) == 0);
  Vadd vadd;
  BufferSet set(vadd, 1024);
  for (int i = 0; i < 10; ++i) set.pass(i);
  while (option("waits", 0) != 0 && getchar() != EOF) continue;
  set.pass(0);
}

std::atomic<long> ticks{0};

void annotate_tick(int) {
  xferprof_range_begin("handler");
  xferprof_mark("tick");
  xferprof_pause();
  xferprof_resume();
  xferprof_range_end();
  ++ticks;
}

// A timer interrupts the recording of transfers, and of the host's own annotations.
void annotates_in_handler() {
  Vadd vadd;
  xrt::bo memory(vadd.device, 64, 0);
  signal(SIGALRM, annotate_tick);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGALRM;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  const itimerspec often{{0, 50'000}, {0, 50'000}};
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
          timer_settime(timer, 0, &often, nullptr) == 0);
  for (long i = 0; i < option("iterations", 1); ++i) {
    const xferprof::Range range("loop");
    memory.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  }
  signal(SIGALRM, SIG_IGN);
  printf("%ld\n", ticks.load());
}

// The first thing that each thread records is an annotation from a handler that has interrupted malloc.
void annotates_in_malloc() {
  signal(SIGALRM, annotate_tick);
  std::vector<std::thread> threads;
  static std::atomic<int> started{0};
  static std::atomic<bool> done{false};
  for (int i = 0; i < option("threads", 1); ++i) {
    threads.emplace_back([i] {
      for (++started; ticks <= i;) {
        void* volatile memory = malloc(100'000);
        free(memory);
      }
      while (!done) sleep_us(20'000);  // so that the next thread cannot take over its file
    });
    while (started <= i) sleep_us(100);
    pthread_kill(threads.back().native_handle(), SIGALRM);
    while (ticks <= i) sleep_us(100);
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
  printf("%ld\n", ticks.load());
}

// Frees all that it takes.
void tidy() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  for (int i = 0; i < 10; ++i) set.pass(i);
}

// They all live to the end, and are released in the reverse order of their making.
void hoards() {
  Vadd vadd;
  std::vector<xrt::bo> buffers;
  for (long i = 0; i < option("buffers", 1); ++i) buffers.emplace_back(vadd.device, 4096, 0);
  while (!buffers.empty()) buffers.pop_back();
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"daemonises", daemonises},
                       {"annotates_in_handler", annotates_in_handler},
                       {"annotates_in_malloc", annotates_in_malloc},
                       {"tidy", tidy},
                       {"hoards", hoards}});
}
