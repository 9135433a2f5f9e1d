#include "tests/card/timing.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace card {

double setting(const std::string& name, double otherwise) {
  const char* value = getenv(("CARD_" + name).c_str());
  return value != nullptr ? atof(value) : otherwise;
}

int64_t now_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

void wait_until(int64_t time_ns) {
  static const auto spin_ns = static_cast<int64_t>(setting("SPIN_US", 40) * 1000);
  [[maybe_unused]] thread_local const int precise = prctl(PR_SET_TIMERSLACK, 1UL);
  const int64_t wake_ns = time_ns - spin_ns;
  const timespec wake{wake_ns / 1'000'000'000, wake_ns % 1'000'000'000};
  while (now_ns() < wake_ns) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, nullptr);
  while (now_ns() < time_ns) continue;
}

void outrank_host() {
  sched_param own{};
  if (sched_getscheduler(0) != SCHED_FIFO || sched_getparam(0, &own) != 0) return;
  ++own.sched_priority;
  if (sched_setparam(0, &own) != 0) abort();
}

void log_truth(const char* what, unsigned card, const std::string& where, int64_t start_ns, int64_t end_ns,
               uint64_t bytes) {
  static const char* const path = getenv("CARD_LOG");
  static const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
  if (file < 0) return;
  char line[256];
  const int length = snprintf(line, sizeof line, "%s %d %u %s %ld %ld %lu\n", what, getpid(), card,
                              where.c_str(), start_ns, end_ns, bytes);
  if (write(file, line, length) != length) abort();
}

SharedUse::SharedUse(unsigned card, const std::string& resource) {
  static const char* const folder = getenv("CARD_SHARED");
  if (folder == nullptr) return;
  descriptor_ =
      open((folder + ("/" + std::to_string(card)) + resource).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  flock(descriptor_, LOCK_EX);
}

SharedUse::~SharedUse() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace card
