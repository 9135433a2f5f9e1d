// When to look at a run next: densely near the end that earlier runs lead one to expect, and sparsely
// otherwise.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace xferprof::capture {

class PollSchedule {
 public:
  static constexpr int64_t kShortestStepNs = 50'000;
  // How long a new run is left alone if the host has been seeing the ends for itself.
  static constexpr int64_t kAttendedStepNs = 1'000'000;

  // The host's own looks, at the edges of its syncs, are as good as ours if they come this close together.
  static constexpr int64_t kCloseLookNs = 150'000;

  // `attended`: the host was waiting for it or looking closely, and so saw the end as it came.
  void learn(int64_t duration_ns, bool attended) {
    durations_ns_[learnt_++ % durations_ns_.size()] = duration_ns;
    if (!attended) return distrust();
    ++attended_ends_;
  }

  void distrust() {
    // A host that soon stops looking once it is trusted to must earn that for longer.
    if (is_attended())
      ends_for_trust_ = attended_ends_ < ends_for_trust_ + 2 ? 2 * ends_for_trust_ : kFewestEndsForTrust;
    attended_ends_ = 0;
  }

  bool is_attended() const { return attended_ends_ >= ends_for_trust_; }

  int64_t next_poll_ns(int64_t start_ns, int64_t now_ns) const {
    const auto known = durations_ns_.begin() + std::min<uint64_t>(learnt_, durations_ns_.size());
    const int64_t expected_ns = learnt_ == 0 ? 0 : *std::min_element(durations_ns_.begin(), known) / 20 * 19;
    const int64_t age_ns = now_ns - start_ns;
    int64_t next_age_ns = age_ns + std::max(kShortestStepNs, age_ns / 40);
    // In two hops, so that a run much shorter than the others is not taken for one of them.
    const int64_t hop_ns =
        age_ns < expected_ns / 3 && expected_ns > 8 * kShortestStepNs ? expected_ns / 2 : expected_ns;
    next_age_ns = std::max(next_age_ns, hop_ns);
    return start_ns + (is_attended() ? std::max(next_age_ns, kAttendedStepNs) : next_age_ns);
  }

 private:
  static constexpr uint64_t kFewestEndsForTrust = 8;

  std::array<int64_t, 8> durations_ns_{};
  uint64_t ends_for_trust_ = kFewestEndsForTrust;
  uint64_t learnt_ = 0;
  uint64_t attended_ends_ = 0;
};

}  // namespace xferprof::capture
