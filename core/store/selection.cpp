#include "core/store/selection.h"

#include <algorithm>

namespace xferprof {
namespace {

constexpr Interval kAllTime = {-(Ns{1} << 61), Ns{1} << 61};

auto first_ending_after(const std::vector<Interval>& windows, Ns time_ns) {
  return std::partition_point(windows.begin(), windows.end(),
                              [&](const Interval& window) { return window.end_ns <= time_ns; });
}

}  // namespace

Interval Selection::hull() const {
  return windows.empty() ? kAllTime : Interval{windows.front().start_ns, windows.back().end_ns};
}

bool Selection::touches(Ns start_ns, Ns end_ns) const {
  if (windows.empty()) return true;
  const auto window = first_ending_after(windows, start_ns);
  return window != windows.end() &&
         (!known(end_ns) || window->start_ns < end_ns || window->start_ns <= start_ns);
}

std::vector<Interval> Selection::clip(Interval interval) const {
  if (windows.empty()) return {interval};
  std::vector<Interval> pieces;
  for (auto window = first_ending_after(windows, interval.start_ns);
       window != windows.end() && window->start_ns < interval.end_ns; ++window) {
    pieces.push_back(
        {std::max(window->start_ns, interval.start_ns), std::min(window->end_ns, interval.end_ns)});
  }
  return pieces;
}

int64_t bytes_in_piece(int64_t bytes, Interval piece, Interval whole) {
  if (bytes <= 0 || piece.length_ns() >= whole.length_ns()) return bytes;
  const double share = static_cast<double>(piece.length_ns()) / static_cast<double>(whole.length_ns());
  return static_cast<int64_t>(static_cast<double>(bytes) * share);
}

}  // namespace xferprof
