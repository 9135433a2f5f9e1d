// Shows how far long work has come, on a terminal only, and only once it has taken a second.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace xferprof {

class Progress {
 public:
  // `total` is in whatever unit advance() counts; 0 if it is unknown.
  Progress(std::string activity, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Cheap enough to call for every row.
  void advance(uint64_t amount = 1) {
    done_ += amount;
    if (++calls_ % kCallsPerLook == 0) show();
  }

  // For work that comes in a few long steps.
  void step() {
    ++done_;
    show();
  }

  // Progress is off unless the program turns it on; a library user's terminal is not ours.
  static void enable(bool enabled);

 private:
  static constexpr unsigned kCallsPerLook = 4096;
  void show();

  std::string activity_;
  uint64_t total_;
  uint64_t done_ = 0;
  unsigned calls_ = 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point next_show_;
};

}  // namespace xferprof
