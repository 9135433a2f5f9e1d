// The card's settings, its waiting, and the log of true times that is the tests' oracle. See docs/testing.md.
#pragma once

#include <cstdint>
#include <string>

namespace card {

// The environment variable CARD_NAME.
double setting(const std::string& name, double otherwise);

int64_t now_ns();
// A sleep overshoots, so the last of the time is spent spinning.
void wait_until(int64_t time_ns);
// Hardware waits for no processor. If the host has a real-time priority, the calling thread gets a higher
// one.
void outrank_host();

// One line in the file CARD_LOG. `what` is h2d, d2h, d2d, cache or run; `where` a bank or a CU.
void log_truth(const char* what, unsigned card, const std::string& where, int64_t start_ns, int64_t end_ns,
               uint64_t bytes);

// Keeps other processes from a link or a CU, if CARD_SHARED names a folder through which they share the card.
class SharedUse {
 public:
  SharedUse(unsigned card, const std::string& resource);
  SharedUse(const SharedUse&) = delete;
  SharedUse& operator=(const SharedUse&) = delete;
  ~SharedUse();
  bool is_shared() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace card
