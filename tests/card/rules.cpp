#include "tests/card/rules.h"

#include <algorithm>

#include "tests/card/timing.h"

namespace card {
namespace {

// SplitMix64's last step: each bit of the result depends on every bit of the value.
uint64_t mixed(uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

// Both directions slow down alike, until their rates add up to the ceiling.
double ceiling_penalty(double both_mbps) {
  const double ceiling_mbps = setting("JOINT_MBPS", 0);
  return ceiling_mbps != 0 ? std::max(0.0, both_mbps / ceiling_mbps - 1) : 0;
}

}  // namespace

void Sharing::begin(uint64_t user, int64_t start_ns, double fixed_ns, double growing_ns) {
  Use begun{start_ns + static_cast<int64_t>(fixed_ns + growing_ns), growing_ns};
  for (auto& [other, use] : uses_) {
    if (other == user || use.end_ns <= start_ns) continue;
    const double shared_ns =
        std::min({growing_ns, use.growing_ns, static_cast<double>(use.end_ns - start_ns)});
    const auto lost_ns = static_cast<int64_t>(penalty_ * shared_ns);
    use.end_ns += lost_ns;
    begun.end_ns += lost_ns;
    lost_ns_ += lost_ns;
  }
  uses_[user] = begun;
}

Rules::Rules(unsigned card)
    : seed_(mixed(static_cast<uint64_t>(setting("SEED", 0))) + card),
      h2d_mbps_(setting("H2D_MBPS", setting("MBPS", 1000))),
      d2h_mbps_(setting("D2H_MBPS", setting("MBPS", 1000))),
      latency_ns_(setting("DMA_US", 10) * 1000),
      dispatch_ns_(setting("DISPATCH_US", 20) * 1000),
      queued_dispatch_ns_(setting("QUEUED_DISPATCH_US", dispatch_ns_ / 1000) * 1000),
      jitter_(setting("JITTER", 0)),
      outlier_share_(setting("OUTLIER_SHARE", 0)),
      outlier_ns_(setting("OUTLIER_US", 500) * 1000),
      interrupt_ns_(setting("INTERRUPT_US", 0) * 1000),
      late_share_(setting("LATE_SHARE", 0)),
      late_ns_(setting("LATE_US", 250) * 1000),
      link_speed_(setting("LINK_SPEED", 1)),
      compute_speed_(setting("COMPUTE_SPEED", 1)),
      launch_speed_(setting("LAUNCH_SPEED", 1)),
      first_ready_(setting("FIRST_READY", 0) != 0),
      link_(ceiling_penalty(h2d_mbps_ + d2h_mbps_)),
      units_(setting("CONTENTION", 0)) {}

double Rules::draw(Draws series, uint64_t number, uint64_t which) const {
  const uint64_t bits = mixed(mixed(mixed(mixed(seed_) + static_cast<uint64_t>(series)) + number) + which);
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

double Rules::stretch(Draws series, uint64_t number, double length_ns) const {
  // Without a bound, a few outliers would be most of the time of a loop of short operations.
  constexpr double kMostLengthsAdded = 4;
  const double jittered = 1 + jitter_ * (2 * draw(series, number, 0) - 1);
  if (length_ns == 0 || draw(series, number, 1) >= outlier_share_) return jittered;
  return jittered + std::min(kMostLengthsAdded, outlier_ns_ / length_ns);
}

void Rules::begin_transfer(bool to_device, int64_t start_ns, size_t bytes) {
  const double moving_ns = static_cast<double>(bytes) * 1000 / (to_device ? h2d_mbps_ : d2h_mbps_);
  const double factor =
      stretch(to_device ? Draws::h2d : Draws::d2h, ++transfers_[to_device], latency_ns_ + moving_ns) /
      link_speed_;
  link_.begin(to_device, start_ns, factor * latency_ns_, factor * moving_ns);
}

double Rules::ns_per_element(const std::string& kernel) {
  return setting("NS_PER_ELEMENT_" + kernel, setting("NS_PER_ELEMENT", 10));
}

std::optional<size_t> Rules::choose_unit(const std::vector<Candidate>& candidates) const {
  if (first_ready_) {
    for (const Candidate& candidate : candidates)
      if (candidate.idle) return candidate.unit;
    return std::nullopt;
  }
  // The driver's rule: the one that has been used least, whether or not another is idle.
  return std::min_element(candidates.begin(), candidates.end(),
                          [](const Candidate& a, const Candidate& b) { return a.uses < b.uses; })
      ->unit;
}

void Rules::begin_run(uint64_t unit, uint64_t number, int64_t start_ns, int64_t queued_ns, double work_ns) {
  // All but the last of a dispatch can go on while the run waits for its CU.
  const double dispatch_ns =
      std::max(queued_dispatch_ns_, dispatch_ns_ - static_cast<double>(queued_ns) * launch_speed_);
  const double factor = stretch(Draws::run, number, dispatch_ns + work_ns);
  units_.begin(unit, start_ns, factor * dispatch_ns / launch_speed_, factor * work_ns / compute_speed_);
}

int64_t Rules::interrupt_ns(uint64_t number, int64_t end_ns) {
  const bool late = draw(Draws::interrupt, number, 1) < late_share_;
  const double usual_ns = interrupt_ns_ * (1 + jitter_ * (2 * draw(Draws::interrupt, number, 0) - 1));
  const auto delay_ns = static_cast<int64_t>((usual_ns + (late ? late_ns_ : 0)) / launch_speed_);
  return last_interrupt_ns_ = std::max(last_interrupt_ns_, end_ns + delay_ns);
}

}  // namespace card
