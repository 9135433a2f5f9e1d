// What the test hosts share. Each is run as: HOST SCENARIO XCLBIN [name=number...]
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

inline std::string xclbin_path;
inline std::map<std::string, long> options;

inline long option(const std::string& name, long otherwise) {
  return options.count(name) != 0 ? options.at(name) : otherwise;
}

inline void sleep_us(long microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

inline int64_t monotonic_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// Stands for the host's own work, which a sleep would not.
inline void spin_us(long microseconds) {
  for (const int64_t end_ns = monotonic_ns() + 1000 * microseconds; monotonic_ns() < end_ns;) {
  }
}

#define REQUIRE(condition) \
  ((condition) ? void() : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), _Exit(99)))

inline int run_scenario(int argc, char** argv, const std::map<std::string, void (*)()>& scenarios) {
  REQUIRE(argc >= 3 && scenarios.count(argv[1]) != 0);
  xclbin_path = argv[2];
  for (int i = 3; i < argc; ++i) {
    const std::string word = argv[i];
    options[word.substr(0, word.find('='))] = std::stol(word.substr(word.find('=') + 1));
  }
  scenarios.at(argv[1])();
  return 0;
}
