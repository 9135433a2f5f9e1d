// Loops over XRT's C++ API that differ in how they overlap and when they wait.
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <vector>

#include "tests/hosts/vadd.h"
#include "xferprof/annotate.h"

namespace {

int iterations() { return static_cast<int>(option("iterations", 12)); }

std::deque<BufferSet> make_sets(Vadd& vadd, long count) {
  std::deque<BufferSet> sets;
  while (static_cast<long>(sets.size()) < count) sets.emplace_back(vadd);
  return sets;
}

void serial() {
  Vadd vadd;
  BufferSet set(vadd);
  for (int i = 0; i < iterations(); ++i) set.pass(i);
}

void framed() {
  Vadd vadd;
  BufferSet set(vadd);
  for (int i = 0; i < iterations(); ++i) {
    const xferprof::Range range("frame");
    set.pass(i);
  }
}

void pipelined() {
  Vadd vadd;
  const int depth = static_cast<int>(option("depth", 2));
  auto sets = make_sets(vadd, depth);
  const int64_t start_ns = monotonic_ns();
  for (int i = 0; i < iterations() + depth; ++i) {
    BufferSet& set = sets[i % depth];
    if (i >= depth) {
      set.run.wait();
      set.download(i - depth);
    }
    if (i < iterations()) {
      set.upload(i);
      set.run.start();
    }
  }
  printf("%ld\n", monotonic_ns() - start_ns);
}

// Starts every run at once, and then waits: in order (0), in reverse (1), late (2) or never (3).
void queued() {
  Vadd vadd;
  auto sets = make_sets(vadd, iterations());
  for (BufferSet& set : sets) set.upload(1);
  for (BufferSet& set : sets) set.run.start();
  const long how = option("wait", 0);
  if (how >= 2) sleep_us(option("late_us", 200'000));
  for (size_t i = 0; how != 3 && i < sets.size(); ++i) sets[how == 1 ? sets.size() - 1 - i : i].run.wait();
  for (size_t i = 0; how != 3 && i < sets.size(); ++i) sets[i].download(1);
}

// The next upload and a sleep lie between each start and its wait.
void late() {
  Vadd vadd;
  auto sets = make_sets(vadd, 2);
  sets[0].upload(0);
  for (int i = 0; i < iterations(); ++i) {
    sets[i % 2].run.start();
    sets[(i + 1) % 2].upload(i + 1);
    sleep_us(option("late_us", 10'000));
    sets[i % 2].run.wait();
    sets[i % 2].download(i);
  }
}

// A signal's handler keeps the waiting thread from returning until long after the run's end.
void woken_late() {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);  // the card's threads inherit this
  static const long late_us = option("late_us", 100'000);
  signal(SIGALRM, [](int) { sleep_us(late_us); });
  Vadd vadd;
  BufferSet set(vadd);
  set.pass(0);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  for (int i = 0; i < iterations(); ++i) {
    set.run.start();
    const itimerval soon{{0, 0}, {0, 700}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    set.run.wait();
  }
}

void threads() {
  Vadd vadd;
  auto sets = make_sets(vadd, option("threads", 3));
  std::vector<std::thread> workers;
  workers.reserve(sets.size());
  for (BufferSet& set : sets)
    workers.emplace_back([&set] {
      for (int i = 0; i < iterations(); ++i) set.pass(i);
    });
  for (std::thread& worker : workers) worker.join();
}

void polled() {
  Vadd vadd;
  BufferSet set(vadd);
  long polls = 0;
  for (int i = 0; i < iterations(); ++i) {
    set.upload(i);
    set.run.start();
    for (++polls; set.run.state() != ERT_CMD_STATE_COMPLETED;) ++polls;
    set.download(i);
  }
  printf("%ld\n", polls);
}

// Each run is started again from its own callback.
void called_back() {
  Vadd vadd;
  BufferSet set(vadd);
  std::atomic<int> ended{0};
  set.upload(1);
  set.run.add_callback(
      ERT_CMD_STATE_COMPLETED,
      [&](const void*, ert_cmd_state, void*) {
        if (ended + 1 < iterations()) set.run.start();
        ++ended;
      },
      nullptr);
  set.run.start();
  while (ended < iterations()) sleep_us(1000);
  sleep_us(10'000);  // XRT is still using the run when the callback returns
  set.download(1);
}

// Each run's object is gone while it is in flight.
void dropped() {
  Vadd vadd;
  BufferSet set(vadd);
  set.upload(1);
  for (int i = 0; i < iterations(); ++i) vadd.kernel(set.a, set.b, set.sum, set.elements);
  sleep_us(option("late_us", 1'000'000));
  set.download(1);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"serial", serial},
                       {"framed", framed},
                       {"pipelined", pipelined},
                       {"queued", queued},
                       {"late", late},
                       {"woken_late", woken_late},
                       {"threads", threads},
                       {"polled", polled},
                       {"called_back", called_back},
                       {"dropped", dropped}});
}
