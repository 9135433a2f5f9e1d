// Medians, of a list or of a stream that is too long to keep.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace xferprof {

// The value below which `share` of them lie; 0 of none.
template <class T>
T quantile(std::vector<T> values, double share) {
  if (values.empty()) return T{};
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

template <class T>
T median(std::vector<T> values) {
  if (values.empty()) return T{};
  const auto upper = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  const T lower = values.size() % 2 == 1 ? *upper : *std::max_element(values.begin(), upper);
  return lower + (*upper - lower) / 2;
}

// Between the two nearest values, as NumPy and SQLite's extension have it. Reorders `values`, of which there
// must be one.
template <class T>
double percentile(std::vector<T>& values, double percent) {
  const double position = percent / 100 * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<ptrdiff_t>(position);
  std::nth_element(values.begin(), lower, values.end());
  const auto low = static_cast<double>(*lower);
  const double beyond = position - std::floor(position);
  if (beyond == 0) return low;
  return low + beyond * (static_cast<double>(*std::min_element(lower + 1, values.end())) - low);
}

inline double ratio(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

// Sizes and sums that a damaged trace made up must not overflow.
inline int64_t capped(double value) { return static_cast<int64_t>(std::clamp(value, -0x1p60, 0x1p60)); }
inline int64_t scaled(int64_t value, double factor) { return capped(static_cast<double>(value) * factor); }
inline void add_capped(int64_t& total, int64_t amount) {
  constexpr int64_t kMost = int64_t{1} << 60;
  total = std::min(total + std::clamp<int64_t>(amount, 0, kMost), kMost);
}

// An even sample of a stream, the same on every run.
template <class T>
class Reservoir {
 public:
  void add(const T& value) {
    ++seen_;
    if (values_.size() < kSize) return values_.push_back(value);
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const uint64_t slot = ((state_ >> 32) * seen_) >> 32;
    if (slot < kSize) values_[slot] = value;
  }
  const std::vector<T>& values() const { return values_; }

 private:
  static constexpr size_t kSize = 1001;
  std::vector<T> values_;
  uint64_t seen_ = 0;
  uint64_t state_ = 1;
};

// Lengths for a median. Neighbours whose ends are less certain than they are long only share their sum, so
// each counts as their mean.
class Lengths {
 public:
  void add(int64_t length_ns, int64_t error_ns = 0) {
    if (error_ns <= length_ns) close();
    add_capped(total_ns_, length_ns);
    error_ns_ = std::max(error_ns_, error_ns);
    ++count_;
    if (error_ns <= length_ns || total_ns_ / 4 >= error_ns_) close();
  }
  int64_t median_ns() {
    close();
    return median(sample_.values());
  }

 private:
  void close() {
    for (int64_t i = 0; i < count_; ++i) sample_.add(total_ns_ / count_);
    total_ns_ = error_ns_ = count_ = 0;
  }

  Reservoir<int64_t> sample_;
  int64_t total_ns_ = 0;
  int64_t error_ns_ = 0;
  int64_t count_ = 0;
};

}  // namespace xferprof
