#include "core/store/own_calls.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

// Ten times: 4 ms of host work, 1 ms of upload, `hash_ns` of hashing, and a run of 7 ms.
TraceReader hashed_loop(TraceBuilder& host, Ns hash_ns) {
  host.catalog().info["overhead_ns"] = std::to_string(10 * hash_ns);
  host.catalog().info["call_overhead_ns"] = "0";
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000);
  for (Ns now_ns = 0, left = 10; left > 0; --left) {
    now_ns = host.at_line(10).upload(in, now_ns, now_ns + 1_ms).end_ns;
    now_ns = host.call(CallRole::other, now_ns, now_ns + hash_ns, kHashCall).end_ns;
    const Run& run = host.at_line(11).run(cu, now_ns, now_ns + 7_ms, {in});
    now_ns = host.at_line(12).wait(run, now_ns, run.end_ns).end_ns + 4_ms;
  }
  return host.finish();
}

constexpr Ns kUnrecordedSpanNs = 10 * 8_ms + 9 * 4_ms;

TEST(Disturbance, HashingIsTheProfilersInEveryFigure) {
  TraceBuilder host;
  const TraceReader trace = hashed_loop(host, 9_ms);
  const Summary summary = summarise(trace);
  EXPECT_EQ(summary.disturbance.added_ns, 90_ms);
  EXPECT_EQ(summary.disturbance.basis, Disturbance::Basis::measured);
  EXPECT_EQ(summary.verdict.limit, Limit::compute);
  EXPECT_EQ(summary.verdict.judged_ns, kUnrecordedSpanNs);
  EXPECT_EQ(summary.measures.span.profiler_ns, 90_ms);
  EXPECT_EQ(summary.measures.span.host_ns, 36_ms);
  EXPECT_EQ(summary.measures.devices[0].idle[static_cast<size_t>(IdleCause::profiler)].total_ns, 90_ms);
  EXPECT_EQ(summary.critical_path.total_ns[static_cast<size_t>(PathKind::profiler)], 90_ms);
  EXPECT_EQ(summary.critical_path.total_ns[static_cast<size_t>(PathKind::host)], 36_ms);
  EXPECT_NE(summary.trust.find(DoubtKind::disturbed), nullptr);
  EXPECT_NE(trust_with_disturbance(trace).find(DoubtKind::disturbed), nullptr);
  EXPECT_EQ(summary.trust.fault(), nullptr);
  EXPECT_EQ(trace.database().scalar("select max(host_ns) from iterations"), 4_ms);
}

// Ten times: 1 ms of upload, 9 ms of hashing on a thread of the runtime, and a run of 7 ms that is queued
// behind it.
TEST(Disturbance, HashingInsideTheRuntimeIsNoLaunch) {
  TraceBuilder host;
  host.catalog().info["call_overhead_ns"] = "0";
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 170_ms; now_ns += 17_ms) {
    host.on_thread(1).at_line(10).upload(in, now_ns, now_ns + 1_ms);
    const Call& start = host.at_line(11).call(CallRole::start, now_ns + 1_ms, now_ns + 1_ms);
    host.at_line(12).wait(host.run(start, cu, now_ns + 10_ms, now_ns + 17_ms, {in}, {}), now_ns + 1_ms,
                          now_ns + 17_ms);
    host.on_thread(2).call(CallRole::other, now_ns + 1_ms, now_ns + 10_ms, kHashCall);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.disturbance.added_ns, 90_ms);
  EXPECT_EQ(summary.verdict.limit, Limit::compute);
  EXPECT_EQ(summary.measures.devices[0].idle[static_cast<size_t>(IdleCause::profiler)].total_ns, 90_ms);
}

TEST(Disturbance, APredictionIsThatOfTheUnrecordedHost) {
  TraceBuilder host;
  const TraceReader trace = hashed_loop(host, 9_ms);
  const ScratchFolder folder;
  const Prediction prediction =
      whatif(trace, {}, pipeline_of(2), OutputFile(folder / "predicted.db", Overwrite::no));
  EXPECT_EQ(prediction.measured_ns, kUnrecordedSpanNs + 90_ms);
  EXPECT_EQ(prediction.replayed_ns, kUnrecordedSpanNs);
  EXPECT_EQ(prediction.replay_error(), 0);
  EXPECT_NEAR(prediction.predicted_ns, 1_ms + 10 * 7_ms, 100_us);
  EXPECT_EQ(summarise(TraceReader(folder / "predicted.db")).disturbance.added_ns, 0);
}

TEST(Disturbance, ALittleIsNoDoubt) {
  TraceBuilder host;
  const Summary summary = summarise(hashed_loop(host, 600_us));
  EXPECT_EQ(summary.disturbance.added_ns, 6_ms);
  EXPECT_TRUE(summary.trust.whole());
}

TEST(Disturbance, WhatTheDeviceHidesAddsNothing) {
  TraceBuilder host;
  host.catalog().info["call_overhead_ns"] = "100000";
  write_loop(host, {20, 2, 1_ms, 9_ms, 1_ms, 2_ms});
  EXPECT_LE(summarise(host.finish()).disturbance.added_ns, 400_us);
}

TEST(Disturbance, EachCallsCostComesOutOfTheHostsTime) {
  TraceBuilder host;
  host.catalog().info["call_overhead_ns"] = "100000";
  write_loop(host, {20, 1, 1_ms, 2_ms, 1_ms, 1_ms});
  const Disturbance disturbance = summarise(host.finish()).disturbance;
  EXPECT_NEAR(disturbance.added_ns, 20 * 4 * 100_us, 400_us);
  EXPECT_EQ(disturbance.basis, Disturbance::Basis::estimated);
}

TEST(Disturbance, AFirstUseIsTheProfilersOnlyAsFarAsItCostAnything) {
  TraceBuilder host;
  host.catalog().info["call_overhead_ns"] = "0";
  host.catalog().info["first_use_overhead_ns"] = "300000";
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(4096);
  for (Ns now_ns = 0, i = 0; i < 10; ++i) {
    now_ns = host.at_line(10).upload(in, now_ns, now_ns + 1_ms).end_ns + (i == 0 ? 2_ms : 1_ms);
    const auto& run = host.at_line(11).run(cu, now_ns, now_ns + 1_ms, {in});
    now_ns = host.at_line(12).wait(run, now_ns, run.end_ns).end_ns;
  }
  EXPECT_EQ(summarise(host.finish()).disturbance.added_ns, 300_us);
}

TEST(Disturbance, HashingBetweenPhasesIsNoHostWork) {
  TraceBuilder host;
  host.catalog().info["call_overhead_ns"] = "0";
  const CuId cu = host.cu("vadd");
  const BufferId weights = host.buffer(100'000'000);
  host.range("load", 0, 20_ms);
  host.at_line(5).upload(weights, 0, 20_ms);
  host.call(CallRole::other, 20_ms, 320_ms, kHashCall);
  for (Ns now_ns = 320_ms; now_ns < 420_ms; now_ns += 5_ms)
    host.wait(host.at_line(6).run(cu, now_ns, now_ns + 5_ms, {weights}), now_ns, now_ns + 5_ms);
  const TraceReader trace = host.finish();
  const Summary summary = summarise(trace);
  EXPECT_EQ(summary.disturbance.added_ns, 300_ms);
  EXPECT_EQ(summary.verdict.limit, Limit::compute);
  EXPECT_EQ(summary.verdict.judged_ns, 120_ms);
  EXPECT_EQ(summary.critical_path.total_ns[static_cast<size_t>(PathKind::host)], 0);
  EXPECT_EQ(whatif(trace, {}, {}).predicted_ns, 120_ms);
}

TEST(Disturbance, IsUnknownIfTheTraceDoesNotSay) {
  TraceBuilder host;
  write_loop(host, {});
  EXPECT_EQ(summarise(host.finish()).disturbance.basis, Disturbance::Basis::unknown);
}

}  // namespace
}  // namespace xferprof
