// The stand-ins' log of what really happened, in the format of the software card's.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

inline long long true_now_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// It ends now.
inline void log_truth(const char* what, const char* where, long long start_ns, unsigned long long bytes) {
  const long long end_ns = true_now_ns();
  const char* path = getenv("CARD_LOG");
  if (std::FILE* log = path != nullptr ? std::fopen(path, "a") : nullptr) {
    std::fprintf(log, "%s %d 0 %s %lld %lld %llu\n", what, getpid(), where, start_ns, end_ns, bytes);
    std::fclose(log);
  }
}
