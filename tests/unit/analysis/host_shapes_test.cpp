// Hosts that are not the textbook loop: each has an answer that can be worked out by hand.
#include "core/store/own_calls.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::Contains;

Prediction double_buffered(const TraceReader& trace) {
  Changes changes;
  changes.add("pipeline", 2);
  return whatif(trace, {}, changes);
}

TEST(HostShapes, AThreadForEachRequestWaitsForTheOneBefore) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  host.on_thread(1).call(CallRole::setup, 0, 0);
  for (int i = 0; i < 10; ++i) {
    const Ns at_ns = 10_us + i * 5_ms;
    host.on_thread(2 + i);
    host.wait(host.run(cu, at_ns, at_ns + 5_ms - 10_us), at_ns, at_ns + 5_ms - 10_us);
  }
  const TraceReader trace = host.finish();
  EXPECT_EQ(summarise(trace).verdict.limit, Limit::compute);
  Changes changes;
  changes.add("speedup", "vadd=2");
  EXPECT_NEAR(whatif(trace, {}, changes).predicted_ns, 25_ms, 200_us);
  EXPECT_EQ(why_declined(double_buffered(trace)), "declined.thread_for_each_pass");
}

// As XRT's two workers do: each sync begins while the one before it still has the link.
TEST(HostShapes, WaitingForTheLinkInTheRuntimeIsNoLatency) {
  TraceBuilder host;
  for (int i = 0; i < 10; ++i) {
    const Call& call = host.through(Api::opencl).call(CallRole::enqueue, i * 1_us, i * 1_us);
    host.transfer(call, Direction::h2d, host.buffer(1'000'000), std::max<Ns>(i * 1_us, (i - 1) * 10_ms),
                  (i + 1) * 10_ms);
  }
  const TraceReader trace = host.finish();
  Changes changes;
  changes.add("link_rate", "1GB/s");
  EXPECT_NEAR(whatif(trace, {}, changes).predicted_ns, 10_ms, 300_us);
  EXPECT_EQ(summarise(trace).measures.devices[0].directions[0].median_ns, 10_ms);
}

TEST(HostShapes, AResultThatStaysOnTheDeviceIsFeedbackThoughNewDataArrives) {
  for (const bool copied : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId fresh = host.buffer(1'000'000), sum = host.buffer(1'000'000);
    const BufferId out = copied ? host.buffer(1'000'000) : sum;
    for (Ns at_ns = 0; at_ns < 24_ms; at_ns += 3_ms) {
      host.upload(fresh, at_ns, at_ns + 1_ms);
      host.wait(host.run(cu, at_ns + 1_ms, at_ns + 2_ms, {fresh, sum}, {out}), at_ns + 1_ms, at_ns + 2_ms);
      if (!copied) continue;
      const Call& copy = host.call(CallRole::transfer, at_ns + 2_ms, at_ns + 3_ms);
      host.transfer(copy, Direction::d2d, sum, copy.start_ns, copy.end_ns).src_buffer = out;
    }
    EXPECT_EQ(why_declined(double_buffered(host.finish())), "declined.feedback");
  }
}

TEST(HostShapes, AnInputAtTwoArgumentsIsNoFeedback) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId weights = host.buffer(1'000'000);
  const BufferId outs[] = {host.buffer(1'000'000), host.buffer(1'000'000)};
  Ns now_ns = host.upload(weights, 0, 1_ms).end_ns;
  for (int i = 0; i < 8; ++i) {
    host.wait(host.run(cu, now_ns, now_ns + 2_ms, {weights, weights}, {outs[i % 2]}), now_ns, now_ns + 2_ms);
    now_ns = host.download(outs[i % 2], now_ns + 2_ms, now_ns + 3_ms).end_ns;
  }
  EXPECT_NEAR(double_buffered(host.finish()).predicted_ns, 1_ms + 8 * 2_ms + 1_ms, 200_us);
}

TEST(HostShapes, AChainOfOneKernelWithinAnIterationIsNoFeedback) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), between = host.buffer(1'000'000), out = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 40_ms; now_ns += 4_ms) {
    host.upload(in, now_ns, now_ns + 1_ms);
    host.wait(host.run(cu, now_ns + 1_ms, now_ns + 2_ms, {in}, {between}), now_ns + 1_ms, now_ns + 2_ms);
    host.wait(host.run(cu, now_ns + 2_ms, now_ns + 3_ms, {between}, {out}), now_ns + 2_ms, now_ns + 3_ms);
    host.download(out, now_ns + 3_ms, now_ns + 4_ms);
  }
  EXPECT_EQ(why_declined(double_buffered(host.finish())), "");
}

TEST(HostShapes, OfALongRunOnlyTheSelectedPartCanBeSaved) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000);
  host.wait(host.run(cu, 0, 100_ms, {in}), 0, 100_ms);
  host.upload(in, 100_ms, 130_ms);
  const TraceReader trace = host.finish();
  const Selection late = {{{90_ms, 130_ms}}};
  EXPECT_EQ(summarise(trace, late).verdict.limit, Limit::link);
  EXPECT_NEAR(whatif(trace, late, Changes().add("speedup", "vadd=2")).saving_ns(), 5_ms, 100_us);
}

// One thread uploads and starts, and the other waits, downloads and gives the one set of buffers back.
TEST(HostShapes, AThreadThatWaitsForItsBuffersIsNotWorking) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 80_ms; now_ns += 8_ms) {
    host.on_thread(1).upload(in, now_ns, now_ns + 1_ms);
    const auto& run = host.run(cu, now_ns + 1_ms, now_ns + 3_ms, {in}, {out});
    host.on_thread(2).wait(run, now_ns + 1100_us, now_ns + 3_ms);
    host.download(out, now_ns + 3_ms, now_ns + 8_ms);
  }
  const TraceReader trace = host.finish();
  EXPECT_NEAR(whatif(trace, {}, Changes().add("link_rate", "1GB/s")).predicted_ns, 10 * 4_ms, 500_us);
  EXPECT_EQ(summarise(trace).verdict.limit, Limit::link);
}

TEST(HostShapes, OfNestedLoopsTheInnerIsPipelined) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId row = host.buffer(1'000'000), tile = host.buffer(1'000'000), out = host.buffer(1'000'000);
  Ns now_ns = 0;
  for (int i = 0; i < 24; ++i) {
    if (i % 4 == 0) now_ns = host.upload(row, now_ns, now_ns + 1_ms).end_ns;
    now_ns = host.upload(tile, now_ns, now_ns + 1_ms).end_ns;
    now_ns = host.wait(host.run(cu, now_ns, now_ns + 4_ms, {row, tile}, {out}), now_ns, now_ns + 4_ms).end_ns;
    now_ns = host.download(out, now_ns, now_ns + 1_ms).end_ns;
  }
  EXPECT_EQ(double_buffered(host.finish()).predicted_ns, 2_ms + 24 * 4_ms + 1_ms);
}

TEST(HostShapes, APacedHostIsWarned) {
  TraceBuilder host;
  write_loop(host, {10, 1, 1_ms, 3_ms, 1_ms, 5_ms});
  EXPECT_THAT(codes_of(double_buffered(host.finish()).assumptions), Contains("assumed.not_paced"));
}

TEST(HostShapes, StreamsThatWereWaitedForLateAreNoLimit) {
  for (const bool late : {false, true}) {
    TraceBuilder host;
    Transfer& stream = host.upload(host.buffer(4096), 0, 30_ms);
    stream.kind = TransferKind::stream;
    stream.end_timing = late ? Timing::bound : Timing::host;
    stream.end_error_ns = late ? 30_ms : 10_us;
    const Summary summary = summarise(host.finish());
    EXPECT_EQ(summary.verdict.limit, late ? Limit::unknown : Limit::stream);
    EXPECT_EQ(summary.measures.devices[0].directions[0].rate_is_a_bound(), late);
  }
}

TEST(HostShapes, NeitherAPauseNorAGapBetweenRegionsIsTheHostsWork) {
  for (const bool paused : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
    Selection selection;
    for (Ns at_ns = 0; at_ns < 100_ms; at_ns += 20_ms) {
      const Ns end_ns = write_pass(host, cu, in, out, at_ns);
      paused ? host.range(kPauseRegion, end_ns, at_ns + 20_ms) : selection.windows.push_back({at_ns, end_ns});
    }
    if (paused) host.catalog().diagnose(Severity::info, "paused", "paused");
    const Summary summary = summarise(host.finish(), selection);
    EXPECT_EQ(summary.verdict.limit, Limit::link);
    EXPECT_EQ(summary.measures.span.host_ns, 0);
    EXPECT_EQ(loop_of(summary).iterations, 5);
    // The link carries 10 ms of the 15 ms that were recorded, and all the runs can hide behind it.
    EXPECT_NEAR(finding_of(summary, "serial_loop").saving_ns, 5_ms, 5 * usual::kWaitCallNs);
  }
}

}  // namespace
}  // namespace xferprof
