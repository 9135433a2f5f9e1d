#include "core/recording/counter_fitter.h"

#include <gtest/gtest.h>

namespace xferprof {
namespace {

constexpr Ns kStepNs = 50'000'000;

// A counter of 2.6 GHz. From the tenth step on, NTP makes the clock run faster or slower by `slew`.
class SlewedClock : public testing::TestWithParam<double> {
 protected:
  static CounterReading reading(double step) {
    const double slewed = std::max(step - 10, 0.0) * GetParam();
    return {static_cast<uint64_t>(1e15 + step * kStepNs * 2.6),
            static_cast<Ns>(7e12 + (step + slewed) * kStepNs)};
  }
};

TEST_P(SlewedClock, TheFitNeverStepsBackAndComesToTheClock) {
  journal::CounterLine line;
  for (int step = 1; step < 60; ++step) {
    const journal::CounterLine next = next_counter_line(line, reading(step - 1), reading(step));
    if (step > 1) {
      EXPECT_GE(next.time_ns(reading(step).ticks), line.time_ns(reading(step).ticks));
    }
    line = next;
    const CounterReading later = reading(step + 0.9);
    ASSERT_TRUE(line.covers(later.ticks));
    const Ns error_ns = std::abs(line.time_ns(later.ticks) - later.time_ns);
    EXPECT_LE(error_ns, step < 10 || step > 45 ? 5 : 5 + 2 * std::abs(GetParam()) * kStepNs) << step;
  }
}
INSTANTIATE_TEST_SUITE_P(, SlewedClock, testing::Values(0, 500e-6, -500e-6));

TEST(CounterLine, RunsOutWhenTheRecorderStops) {
  const journal::CounterLine line = next_counter_line({}, {1000, 0}, {1000 + kStepNs, kStepNs});
  EXPECT_FALSE(line.covers(1000 + 10 * kStepNs));
  EXPECT_FALSE(line.covers(999));
}

TEST(CounterLine, IsNotDrawnAcrossASuspension) {
  const journal::CounterLine line = next_counter_line({}, {0, 0}, {kStepNs, kStepNs});
  EXPECT_EQ(next_counter_line(line, {kStepNs, kStepNs}, {900 * kStepNs, 2 * kStepNs}).valid_ticks, 0U);
  EXPECT_EQ(next_counter_line(line, {kStepNs, kStepNs}, {5, 2 * kStepNs}).valid_ticks, 0U);
}

}  // namespace
}  // namespace xferprof
