// Times single operations, for the benchmarks of overhead. Each scenario prints one number.
#include <algorithm>
#include <fstream>
#include <vector>

#include "tests/hosts/vadd.h"

namespace {

long count() { return option("iterations", 20'000); }

int64_t cpu_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

// The mean, in CPU time of this thread so that a busy machine does not count.
template <class Operation>
double cost_ns(Operation operation) {
  for (int i = 0; i < 100; ++i) operation();
  const long times = count();
  const int64_t start_ns = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
  for (long i = 0; i < times; ++i) operation();
  return static_cast<double>(cpu_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / static_cast<double>(times);
}

void sync_cost() {
  Vadd vadd;
  std::vector<double> costs(option("threads", 1));
  std::vector<std::thread> threads;
  threads.reserve(costs.size());
  for (double& cost : costs)
    threads.emplace_back([&] {
      xrt::bo memory(vadd.device, 4096, 0);
      cost = cost_ns([&] { memory.sync(XCL_BO_SYNC_BO_TO_DEVICE); });
    });
  double sum = 0;
  for (size_t i = 0; i < costs.size(); ++i) {
    threads[i].join();
    sum += costs[i];
  }
  printf("%.1f\n", sum / static_cast<double>(costs.size()));
}

void run_cost() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  printf("%.1f\n", cost_ns([&] {
           set.run.start();
           set.run.wait();
         }));
}

void spaced_start_cost() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  std::vector<int64_t> costs(count());
  for (int64_t& cost : costs) {
    const int64_t start_ns = monotonic_ns();
    set.run.start();
    cost = monotonic_ns() - start_ns;
    set.run.wait();
    while (monotonic_ns() < start_ns + 500'000) continue;
  }
  std::nth_element(costs.begin(), costs.begin() + static_cast<long>(costs.size() / 2), costs.end());
  printf("%ld\n", costs[costs.size() / 2]);
}

// Prints the peak of its resident memory, in KiB.
void syncs_and_runs() {
  Vadd vadd;
  BufferSet set(vadd, 1024);
  for (long i = 0, times = count(); i < times; ++i) {
    set.a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    if (option("runs", 1) == 0) continue;
    set.run.start();
    set.run.wait();
  }
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "VmHWM:" && status >> word) puts(word.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"sync", sync_cost},
                       {"run", run_cost},
                       {"spaced_start", spaced_start_cost},
                       {"syncs_and_runs", syncs_and_runs}});
}
