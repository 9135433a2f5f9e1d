// Merging, with clocks whose true offsets the test chose.
#include "core/merge/merge.h"

#include <gmock/gmock.h>

#include "core/common/error.h"
#include "tests/unit/trace_builder.h"

namespace xferprof {
namespace {

constexpr Ns kSomeEpochNs = 1'700'000'000'000'000'000;

// A rank that started at `zero_ns` of the true time, in which its run and its barriers are given.
struct RankTrace : TraceBuilder {
  RankTrace(int rank, const std::string& host, Ns zero_ns, Ns run_ns,
            const std::vector<Interval>& barriers = {}, Ns wrong_day_ns = 0) {
    catalog().processes.front().rank = rank;
    catalog().info["boot_id"] = host;
    catalog().info["clock_zero_ns"] = std::to_string(zero_ns + host[0] * 1000_ms);
    catalog().info["epoch"] = std::to_string(kSomeEpochNs + zero_ns + wrong_day_ns);
    catalog().info["recording_id"] = "recording" + std::to_string(rank);
    current_device().host = text(host);
    current_device().pci_address = text("0000:3b:00.1");
    const BufferId input = buffer(100 + rank, "input" + std::to_string(rank));
    upload(input, run_ns - zero_ns - 1_ms, run_ns - zero_ns);
    wait(run(cu("scale"), run_ns - zero_ns, run_ns - zero_ns + 1_ms, {input}), run_ns - zero_ns,
         run_ns - zero_ns + 1_ms);
    for (const Interval& b : barriers) {
      call(CallRole::mpi, b.start_ns - zero_ns, b.end_ns - zero_ns, "MPI_Barrier").detail =
          text("MPI_COMM_WORLD");
    }
    finish();
  }
};

class Merged {
 public:
  explicit Merged(const std::vector<std::string>& paths) {
    merge_traces(paths, OutputFile(path(), Overwrite::no));
  }
  std::string path() const { return folder_ / "job.db"; }
  int64_t value(const std::string& sql) const { return TraceReader(path()).database().scalar(sql); }
  Ns run_start_ns(int rank) const {
    return value(fmt::format(
        "select start_ns from runs r join processes p on p.id = r.process_id where rank = {}", rank));
  }
  Ns error_ns() const { return TraceReader(path()).catalog().info_number("clock_error_ns"); }

 private:
  ScratchFolder folder_;
};

TEST(Merge, OneMachineLinesUpExactlyAndItsCardIsOneDevice) {
  const RankTrace late(0, "a", 3_ms, 6_ms), early(1, "a", 1_ms, 5_ms, {}, 40_ms);
  const Merged job({late.path(), early.path()});
  EXPECT_EQ(job.run_start_ns(0), 5_ms);
  EXPECT_EQ(job.run_start_ns(1), 4_ms);
  EXPECT_EQ(job.error_ns(), 0);
  EXPECT_EQ(job.value("select count(*) from devices, compute_units"), 1);
  // Rank 0 uploads while rank 1 runs.
  EXPECT_EQ(job.value("select overlap_ns from overlap"), 1_ms);
  EXPECT_EQ(
      job.value("select count(*) from runs r join run_args a on a.run_id = r.id join buffers b on b.id = "
                "a.buffer_id "
                "join processes p on p.id = r.process_id join dependencies d on d.before_id = r.id "
                "join calls c on c.id = d.after_id where b.name = 'input' || p.rank and c.process_id = p.id"),
      2);
  EXPECT_EQ(job.value("select count(*) from calls a, calls b where a.id < b.id and a.start_ns > b.start_ns"),
            0);
}

TEST(Merge, CollectivesOverruleAWrongTimeOfDayAndBoundTheError) {
  const RankTrace first(0, "a", 0, 5_ms, {{7_ms, 9_ms + 30_us}, {20_ms, 20_ms + 10_us}});
  const RankTrace second(1, "b", 2_ms, 6_ms, {{9_ms, 9_ms + 20_us}, {12_ms, 20_ms + 50_us}}, 700_ms);
  const Merged job({first.path(), second.path()});
  EXPECT_EQ(job.value("select count(*) from devices"), 2);
  EXPECT_LE(std::abs(job.run_start_ns(1) - job.run_start_ns(0) - 1_ms), job.error_ns());
  EXPECT_LT(job.error_ns(), 50_us);
}

TEST(Merge, WithoutMatchingCollectivesTheTimeOfDayDecidesAndNoErrorIsClaimed) {
  const RankTrace first(0, "a", 0, 5_ms, {{7_ms, 8_ms}}), second(1, "b", 2_ms, 6_ms, {}, 700_ms);
  const Merged job({first.path(), second.path()});
  EXPECT_EQ(job.run_start_ns(1), 706_ms);
  EXPECT_EQ(job.error_ns(), kUnknown);
  EXPECT_EQ(job.value("select count(*) from diagnostics where kind = 'clock' and severity = 'warning'"), 1);
}

TEST(Merge, AMergedTraceCanBeMergedAgainButNoRecordingCountsTwice) {
  const RankTrace a(0, "a", 3_ms, 6_ms), b(1, "a", 1_ms, 5_ms), c(2, "a", 0, 9_ms);
  const Merged two({a.path(), b.path()});
  EXPECT_EQ(Merged({two.path(), c.path()}).run_start_ns(0), 6_ms);
  EXPECT_THROW(Merged({two.path(), b.path()}), Error);
  EXPECT_THROW(Merged({a.path(), a.path()}), Error);
}

}  // namespace
}  // namespace xferprof
