#include "core/analysis/model/calibrated_costs.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

// Transfers take 10 us and their bytes at 1 GB/s, or at a quarter of that if they are pageable. Both ways at
// once pinned ones take half as long again, and pageable ones twice as long.
Calibration card_with(Api api, Ns dispatch_ns) {
  Calibration calibration = {{"card"}, api};
  const auto add = [&](Quantity quantity, HostMemory memory, int64_t bytes, Ns length_ns) {
    calibration.measurements.push_back({quantity, memory, bytes, length_ns, length_ns, length_ns});
  };
  for (const int64_t bytes : {4'000, 250'000, 16'000'000}) {
    for (const Quantity quantity : {Quantity::upload, Quantity::download}) {
      add(quantity, HostMemory::pinned, bytes, 10_us + bytes);
      add(quantity, HostMemory::pageable, bytes, 10_us + 4 * bytes);
    }
    add(Quantity::both_ways, HostMemory::pinned, bytes, (10_us + bytes) * 3 / 2);
    add(Quantity::both_ways, HostMemory::pageable, bytes, (10_us + 4 * bytes) * 2);
  }
  add(Quantity::dispatch, {}, 0, dispatch_ns);
  add(Quantity::queued_dispatch, {}, 0, dispatch_ns / 4);
  return calibration;
}

TraceReader calibrated_loop(TraceBuilder& host, const Calibration& calibration, const Stages& stages) {
  write_loop(host.through(calibration.api), stages);
  EXPECT_EQ(attach_calibration(calibration, host.catalog()), std::nullopt);
  return host.finish();
}

// Only runs, each of this length.
Summary summary_of_runs(Ns run_ns, Ns dispatch_ns) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  for (Ns now_ns = 0; now_ns < 320 * run_ns; now_ns += run_ns)
    host.wait(host.run(cu, now_ns, now_ns + run_ns), now_ns, now_ns + run_ns);
  attach_calibration(card_with(Api::xrt, dispatch_ns), host.catalog());
  return summarise(host.finish());
}

TEST(Calibration, GivesThePlatformItsCosts) {
  const Calibration card = card_with(Api::xrt, 100_us);
  const Platform::Link link = calibrated_link(card, Direction::d2h);
  EXPECT_NEAR(link.latency_ns.likely, 10'000, 1);
  EXPECT_NEAR(link.bytes_per_ns.likely, 1, 1e-6);
  EXPECT_NEAR(calibrated_link(card, Direction::h2d, HostMemory::pageable).bytes_per_ns.likely, 0.25, 1e-6);
  EXPECT_NEAR(calibrated_link_slowdown(card).value_or(Cost{}).likely, 0.5, 1e-6);
  EXPECT_NEAR(calibrated_queued_share(card).value_or(Cost{}).likely, 0.25, 1e-6);
  EXPECT_NEAR(card.transfer_ns(Direction::h2d, {}, 100'000), 110'000, 1);
  EXPECT_NEAR(card.transfer_ns(Direction::h2d, {}, 32'000'000), 32'010'000, 1);
  EXPECT_NEAR(card.transfer_ns(Direction::h2d, {}, 1), 14'000, 1);
}

TEST(Calibration, TellsDispatchFromWork) {
  const Summary empty = summary_of_runs(300_us, 300_us);
  EXPECT_EQ(empty.verdict.limit, Limit::launch);
  EXPECT_EQ(finding_of(empty, "launch_bound").saving_ns, 320 * 300_us * 15 / 16);
  const Summary working = summary_of_runs(750_us, 100_us);
  EXPECT_EQ(working.verdict.limit, Limit::compute);
  EXPECT_NEAR(working.verdict.gains[Limit::compute], 320 * 650_us / 2.0, 1);
  // With no calibration, so short a run is taken for a dispatch.
  EXPECT_EQ(summary_of_runs(50_us, 4_us).verdict.limit, Limit::compute);
}

TEST(Calibration, OfASlowerCardIsCalledInDoubt) {
  EXPECT_THAT(codes_of(summary_of_runs(100_us, 500_us).verdict.notes),
              testing::Contains("note.calibration_belied"));
  EXPECT_FALSE(summary_of_runs(100_us, 100_us).platform.belies_calibration);
}

TEST(Calibration, OfAnotherDeviceIsRefusedUnlessThatIsEmulated) {
  TraceBuilder host;
  Calibration other = card_with(Api::xrt, 100_us);
  other.names = {"another"};
  EXPECT_NE(attach_calibration(other, host.catalog()), std::nullopt);
  EXPECT_FALSE(calibration_in(host.catalog()));
  host.current_device().mode = DeviceMode::hw_emu;
  EXPECT_EQ(attach_calibration(other, host.catalog()), std::nullopt);
}

// 64 times: 64 kB up, a run of 6 us, and a wait, by a host that takes 30 us for each call.
TEST(Calibration, ABatchFollowsTheMeasuredCurveAndMeetsTheDevicesPauses) {
  Calibration gpu = {{"card"}, Api::opencl};
  const auto add = [&](Quantity quantity, int64_t bytes, Ns length_ns) {
    gpu.measurements.push_back({quantity, {}, bytes, length_ns, length_ns, length_ns});
  };
  for (const Quantity quantity : {Quantity::upload, Quantity::download}) {
    add(quantity, 4'000, 1_us + 400);
    add(quantity, 64'000, 5_us + 6'400);
    add(quantity, 64'000'000, 1_us + 6'400'000);
  }
  add(Quantity::dispatch, 0, 5_us);
  add(Quantity::run_after_transfer, 0, 8_us);
  TraceBuilder host;
  const CuId cu = host.through(Api::opencl).cu("vadd");
  const BufferId in = host.buffer(64'000);
  for (Ns now_ns = 0; now_ns < 64 * 70_us; now_ns += 70_us) {
    const Call& write = host.at_line(1).call(CallRole::enqueue, now_ns, now_ns + 30_us);
    const Transfer& up = host.transfer(write, Direction::h2d, in, now_ns + 30_us, now_ns + 41'400);
    const Call& start = host.at_line(2).call(CallRole::start, now_ns + 30_us, now_ns + 60_us);
    auto& run = host.run(start, cu, now_ns + 60_us, now_ns + 66_us, {in});
    run.start_timing = run.end_timing = Timing::device;
    host.depend(up.id, run.id, DependencyKind::queue);
    host.at_line(3).wait(run, now_ns + 60_us, now_ns + 70_us);
  }
  attach_calibration(gpu, host.catalog());
  const Prediction prediction = whatif(host.finish(), {}, Changes().add("batch", 64));
  EXPECT_EQ(prediction.replay_error(), 0);
  EXPECT_NEAR(prediction.predicted_ns, 5_us + 64 * 6'400 + 8_us + 6_us, 500);
}

TEST(Calibration, IsAskedForWhereADriversFixedCostsDecideAPrediction) {
  TraceBuilder host;
  host.catalog().info["overhead_ns"] = "0";
  const CuId cu = host.through(Api::opencl).cu("vadd");
  for (Ns now_ns = 0; now_ns < 640 * 10_us; now_ns += 10_us) {
    auto& run = host.run(cu, now_ns, now_ns + 6_us);
    run.start_timing = run.end_timing = Timing::device;
    host.wait(run, now_ns, now_ns + 10_us);
  }
  const TraceReader trace = host.finish();
  EXPECT_EQ(why_declined(whatif(trace, {}, Changes().add("batch", 64))), "declined.unknown_costs");
  EXPECT_EQ(why_declined(whatif(trace, {}, pipeline_of(2))), "");
}

TEST(Pageable, PinningIsAdvisedForTransfersThatTakeAsLongAsPageableOnesDid) {
  TraceBuilder host;
  const TraceReader trace =
      calibrated_loop(host, card_with(Api::opencl, 2_us), {10, 1, 4010_us, 5_ms, 1010_us});
  const Finding finding = finding_of(summarise(trace), "pageable_memory");
  EXPECT_EQ(finding.saving_ns, 10 * 3_ms);
  EXPECT_EQ(finding.place.line, 10);
}

TEST(Pageable, ItsTwoDirectionsOverlapAsBadlyAsTheyDidInTheCalibration) {
  TraceBuilder host;
  const TraceReader trace =
      calibrated_loop(host, card_with(Api::opencl, 2_us), {50, 1, 4010_us, 1_ms, 4010_us});
  EXPECT_NEAR(whatif(trace, {}, pipeline_of(3, true)).predicted_ns, 50 * 2 * 4010_us, 3_ms);
}

TEST(Pageable, PinnedTransfersHaveNothingToGain) {
  TraceBuilder host;
  const TraceReader trace =
      calibrated_loop(host, card_with(Api::opencl, 2_us), {10, 1, 1100_us, 5_ms, 1010_us});
  EXPECT_THAT(finding_kinds(summarise(trace)), testing::Not(testing::Contains("pageable_memory")));
  EXPECT_EQ(why_declined(whatif(trace, {}, Changes().add("pinned"))), "declined.nothing_pageable");
}

TEST(Pageable, OnXrtItIsTheHostsOwnCopy) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000);
  const BufferId out = host.buffer(1'000'000);
  for (Ns now_ns = write_pass(host, cu, in, out, 0), left = 10; left > 0; --left) {
    host.at_line(9).call(CallRole::host_write, now_ns, now_ns + 4_ms).bytes = 1'000'000;
    now_ns = write_pass(host.at_line(10), cu, in, out, now_ns + 4_ms);
  }
  attach_calibration(card_with(Api::xrt, 20_us), host.catalog());
  const Finding finding = finding_of(summarise(host.finish()), "pageable_memory");
  EXPECT_EQ(finding.saving_ns, 10 * 3_ms);
  EXPECT_EQ(finding.place.line, 9);
}

TEST(Pageable, NeedsACalibration) {
  TraceBuilder host;
  write_loop(host.through(Api::opencl), {});
  EXPECT_EQ(why_declined(whatif(host.finish(), {}, Changes().add("pinned"))), "declined.not_calibrated");
}

}  // namespace
}  // namespace xferprof
