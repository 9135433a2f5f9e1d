#include "core/ingest/cu_schedule.h"

#include <gtest/gtest.h>

namespace xferprof::ingest {
namespace {

class CuSchedule : public testing::Test {
 protected:
  ScheduledRun& submit(Ns time_ns, size_t cus = 1) {
    ScheduledRun& run = runs_.emplace_back();
    run.row.id = static_cast<EventId>(runs_.size());
    run.row.submit_ns = time_ns;
    run.allowed = cus == 1 ? &first_ : &both_;
    submit_run(run);
    return run;
  }
  static void end(ScheduledRun& run, Ns last_busy_ns, Ns seen_ns) {
    end_runs({{&run, {last_busy_ns, seen_ns, false, false}}});
  }

  void emulate() { both_.takes_first_ready = true; }

 private:
  CuState cus_[2] = {{CuId{1}}, {CuId{2}}};
  CuChoice first_{{&cus_[0]}};
  CuChoice both_{{&cus_[0], &cus_[1]}};
  std::deque<ScheduledRun> runs_;
};

TEST_F(CuSchedule, AnEndIsTheMidpointOfTwoLooksAndAQueuedRunStartsThere) {
  ScheduledRun& first = submit(0);
  ScheduledRun& second = submit(10);
  end(first, 900, 1100);
  end(second, 1900, 2100);
  EXPECT_EQ(first.row.end_ns, 1000);
  EXPECT_EQ(first.row.end_error_ns, 100);
  EXPECT_EQ(second.row.start_ns, 1000);
  EXPECT_EQ(second.row.end_ns, 2000);
}

TEST_F(CuSchedule, InEmulationARunTakesTheFirstCuThatIsIdleOrComesFree) {
  emulate();
  end(submit(0, 2), 100, 100);
  ScheduledRun& long_one = submit(200, 2);
  ScheduledRun& short_one = submit(210, 2);
  ScheduledRun& queued = submit(220, 2);
  end(short_one, 300, 300);
  end(long_one, 900, 900);
  end(queued, 1000, 1000);
  EXPECT_EQ(long_one.row.cu, CuId{1});
  EXPECT_EQ(short_one.row.cu, CuId{2});
  EXPECT_EQ(queued.row.cu, CuId{2});
  EXPECT_EQ(queued.row.start_ns, 300);
}

TEST_F(CuSchedule, AnEndThatWasSeenLateIsABound) {
  ScheduledRun& run = submit(0);
  end(run, 1'000'000, 9'000'000);
  EXPECT_EQ(run.row.end_timing, Timing::bound);
  EXPECT_EQ(run.row.end_ns, 9'000'000);
  EXPECT_EQ(run.row.end_error_ns, 8'000'000);
}

TEST_F(CuSchedule, ABoundReachesBackPastAStartThatRestsOnAnotherBound) {
  ScheduledRun& first = submit(0);
  ScheduledRun& second = submit(0);
  end(first, 1'000'000, 9'000'000);
  end(second, 1'000'000, 9'005'000);
  EXPECT_EQ(second.row.end_ns - second.row.end_error_ns, 1'000'000);
}

TEST_F(CuSchedule, RunsFoundEndedTogetherEachCoverTheWholeIntervalWithTheirError) {
  ScheduledRun* runs[] = {&submit(0), &submit(1), &submit(2)};
  const SeenEnd seen{1000, 7000, false, false};
  end_runs({{runs[0], seen}, {runs[1], seen}, {runs[2], seen}});
  for (const ScheduledRun* run : runs) {
    EXPECT_LT(run->row.start_ns, run->row.end_ns);
    EXPECT_LE(run->row.end_ns - run->row.end_error_ns, 1000);
    EXPECT_GE(run->row.end_ns + run->row.end_error_ns, 7000);
  }
}

TEST_F(CuSchedule, ARunThatOvertakesAnotherCannotHaveSharedItsCu) {
  ScheduledRun& slow = submit(0, 2);
  ScheduledRun& quick = submit(1, 2);
  ScheduledRun& third = submit(2, 2);
  EXPECT_EQ(third.row.cu, slow.row.cu);
  end(quick, 100, 100);
  end(third, 200, 200);
  EXPECT_EQ(third.row.cu, quick.row.cu);
  EXPECT_EQ(third.row.start_ns, 100);
}

TEST_F(CuSchedule, ARunQueuedBehindAHungOneHasNoStart) {
  ScheduledRun& hung = submit(5);
  ScheduledRun& queued = submit(6);
  abandon_run(hung);
  abandon_run(queued);
  EXPECT_EQ(hung.row.start_ns, 5);
  EXPECT_FALSE(known(queued.row.start_ns));
}

}  // namespace
}  // namespace xferprof::ingest
