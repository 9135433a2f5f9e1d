// Hosts that crash, hang, fork and tamper with their surroundings. Each prints a line for each pass that has
// ended.
#include <link.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <vector>

#include "tests/hosts/vadd.h"

namespace {

void passes(BufferSet& set, long count) {
  for (int i = 0; i < count; ++i) {
    set.pass(i);
    REQUIRE(write(STDOUT_FILENO, "pass\n", 5) == 5);
    if (const long pause_us = option("pause_us", 0)) sleep_us(pause_us);
  }
}

// By a signal if one is given; otherwise by _exit (how=1) or exit, with everything leaked.
void dies() {
  auto* set = new BufferSet(*new Vadd);
  passes(*set, option("iterations", 5));
  if (option("unwaited", 0) != 0) {
    set->run.start();
    sleep_us(200'000);
  }
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (option("signal", 0) != 0) raise(static_cast<int>(option("signal", 0)));
  option("how", 0) == 1 ? _exit(7) : exit(7);
}

void endless() {
  Vadd vadd;
  BufferSet set(vadd);
  passes(set, option("iterations", 1L << 30));
}

// Tampers with its surroundings after a few passes, and then does many more.
void tampers() {
  Vadd vadd;
  BufferSet set(vadd);
  passes(set, 3);
  if (option("close", 0) != 0) closefrom(3);
  if (option("chdir", 0) != 0) REQUIRE(chdir("/") == 0);
  if (option("remove", 0) != 0) std::filesystem::remove_all("out");
  const rlimit limit{static_cast<rlim_t>(option("file_limit", 0)), RLIM_INFINITY};
  if (limit.rlim_cur != 0) setrlimit(RLIMIT_FSIZE, &limit);
  passes(set, option("iterations", 2000));
}

// Each child makes one transfer of its own, while a thread of the parent keeps recording.
void forks() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  xrt::device idle_card(1);
  xrt::bo childs(idle_card, 4096, 0);
  std::atomic<bool> done{false};
  std::thread busy([&] {
    while (!done) passes(set, 1);
  });
  for (int i = 0; i < option("iterations", 100); ++i) {
    const pid_t child = fork();
    if (child == 0) {
      childs.sync(XCL_BO_SYNC_BO_TO_DEVICE, 100 + i, 0);
      _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  }
  done = true;
  busy.join();
}

// Another thread has the loader's list locked, as it may while it throws or loads, and never frees it in the
// child.
void forks_in_loader() {
  Vadd vadd;
  xrt::bo memory(vadd.device, 4096, 0);
  static std::atomic<int> stage{0};
  std::thread holder([] {
    dl_iterate_phdr(
        [](dl_phdr_info*, size_t, void*) {
          for (stage = 1; stage != 2;) sleep_us(100);
          return 1;
        },
        nullptr);
  });
  while (stage != 1) sleep_us(100);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    memory.sync(XCL_BO_SYNC_BO_TO_DEVICE, 123, 0);
    _exit(0);
  }
  stage = 2;
  holder.join();
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void short_threads() {
  Vadd vadd;
  xrt::bo memory(vadd.device, 4096, 0);
  for (long started = 0; started < option("threads", 1000); started += 4) {
    std::thread threads[4];
    for (std::thread& thread : threads) thread = std::thread([&] { memory.sync(XCL_BO_SYNC_BO_TO_DEVICE); });
    for (std::thread& thread : threads) thread.join();
  }
}

// A buffer with static storage, and calls from an exit handler.
void teardown() {
  static Vadd vadd;
  static BufferSet set(vadd);
  atexit([] { passes(set, 2); });
  passes(set, 3);
}

// Ends when the test closes its input.
void waits_for_input() {
  Vadd vadd;
  BufferSet set(vadd);
  passes(set, 3);
  for (char line[80]; fgets(line, sizeof line, stdin) != nullptr;) passes(set, 1);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"dies", dies},
                       {"endless", endless},
                       {"tampers", tampers},
                       {"forks", forks},
                       {"forks_in_loader", forks_in_loader},
                       {"short_threads", short_threads},
                       {"teardown", teardown},
                       {"waits_for_input", waits_for_input}});
}
