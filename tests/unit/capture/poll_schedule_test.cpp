#include "core/capture/poll_schedule.h"

#include <gtest/gtest.h>

namespace xferprof::capture {
namespace {

int ends_until_trusted(PollSchedule& schedule) {
  int ends = 0;
  for (; !schedule.is_attended(); ++ends) schedule.learn(100'000, true);
  return ends;
}

TEST(PollSchedule, LooksRarelyUntilARepeatingRunIsNearlyDue) {
  PollSchedule schedule;
  schedule.learn(10'000'000, false);
  EXPECT_EQ(schedule.next_poll_ns(0, 0), 4'750'000);
  EXPECT_EQ(schedule.next_poll_ns(0, 4'750'000), 9'500'000);
  EXPECT_EQ(schedule.next_poll_ns(0, 10'000'000), 10'250'000);
}

TEST(PollSchedule, LeavesShortRunsToAHostThatSeesTheirEnds) {
  PollSchedule schedule;
  EXPECT_EQ(schedule.next_poll_ns(0, 0), 50'000);
  EXPECT_EQ(ends_until_trusted(schedule), 8);
  EXPECT_EQ(schedule.next_poll_ns(0, 0), 1'000'000);
}

TEST(PollSchedule, TrustThatFailsAtOnceTakesLongerToEarnAgain) {
  PollSchedule schedule;
  for (const int needed : {8, 16, 32}) {
    EXPECT_EQ(ends_until_trusted(schedule), needed);
    schedule.learn(100'000, false);
  }
  for (int i = 0; i < 100; ++i) schedule.learn(100'000, true);
  schedule.learn(100'000, false);
  EXPECT_EQ(ends_until_trusted(schedule), 8);
}

}  // namespace
}  // namespace xferprof::capture
