// Seeded property tests, and the brute-force model of time that they compare with: one bit for each instant.
#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bitset>
#include <sstream>

#include "core/store/ids.h"

namespace xferprof {

inline constexpr Ns kInstants = 256;
using Instants = std::bitset<kInstants>;

inline Instants instants(Ns start_ns, Ns end_ns) {
  Instants result;
  for (Ns at = start_ns; at < end_ns; ++at) result.set(at);
  return result;
}

inline Ns length_of(const Instants& set) { return static_cast<Ns>(set.count()); }

// A number from `low` to `high`, both included.
inline int64_t pick(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

inline void check_property(int cases, void (*property)()) {
  rc::detail::TestParams parameters;
  parameters.seed = 2024;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

}  // namespace xferprof
