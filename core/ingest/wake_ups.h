// How long after a run's end a thread that waited for it runs again. Whenever the watcher looks at a run at
// about its end, that bounds the delay.
#pragma once

#include "core/ingest/consensus.h"

namespace xferprof::ingest {

// What a waiter is taken to need at most, on a machine that is not overloaded.
inline constexpr Ns kUsualWakeNs = 60'000;

class WakeUps {
 public:
  // The run ended within `ended`, and its waiter ran at `woken_ns`.
  void add(Interval ended, Ns woken_ns) {
    if (woken_ns - ended.start_ns <= kLongestNs || woken_ns > ended.end_ns)
      delays_.add({woken_ns - ended.end_ns, woken_ns - ended.start_ns});
  }

  Ns likely_ns() const {
    const auto [least_ns, most_ns] = delays_.likeliest().value_or(Consensus::Bounds{0, kUsualWakeNs});
    return std::min((least_ns + std::min(most_ns, least_ns + kUsualWakeNs)) / 2, kLongestNs);
  }

 private:
  // The watcher would have seen the end before a waiter that was later than this.
  static constexpr Ns kLongestNs = 200'000;
  Consensus delays_;
};

}  // namespace xferprof::ingest
