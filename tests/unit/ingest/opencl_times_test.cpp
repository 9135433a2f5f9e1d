// Devices with clocks and faults that neither PoCL nor XRT has, as the journal would record them.
#include <gtest/gtest.h>

#include <fstream>

#include "core/ingest/ingest.h"
#include "core/journal/writer.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof::ingest {
namespace {

using journal::at;

class OpenclTimes : public testing::Test {
 protected:
  OpenclTimes() {
    session_.magic = journal::kSessionMagic;
    session_.version = journal::kVersion;
    session_.end_ns = journal::kNever;
    std::ofstream(folder_ / "session").write(reinterpret_cast<const char*>(&session_), sizeof session_);
    events_.write(journal::Device{at(0), Key{1}, {}, {}, journal::Api::opencl});
    events_.write(journal::Queue{at(0, 0, journal::Queue::kInOrder), Key{2}, Key{1}});
  }

  // A write whose enqueue call takes 5 us from asked_ns, and whose end the host hears of at seen_ns.
  void write_command(Ns asked_ns, Ns seen_ns, const std::array<uint64_t, 4>& device_ns) {
    const uint32_t op = ++last_op_;
    events_.write(journal::CallBegin{at(asked_ns)});
    events_.write(journal::Command{at(asked_ns, op), Key{2}});
    events_.write(journal::Transfer{at(asked_ns, op), {}, {}, {}, 64, 0, journal::Direction::h2d});
    events_.write(journal::Enqueued{at(asked_ns + 5000, op), Key{3}});
    events_.write(journal::CallEnd{at(asked_ns + 5000)});
    events_.write(
        journal::Completed{at(seen_ns, op, journal::Completed::kProfiled | journal::Completed::kPrompt),
                           device_ns[0], device_ns[1], device_ns[2], device_ns[3]});
  }

  TraceReader ingested() {
    TraceWriter writer(OutputFile(folder_ / "trace.db", Overwrite::no), "captured");
    JournalIngest(folder_.path(), writer).finish();
    writer.commit();
    return TraceReader(folder_ / "trace.db");
  }

 private:
  ScratchFolder folder_;
  journal::Session session_{};
  journal::Writer events_{folder_ / "1.0.events", session_};
  uint32_t last_op_ = 0;
};

class DriftingClock : public OpenclTimes, public testing::WithParamInterface<double> {};

// Truly, each is queued 2 us into its call, runs from 100 us to 900 us, and is heard of at 930 us.
TEST_P(DriftingClock, HoursOffItStillGivesTheTrueTimes) {
  constexpr Ns kPeriodNs = 50'000'000;
  const auto on_device = [&](Ns time_ns) {
    return static_cast<uint64_t>(7 * 3600e9 + static_cast<double>(time_ns) * (1 + GetParam()));
  };
  for (Ns asked_ns = kPeriodNs; asked_ns <= 2000 * kPeriodNs; asked_ns += kPeriodNs)
    write_command(asked_ns, asked_ns + 930'000,
                  {on_device(asked_ns + 2000), on_device(asked_ns + 9000), on_device(asked_ns + 100'000),
                   on_device(asked_ns + 900'000)});
  const auto transfers = ingested().all<Transfer>();
  ASSERT_EQ(transfers.size(), 2000U);
  for (const Transfer& transfer : transfers) {
    EXPECT_EQ(transfer.end_timing, Timing::device);
    ASSERT_NEAR(transfer.start_ns - transfer.queued_ns, 100'000, 5000);
    ASSERT_NEAR(transfer.end_ns - transfer.queued_ns, 900'000, 5000);
  }
}
INSTANTIATE_TEST_SUITE_P(PartsPerMillion, DriftingClock, testing::Values(-500e-6, 0.0, 500e-6));

TEST_F(OpenclTimes, WithoutUsableTimesTheRowStaysWithTheHosts) {
  write_command(1'000'000, 2'000'000, {0, 0, 0, 0});
  write_command(3'000'000, 4'000'000, {10, 20, 0, 900});
  write_command(5'000'000, 6'000'000, {10, 20, 900, 800});
  const TraceReader trace = ingested();
  ASSERT_EQ(trace.count<Transfer>(), 3);
  for (const Transfer& transfer : trace.all<Transfer>()) {
    EXPECT_EQ(transfer.status, Status::ok);
    EXPECT_EQ(transfer.end_timing, Timing::host);
    EXPECT_EQ(transfer.start_ns, transfer.queued_ns);
    EXPECT_EQ(transfer.end_ns + transfer.end_error_ns, transfer.queued_ns + 1'000'000);
  }
  ASSERT_EQ(trace.catalog().diagnostics.size(), 1U);
  EXPECT_EQ(trace.catalog().diagnostics[0].kind, "no_device_times");
  EXPECT_EQ(trace.catalog().diagnostics[0].count, 3);
}

}  // namespace
}  // namespace xferprof::ingest
