#include "core/analysis/measure/link_fit.h"

#include <cmath>

namespace xferprof {

void LinkFitter::add(int64_t bytes, Interval time) {
  const bool alone = time.start_ns >= busy_until_ns_;
  busy_until_ns_ = std::max(busy_until_ns_, time.end_ns);
  if (!alone || bytes <= 0 || time.length_ns() <= 0) return;
  const auto size = static_cast<double>(bytes);
  by_size_[std::ilogb(size * size)].add({size, static_cast<double>(time.length_ns())});
}

// Least squares on relative errors, through the median of each size: a stalled transfer moves nothing, and
// small transfers decide the latency as large ones decide the bandwidth.
std::optional<LinkFit> LinkFitter::fit(Direction direction) const {
  double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0;
  std::vector<Sample> points;
  for (const auto& [size, reservoir] : by_size_) {
    std::vector<Sample> samples = reservoir.values();
    const auto middle = samples.begin() + static_cast<ptrdiff_t>((samples.size() - 1) / 2);
    std::nth_element(samples.begin(), middle, samples.end(),
                     [](const Sample& a, const Sample& b) { return a.ns < b.ns; });
    const auto [x, y] = points.emplace_back(*middle);
    const double weight = static_cast<double>(std::min<size_t>(samples.size(), 8)) / (y * y);
    w += weight;
    wx += weight * x;
    wy += weight * y;
    wxx += weight * x * x;
    wxy += weight * x * y;
  }
  if (points.size() < 2 || points.back().bytes < 4 * points.front().bytes) return std::nullopt;
  // If even the largest are mostly latency, the slope is noise.
  if (points.back().ns < 1.5 * points.front().ns) return std::nullopt;
  const double ns_per_byte = (w * wxy - wx * wy) / (w * wxx - wx * wx);
  if (!(ns_per_byte > 0)) return std::nullopt;
  const double latency_ns = std::max(0.0, (wy - ns_per_byte * wx) / w);
  return LinkFit{direction, capped(std::round(latency_ns)), 1e9 / ns_per_byte};
}

}  // namespace xferprof
