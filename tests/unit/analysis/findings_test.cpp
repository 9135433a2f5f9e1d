#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

Summary summary_of_loop(const Stages& stages, Api api = Api::xrt) {
  TraceBuilder host;
  write_loop(host.through(api), stages);
  return summarise(host.finish());
}

TEST(Verdict, NamesTheLimit) {
  EXPECT_EQ(summary_of_loop({10, 2, 2_ms, 9_ms}).verdict.limit, Limit::compute);
  EXPECT_EQ(summary_of_loop({10, 2, 9_ms, 5_ms}).verdict.limit, Limit::link);
  // The CU is busy for more than half of the time, and still not the limit.
  EXPECT_EQ(summary_of_loop({20, 2, 1_ms, 7_ms, 1_ms, 9_ms}).verdict.limit, Limit::host);
  EXPECT_EQ(summary_of_loop({100, 1, 5_us, 25_us, 5_us}).verdict.limit, Limit::launch);
  EXPECT_EQ(summary_of_loop({10, 1, 6_ms, 2_ms, 1_ms}).verdict.at_stake_ns, 70_ms);
}

TEST(Verdict, NamesTheStraggler) {
  TraceBuilder host;
  for (int rank = 0; rank < 3; ++rank) {
    host.process(rank);
    host.device("card");
    const Ns end_ns = rank == 1 ? 9_ms : 2_ms;
    host.wait(host.run(host.cu("vadd"), 0, end_ns), 0, end_ns);
    host.call(CallRole::mpi, end_ns, 9_ms + 10_us);
  }
  const Remarks notes = summarise(host.finish()).verdict.notes;
  const auto note = std::find_if(notes.begin(), notes.end(),
                                 [](const Remark& each) { return each.code == "note.straggling_rank"; });
  ASSERT_NE(note, notes.end());
  EXPECT_EQ(figure_of<std::string>(*note, "number"), "1");
  EXPECT_EQ(figure_of(*note, "wait_ns"), 7_ms);
}

TEST(Findings, ASerialLoopGetsItsLineAndTheFixInItsApi) {
  const Summary summary = summary_of_loop({}, Api::pynq);
  ASSERT_THAT(finding_kinds(summary), ElementsAre("serial_loop"));
  EXPECT_EQ(summary.advice.findings[0].saving_ns, 80_ms - 53_ms);
  EXPECT_EQ(summary.advice.findings[0].place.line, 11);
  EXPECT_EQ(as_flags(summary.advice.findings[0].changes.as_options()), "--pipeline 2");
  EXPECT_EQ(summary.advice.findings[0].place.api, Api::pynq);
}

TEST(Findings, NoAdviceWhereNothingIsToGain) {
  EXPECT_THAT(summary_of_loop({20, 2}).advice.findings, IsEmpty());
  EXPECT_THAT(summary_of_loop({20, 3, 1_ms, 8_ms, 1_ms, 0, 2}).advice.findings, IsEmpty());
  EXPECT_THAT(summary_of_loop({20, 1, 100_us, 50_ms, 100_us}).advice.findings, IsEmpty());
  EXPECT_THAT(summary_of_loop({1, 1, 100_us, 50_ms, 100_us}).advice.findings, IsEmpty());
  EXPECT_THAT(summary_of_loop({20, 2, 100_us, 1_ms, 100_us, 30_ms}).advice.findings, IsEmpty());
}

TEST(Findings, EachShapeGetsItsOwn) {
  EXPECT_THAT(finding_kinds(summary_of_loop({1})), ElementsAre("single_pass"));
  EXPECT_THAT(finding_kinds(summary_of_loop({20, 2, 4_ms, 3_ms, 4_ms})), ElementsAre("blocking_transfers"));
  EXPECT_THAT(finding_kinds(summary_of_loop({20, 2, 1_ms, 20_ms, 1_ms, 0, 4})),
              ElementsAre("shallow_pipeline"));
  EXPECT_THAT(finding_kinds(summary_of_loop({200, 1, 10_us, 25_us, 10_us, 0, 8, 64})),
              ElementsAre("launch_bound"));
}

TEST(Findings, SeparatePhasesNeedNoMoreBuffers) {
  const Summary summary = summary_of_loop({4, 4, 2_ms, 2_ms, 2_ms});
  EXPECT_THAT(summary.advice.findings, IsEmpty());
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  std::vector<BufferId> ins, outs;
  std::vector<const xferprof::Run*> runs;
  runs.reserve(4);
  for (int i = 0; i < 4; ++i) host.upload(ins.emplace_back(host.buffer(1'000'000)), i * 1_ms, (i + 1) * 1_ms);
  for (int i = 0; i < 4; ++i) {
    runs.push_back(&host.run(host.call(CallRole::start, 4_ms, 4_ms), cu, (4 + 3 * i) * 1_ms,
                             (7 + 3 * i) * 1_ms, {ins[i]}, {outs.emplace_back(host.buffer(1'000'000))}));
  }
  for (const xferprof::Run* run : runs) host.wait(*run, run->start_ns, run->end_ns);
  for (int i = 0; i < 4; ++i) host.download(outs[i], (16 + i) * 1_ms, (17 + i) * 1_ms);
  const Summary phased = summarise(host.finish());
  ASSERT_THAT(finding_kinds(phased), ElementsAre("separate_phases"));
  EXPECT_EQ(phased.advice.findings[0].saving_ns, 20_ms - 14_ms);
}

TEST(Verdict, ALateSeenEndBlamesNeitherSide) {
  TraceBuilder host;
  xferprof::Run& run = host.run(host.cu("vadd"), 0, 3_ms);
  run.end_timing = Timing::bound;
  run.end_error_ns = 2900_us;
  host.wait(run, 3_ms, 3_ms);
  EXPECT_EQ(summarise(host.finish()).verdict.limit, Limit::unknown);
}

TEST(Verdict, RunsOf20UsThatWereSeenInBunchesHaveThatMedian) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  for (Ns bunch_ns = 0; bunch_ns < 4_ms; bunch_ns += 80_us) {
    Ns start_ns = bunch_ns;
    for (const Ns length_ns : {2_us, 2_us, 2_us, 74_us}) {
      host.run(cu, start_ns, start_ns + length_ns).end_error_ns = 80_us;
      start_ns += length_ns;
    }
  }
  EXPECT_EQ(summarise(host.finish()).measures.devices[0].units[0].median_ns, 20_us);
}

TEST(Verdict, OneTinyPassIsCalledTooBrief) {
  TraceBuilder host;
  const BufferId buffer = host.buffer(4096);
  host.upload(buffer, 0, 80_us);
  xferprof::Run& run = host.run(host.cu("vadd"), 200_us, 320_us, {buffer});
  run.end_error_ns = 80_us;
  host.wait(run, 210_us, 400_us);
  host.download(buffer, 410_us, 430_us);
  const Verdict verdict = summarise(host.finish()).verdict;
  // Its run of 120 us may be mostly work or mostly dispatch; no end was noticed late.
  EXPECT_EQ(verdict.headline.code, "verdict.unknown_dispatch");
  EXPECT_THAT(codes_of(verdict.notes), Contains("note.brief"));
  EXPECT_THAT(summary_of_loop({4, 1, 200_us, 200_us, 200_us}).advice.findings, IsEmpty());
}

TEST(Findings, AnIterationIsFoundInTheOrderOfTheCalls) {
  TraceBuilder host;
  const CuId cu = host.through(Api::opencl).cu("vadd");
  const BufferId buffer = host.buffer(1'000'000);
  for (Ns at_ns = 0; at_ns < 80_ms; at_ns += 20_ms) {
    std::vector<const Call*> calls;
    for (const Ns asked_ns : {at_ns, at_ns + 10_us}) {
      calls.push_back(&host.call(CallRole::enqueue, asked_ns, asked_ns + 1_us));
      calls.push_back(&host.call(CallRole::start, asked_ns + 2_us, asked_ns + 3_us));
    }
    host.transfer(*calls[0], Direction::h2d, buffer, at_ns + 1_ms, at_ns + 2_ms);
    host.transfer(*calls[2], Direction::h2d, buffer, at_ns + 2_ms, at_ns + 3_ms);
    host.run(*calls[1], cu, at_ns + 3_ms, at_ns + 9_ms);
    host.run(*calls[3], cu, at_ns + 9_ms, at_ns + 15_ms);
  }
  EXPECT_EQ(loop_of(summarise(host.finish())).iterations, 8);
}

TEST(Findings, ADoubleBufferedHostIsNotSerialThoughItsDeviceIsQuicker) {
  const Summary summary = summary_of_loop({20, 2, 100_us, 1_ms, 100_us, 3_ms});
  EXPECT_EQ(loop_of(summary).depth, 2);
  EXPECT_THAT(summary.advice.findings, IsEmpty());
}

TEST(Findings, ManySmallTransfers) {
  TraceBuilder host;
  const BufferId buffer = host.buffer(64'000);
  for (int64_t i = 0; i < 1000; ++i) {
    Transfer& piece = host.at_line(3).upload(buffer, i * 20_us, (i + 1) * 20_us);
    piece.bytes = 64;
    piece.offset_bytes = 64 * i;
  }
  host.at_line(4).wait(host.run(host.cu("vadd"), 20_ms, 21_ms, {buffer}), 20_ms, 21_ms);
  const Summary summary = summarise(host.finish());
  ASSERT_THAT(finding_kinds(summary), ElementsAre("small_transfers"));
  EXPECT_NEAR(summary.advice.findings[0].saving_ns, (1000 - 63) * 20_us, 10_us);
  EXPECT_EQ(summary.advice.findings[0].place.line, 3);
}

TEST(Findings, CallsInTheLoop) {
  for (const auto& [role, kind] : {std::pair(CallRole::alloc, "allocation_in_loop"),
                                   {CallRole::load, "load_in_loop"},
                                   {CallRole::setup, "setup_in_loop"},
                                   {CallRole::registers, "register_traffic"}}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
    for (Ns now_ns = write_pass(host, cu, in, out, 0); now_ns < 25_ms;) {
      host.at_line(8).call(role, now_ns, now_ns + 2_ms).count = role == CallRole::registers ? 1400 : 1;
      now_ns = write_pass(host.at_line(9), cu, in, out, now_ns + 2_ms);
    }
    const Finding finding = finding_of(summarise(host.finish()), kind);
    EXPECT_EQ(finding.saving_ns, 5 * 2_ms) << kind;
    EXPECT_EQ(finding.place.line, 8);
  }
}

TEST(Findings, RegisterWritesBeforeTheOnlyRun) {
  TraceBuilder host;
  host.through(Api::pynq).call(CallRole::registers, 0, 150_ms).count = 5600;
  host.wait(host.run(host.cu("filter"), 150_ms, 151_ms), 150_ms, 151_ms);
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.limit, Limit::host);
  ASSERT_THAT(codes_of(summary.verdict.notes), ElementsAre("note.host_registers"));
  EXPECT_EQ(figure_of(summary.verdict.notes[0], "count"), 5600);
  EXPECT_EQ(summary.plan.at(0).predicted_ns, 1_ms);
  EXPECT_EQ(finding_of(summary, "register_traffic").saving_ns, 150_ms);
}

TEST(Findings, UploadsThatNeedNotBeMade) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId spare = host.buffer(1'000'000), weights = host.buffer(1'000'000),
                 in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  host[in].unaligned = true;
  for (int64_t i = 0; i < 6; ++i) {
    const Ns now_ns = i * 3_ms;
    host.at_line(1).upload(spare, now_ns, now_ns + 500_us).hash = 100 + i;
    host.at_line(2).upload(weights, now_ns + 500_us, now_ns + 1500_us).hash = 7;
    host.at_line(3).upload(in, now_ns + 1500_us, now_ns + 2_ms).hash = 200 + i;
    host.wait(host.run(cu, now_ns + 2_ms, now_ns + 2500_us, {weights, in}, {out}), now_ns + 2_ms,
              now_ns + 2500_us);
    host.download(out, now_ns + 2500_us, now_ns + 3_ms).hash = 201 + i;
  }
  const Summary summary = summarise(host.finish());
  EXPECT_THAT(finding_kinds(summary),
              ElementsAre("unchanged_upload", "unused_upload", "round_trip", "unaligned_pointer"));
  EXPECT_EQ(finding_of(summary, "unchanged_upload").saving_ns, 5_ms);
  EXPECT_EQ(finding_of(summary, "unused_upload").saving_ns, 3_ms);
  EXPECT_EQ(finding_of(summary, "round_trip").saving_ns, 2500_us);
  EXPECT_EQ(finding_of(summary, "unused_upload").place.line, 1);
}

TEST(Findings, AnInOrderQueueThatHoldsBackIndependentWork) {
  TraceBuilder host;
  host.through(Api::opencl).queue(true);
  const CuId cu = host.cu("vadd");
  const Operation* last = nullptr;
  const auto enqueue = [&](const Operation& operation) {
    if (last != nullptr) host.depend(last->id, operation.id, DependencyKind::queue);
    last = &operation;
  };
  for (Ns now_ns = 0; now_ns < 40_ms; now_ns += 4_ms) {
    const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
    enqueue(host.transfer(host.call(CallRole::enqueue, 0, 0), Direction::h2d, in, now_ns, now_ns + 1_ms));
    enqueue(host.run(host.call(CallRole::start, 0, 0), cu, now_ns + 1_ms, now_ns + 3_ms, {in}, {out}));
    enqueue(
        host.transfer(host.call(CallRole::enqueue, 0, 0), Direction::d2h, out, now_ns + 3_ms, now_ns + 4_ms));
  }
  host.wait(*last, 0, 40_ms);
  const Summary summary = summarise(host.finish());
  ASSERT_THAT(finding_kinds(summary), ElementsAre("in_order_queue"));
  EXPECT_EQ(summary.advice.findings[0].saving_ns, 40_ms - 22_ms);
}

TEST(Findings, RunsPinnedToOneOfTwoCus) {
  TraceBuilder host;
  const CuId pinned = host.cu("vadd");
  const xferprof::Run* last = nullptr;
  for (Ns now_ns = 0; now_ns < 40_ms; now_ns += 5_ms)
    last = &host.run(host.call(CallRole::start, 0, 0), pinned, now_ns, now_ns + 5_ms);
  host.wait(*last, 0, 40_ms);
  host.cu("vadd");
  const Summary summary = summarise(host.finish());
  ASSERT_THAT(finding_kinds(summary), ElementsAre("unused_cus"));
  EXPECT_EQ(summary.advice.findings[0].saving_ns, 20_ms);
}

// As FINN's driver does it: two movers started by register, only the last polled, and packing round them.
TEST(Designs, AMoverThatIsNeverPolledIsNoBusyDevice) {
  TraceBuilder host;
  host.through(Api::pynq).current_device().shared_memory = true;
  const CuId first = host.cu("idma"), last = host.cu("odma");
  const BufferId in = host.buffer(4096), out = host.buffer(4096);
  for (Ns now_ns = 0; now_ns < 100_ms; now_ns += 20_ms) {
    host.upload(in, now_ns, now_ns + 1_ms).kind = TransferKind::cache;
    xferprof::Run& unseen = host.run(first, now_ns + 1_ms, now_ns + 21_ms, {in});
    unseen.end_timing = Timing::bound;
    unseen.end_error_ns = 20_ms;
    host.wait(host.run(last, now_ns + 1_ms, now_ns + 3_ms, {}, {out}), now_ns + 1_ms, now_ns + 3_ms);
    host.download(out, now_ns + 3_ms, now_ns + 4_ms).kind = TransferKind::cache;
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.limit, Limit::host);
  EXPECT_EQ(summary.measures.span.compute_ns, 10_ms);
  EXPECT_EQ(summary.measures.span.cache_ns, 10_ms);
  EXPECT_EQ(summary.measures.span.host_ns, 64_ms);
  EXPECT_EQ(summary.measures.devices[0].reason, NoRatio::shared_memory);
}

TEST(Designs, AStreamThroughAFreeRunningCoreHasNoHiddenFraction) {
  TraceBuilder host;
  host.cu("network", "ap_ctrl_none");
  const BufferId in = host.buffer(4096), out = host.buffer(4096);
  for (Ns now_ns = 0; now_ns < 20_ms; now_ns += 5_ms) {
    host.transfer(host.call(CallRole::enqueue, now_ns, now_ns), Direction::h2d, in, now_ns, now_ns + 3_ms)
        .kind = TransferKind::stream;
    Transfer& receive = host.transfer(host.call(CallRole::enqueue, now_ns, now_ns), Direction::d2h, out,
                                      now_ns, now_ns + 4_ms);
    receive.kind = TransferKind::stream;
    host.wait(receive, now_ns, now_ns + 4_ms);
  }
  const TraceReader trace = host.finish();
  const Summary summary = summarise(trace);
  EXPECT_EQ(summary.verdict.limit, Limit::stream);
  EXPECT_EQ(summary.verdict.at_stake_ns, 16_ms);
  EXPECT_FALSE(trace.catalog().overlap[0].hidden_fraction);
  EXPECT_EQ(trace.count<IdleGap>(), 0);
  EXPECT_THAT(finding_kinds(summary), ElementsAre("serial_loop"));
  EXPECT_FALSE(whatif(trace, {}, Changes().add("link_rate", "1GB/s")).made());
}

}  // namespace
}  // namespace xferprof
