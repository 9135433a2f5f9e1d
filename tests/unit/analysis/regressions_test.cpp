// A loop with round times, held against the same loop with one thing changed.
#include "core/analysis/advice/regressions.h"

#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

// Uploads of 2 ms, runs of 5 ms and downloads of 1 ms, unless `change` says otherwise.
Summary loop_with(const std::function<void(Stages&)>& change) {
  Stages stages;
  change(stages);
  TraceBuilder host;
  write_loop(host, stages);
  return summarise(host.finish());
}

std::vector<std::string> names_with(Standing standing, const Summary& summary, double allowed = 0.05) {
  std::vector<std::string> names;
  for (const HeldFigure& figure : hold_against(summary, loop_with([](Stages&) {}), allowed)) {
    if (figure.standing == standing) names.push_back(figure.name);
  }
  return names;
}

TEST(Regressions, ASlowerKernelFailsBeyondTheAllowanceOnly) {
  const Summary slower = loop_with([](Stages& stages) { stages.run_ns = 5300_us; });
  EXPECT_THAT(names_with(Standing::regressed, slower), testing::ElementsAre("vadd median_ns", "compute_ns"));
  EXPECT_THAT(names_with(Standing::regressed, slower, 0.03),
              testing::ElementsAre("span_ns", "recording_ns", "period_ns", "vadd median_ns", "compute_ns"));
  EXPECT_THAT(names_with(Standing::regressed, slower, 0.07), testing::IsEmpty());
}

TEST(Regressions, ASmallPartMayGrowUntilItCostsAHundredthOfTheSpan) {
  const Summary little = loop_with([](Stages& stages) { stages.download_ns = 1070_us; });
  EXPECT_THAT(names_with(Standing::negligible, little), testing::ElementsAre("d2h_rate"));
  EXPECT_THAT(names_with(Standing::regressed, little), testing::IsEmpty());
  EXPECT_THAT(
      names_with(Standing::regressed, loop_with([](Stages& stages) { stages.download_ns = 1090_us; })),
      testing::ElementsAre("d2h_rate"));
}

TEST(Regressions, AFasterProgramPassesThoughAPartIsSlower) {
  const Summary pipelined = loop_with([](Stages& stages) { stages = {10, 2, 3_ms}; });
  EXPECT_THAT(names_with(Standing::outweighed, pipelined), testing::ElementsAre("h2d_rate", "transfer_ns"));
  EXPECT_THAT(names_with(Standing::regressed, pipelined), testing::IsEmpty());
}

TEST(Regressions, MoreBytesRegressAndLessWorkIsRefused) {
  const Summary baseline = loop_with([](Stages&) {});
  const Summary more = loop_with([](Stages& stages) { stages.bytes *= 2; });
  EXPECT_FALSE(why_no_baseline(more, baseline, 0.05));
  EXPECT_THAT(names_with(Standing::regressed, more), testing::ElementsAre("h2d_bytes", "d2h_bytes"));
  for (const Summary& less : {loop_with([](Stages& stages) { stages.bytes /= 2; }),
                              loop_with([](Stages& stages) { stages.iterations = 5; })})
    EXPECT_EQ(why_no_baseline(less, baseline, 0.05).value_or(Remark{}).code, "baseline.other_work");
}

Summary emulated_run_of(Ns simulated_ns, Ns error_ns) {
  TraceBuilder host;
  host.current_device().mode = DeviceMode::hw_emu;
  Run& run = host.run(host.cu("vadd"), 0, 10_ms);
  std::tie(run.sim_start_ns, run.sim_end_ns, run.sim_error_ns) = std::tuple(0, simulated_ns, error_ns);
  host.wait(run, 0, 10_ms);
  return summarise(host.finish());
}

TEST(Regressions, SampledTimesAreComparedOnlyWhereTheirErrorCannotChangeTheAnswer) {
  const auto refusal = [](Ns simulated_ns, Ns error_ns) {
    return why_no_baseline(emulated_run_of(simulated_ns, error_ns), emulated_run_of(100_us, 0), 0.05)
        .value_or(Remark{})
        .code;
  };
  EXPECT_EQ(refusal(140_us, 40_us), "baseline.sampled_times");
  EXPECT_EQ(refusal(100_us, 10_us), "baseline.sampled_times");
  EXPECT_EQ(refusal(140_us, 10_us), "");
  EXPECT_EQ(refusal(100_us, 1_us), "");
}

}  // namespace
}  // namespace xferprof
