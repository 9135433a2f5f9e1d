// Hosts on which one line of a report could contradict another, or name something that did not happen.
#include <csignal>
#include <sstream>

#include "tests/unit/analysis/hosts.h"
#include "viewer_export/check.h"
#include "viewer_export/diff.h"
#include "viewer_export/prediction.h"
#include "viewer_export/report.h"
#include "viewer_export/wording/finding_words.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::Not;

TEST(Coherence, SharingIsAssumedOnlyWhereThePredictionHasIt) {
  TraceBuilder host;
  write_loop(host, {10, 1, 2_ms, 9_ms, 2_ms, 0, 2});
  const TraceReader trace = host.finish();
  const auto assumes = [&](const Changes& changes) {
    const std::vector<std::string> codes = codes_of(whatif(trace, {}, changes).assumptions);
    return std::pair(std::count(codes.begin(), codes.end(), "assumed.link_sharing"),
                     std::count(codes.begin(), codes.end(), "assumed.cu_sharing"));
  };
  EXPECT_THAT(assumes(Changes().add("speedup", "vadd=2")), testing::Pair(0, 0));
  EXPECT_THAT(assumes(pipeline_of(2)), testing::Pair(0, 1));
  EXPECT_THAT(assumes(pipeline_of(3, true)), testing::Pair(1, 1));
}

// Each item goes through one card and then the other, by way of the host.
TEST(Coherence, TheStagesOfAChainAreAPipelineAndDoNotTakeTurns) {
  TraceBuilder host;
  struct Card {
    DeviceId device;
    CuId cu;
    BufferId in, out;
  };
  std::vector<Card> cards;
  for (const bool first : {true, false})
    cards.push_back({first ? host.current_device().id : host.device("other"), host.cu("vadd"),
                     host.buffer(1'000'000), host.buffer(1'000'000)});
  Ns now_ns = 0;
  for (int64_t item = 0; item < 8; ++item) {
    int64_t hash = 10 * item;
    for (const Card& card : cards) {
      host.on(card.device).at_line(1).upload(card.in, now_ns, now_ns + 1_ms).hash = hash;
      host.wait(host.at_line(2).run(card.cu, now_ns + 1_ms, now_ns + 11_ms, {card.in}, {card.out}),
                now_ns + 1_ms, now_ns + 11_ms);
      host.at_line(3).download(card.out, now_ns + 11_ms, now_ns + 12_ms).hash = ++hash;
      now_ns += 12_ms;
    }
  }
  EXPECT_THAT(finding_kinds(summarise(host.finish())), Not(Contains("taking_turns")));
}

// XRT does so for a buffer that is two arguments of one run.
TEST(Coherence, WhatTheRuntimeUploadsTwiceIsNotTheUsersToLeaveOut) {
  for (const int64_t hash : {kUnknown, int64_t{7}}) {
    TraceBuilder host;
    const CuId cu = host.through(Api::opencl).cu("vadd");
    for (Ns now_ns = 0; now_ns < 50_ms; now_ns += 5_ms) {
      const BufferId in = host.buffer(1'000'000);
      const Call& start = host.call(CallRole::start, now_ns, now_ns);
      for (const Ns at_ns : {now_ns, now_ns + 2_ms}) {
        Transfer& upload = host.transfer(start, Direction::h2d, in, at_ns, at_ns + 2_ms);
        upload.implicit = true;
        upload.hash = hash;
      }
      host.wait(host.run(start, cu, now_ns + 4_ms, now_ns + 5_ms, {in, in}), now_ns, now_ns + 5_ms);
    }
    EXPECT_THAT(finding_kinds(summarise(host.finish())),
                Not(testing::AnyOf(Contains("unchanged_upload"), Contains("unused_upload"))));
  }
}

TEST(Coherence, OneEditIsOneStepOfThePlanInHoweverManyPhases) {
  for (const int64_t second_line : {1, 2}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId weights = host.buffer(2'000'000);
    Ns now_ns = 0;
    for (const bool first : {true, false}) {
      const Ns start_ns = now_ns;
      for (int i = 0; i < 5; ++i, now_ns += 2100_us) {
        host.at_line(first ? 1 : second_line).upload(weights, now_ns, now_ns + 2_ms).hash = 7;
        host.wait(host.at_line(9).run(cu, now_ns + 2_ms, now_ns + 2100_us, {weights}), now_ns + 2_ms,
                  now_ns + 2100_us);
      }
      host.range(first ? "warm-up" : "main", start_ns, now_ns);
    }
    const Summary summary = summarise(host.finish());
    ASSERT_THAT(finding_kinds(summary), testing::ElementsAre("unchanged_upload", "unchanged_upload"));
    ASSERT_EQ(summary.plan.size(), second_line);
    EXPECT_EQ(summary.plan.back().predicted_ns, 2_ms + 10 * 100_us);
  }
}

TEST(Coherence, AFlushAndItsSendAreOneIteration) {
  TraceBuilder host;
  const BufferId in = host.through(Api::pynq).buffer(4096), out = host.buffer(4096);
  for (Ns now_ns = 0; now_ns < 20 * 4_ms; now_ns += 4_ms) {
    host.upload(in, now_ns, now_ns + 100_us).kind = TransferKind::cache;
    Transfer* last = nullptr;
    for (const auto& [direction, buffer] : {std::pair(Direction::d2h, out), {Direction::h2d, in}}) {
      last = &host.transfer(host.call(CallRole::enqueue, now_ns + 100_us, now_ns + 100_us), direction, buffer,
                            now_ns + 100_us, now_ns + 3900_us);
      last->kind = TransferKind::stream;
    }
    host.wait(*last, now_ns + 100_us, now_ns + 3900_us);
    host.download(out, now_ns + 3900_us, now_ns + 4_ms).kind = TransferKind::cache;
  }
  const Loop loop = loop_of(summarise(host.finish()));
  EXPECT_EQ(loop.iterations, 20);
  EXPECT_EQ(loop.period_ns, 4_ms);
}

// Three sets of buffers keep two CUs busy, whose runs of 14 ms therefore end in pairs.
TEST(Coherence, APipelineIsNoFasterThanItsBusyCus) {
  TraceBuilder host;
  const CuId cus[] = {host.cu("vadd"), host.cu("vadd")};
  std::vector<std::pair<BufferId, BufferId>> sets;
  sets.reserve(3);
  for (int set = 0; set < 3; ++set) sets.emplace_back(host.buffer(4096), host.buffer(4096));
  std::vector<const xferprof::Run*> runs;
  Ns now_ns = 0;
  for (size_t turn = 0; turn < 12 + 3; ++turn) {
    const auto [in, out] = sets[turn % 3];
    if (turn >= 3) {
      now_ns = host.wait(*runs[turn - 3], now_ns, std::max(now_ns, runs[turn - 3]->end_ns)).end_ns;
      now_ns = host.download(out, now_ns, now_ns + 1_ms).end_ns;
    }
    if (turn >= 12) continue;
    now_ns = host.upload(in, now_ns, now_ns + 3_ms).end_ns;
    const Ns start_ns = turn < 2 ? now_ns : runs[turn - 2]->end_ns;
    const Call& start = host.call(CallRole::start, now_ns, now_ns);
    runs.push_back(&host.run(start, cus[turn % 2], start_ns, start_ns + 14_ms, {in}, {out}));
  }
  const Loop loop = loop_of(summarise(host.finish()));
  EXPECT_EQ(loop.in_flight, 3);
  EXPECT_EQ(loop.period_ns, 7_ms);
}

// The host unpacks for 50 ms and then releases the buffer, or goes straight on to the next upload.
TEST(Coherence, TheHostsStageIsWholeWhereverInTheIterationItLies) {
  for (const bool releases : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    for (Ns now_ns = 0; now_ns < 6 * 53_ms; now_ns += 53_ms) {
      write_pass(host, cu, host.buffer(1'000'000), host.buffer(1'000'000), now_ns);
      if (releases) host.call(CallRole::free, now_ns + 53_ms, now_ns + 53_ms);
    }
    EXPECT_NEAR(loop_of(summarise(host.finish())).perfect_period_ns(), 50_ms, 10_us) << releases;
  }
}

TEST(Coherence, ACardThatWaitsForAnotherBlamesNeitherTheHostNorALateWait) {
  TraceBuilder host;
  const DeviceId devices[] = {host.current_device().id, host.device("other")};
  const CuId cus[] = {host.on(devices[0]).cu("vadd"), host.on(devices[1]).cu("vadd")};
  Ns now_ns = 0;
  for (int i = 0; i < 8; ++i) {
    host.on(devices[i % 2]);
    now_ns = write_pass(host, cus[i % 2], host.buffer(1'000'000), host.buffer(1'000'000), now_ns) + 500_us;
  }
  const Summary summary = summarise(host.finish());
  for (const DeviceMeasures& device : summary.measures.devices) {
    const auto idle_ns = [&](IdleCause cause) { return device.idle[static_cast<size_t>(cause)].total_ns; };
    EXPECT_EQ(idle_ns(IdleCause::kernel), 3 * 3_ms);
    EXPECT_EQ(idle_ns(IdleCause::host), 6 * 500_us);
    EXPECT_EQ(idle_ns(IdleCause::late_wait), 0);
  }
}

// With its lines joined.
std::string report_text(const TraceReader& trace) {
  std::istringstream words(report(summarise(trace), ReportFormat::text));
  std::string text;
  for (std::string word; words >> word;) text += word + " ";
  return text;
}

// Five packets pass. The sixth is sent, and the host is killed while it polls for the answer.
TEST(Coherence, AReceiveThatNeverFinishesLeadsWithItsLineBufferAndWait) {
  for (const Ns waited_ns : {30_us, 1000_ms}) {
    TraceBuilder host;
    host.catalog().processes[ProcessId{1}].exit_status = 128 + SIGKILL;
    const BufferId answer = host.through(Api::pynq).buffer(16'384, "answer");
    for (Ns now_ns = 0; now_ns <= 15_ms; now_ns += 3_ms) {
      const Ns end_ns = now_ns < 15_ms ? now_ns + 3_ms : kUnknown;
      Transfer& receive = host.transfer(host.at_line(25).call(CallRole::enqueue, now_ns, now_ns, "transfer"),
                                        Direction::d2h, answer, now_ns, end_ns);
      receive.kind = TransferKind::stream;
      host.at_line(26).wait(receive, now_ns, end_ns);
    }
    const std::string text = report_text(host.finish(15_ms + waited_ns));
    EXPECT_THAT(text,
                testing::HasSubstr(
                    "iteration. A receive of 16.4 kB into buffer 'answer' (transfer at host.cpp:25, 6th "
                    "iteration) never finished" +
                    std::string(waited_ns > 30_us ? ": the host waited 1.00 s in wait at host.cpp:26. Stuck:"
                                                  : ". Limited by the stream")));
  }
}

TEST(Coherence, ALoopOfSeveralProcessesSaysSo) {
  TraceBuilder host;
  for (const int rank : {0, 1}) {
    host.process(rank);
    host.device("card");
    write_loop(host.on_thread(1 + rank), {});
  }
  EXPECT_THAT(report_text(host.finish()), testing::HasSubstr("20 iterations of several processes together"));
}

// No trace shows whether the host makes each input from the last output.
TEST(Coherence, AGainThatNeedsIndependentIterationsComesAfterThatCondition) {
  TraceBuilder host;
  write_loop(host, {24, 1, 1_ms, 3_ms, 1_ms, 300_us});
  const TraceReader trace = host.finish();
  const std::string condition = "Only if no iteration needs an earlier one's result.";
  EXPECT_THAT(report_text(trace), testing::HasSubstr("Serial loop at host.cpp:11. " + condition));
  for (const Changes& changes : {pipeline_of(2), pipeline_of(3, true), Changes().add("batch", 4)})
    EXPECT_THAT(prediction_text(whatif(trace, {}, changes)), testing::StartsWith(condition));
}

TEST(Coherence, PackingBeforeEachPacketIsTheLimitAndHasItsLine) {
  for (const int frames : {1, 8}) {
    TraceBuilder host;
    const BufferId packed = host.through(Api::pynq).buffer(800'000);
    host.at_line(11).call(CallRole::alloc, 0, 1_ms);
    for (Ns now_ns = 81_ms; now_ns < frames * 83_ms; now_ns += 83_ms) {
      Transfer& send = host.transfer(host.at_line(15).call(CallRole::enqueue, now_ns, now_ns), Direction::h2d,
                                     packed, now_ns, now_ns + 3_ms);
      send.kind = TransferKind::stream;
      host.at_line(17).wait(send, now_ns, now_ns + 3_ms);
    }
    const Verdict verdict = summarise(host.finish()).verdict;
    EXPECT_EQ(verdict.limit, Limit::host);
    ASSERT_EQ(verdict.notes.at(0).code, "note.host_code");
    EXPECT_EQ(figure_of(verdict.notes[0], "total_ns"), std::max(1, frames - 1) * 80_ms);
    EXPECT_EQ(verdict.place.line, 15);
  }
}

TEST(Coherence, AHostThatAbortsAtAFailedDownloadSaysSoFirstAndPassesNoGate) {
  TraceBuilder host;
  host.catalog().processes[ProcessId{1}].exit_status = 128 + SIGABRT;
  const Ns now_ns = write_loop(host, {5});
  host.at_line(13).download(host.buffer(1'000'000, "forgotten"), now_ns, now_ns + 10_us).status =
      Status::error;
  const TraceReader trace = host.finish();
  EXPECT_THAT(
      report_text(trace),
      testing::StartsWith(
          "The host aborted (SIGABRT) after transfer at host.cpp:13, in its 6th iteration. A download of "
          "1.00 MB from buffer 'forgotten' (transfer at host.cpp:13, 6th iteration) failed."));
  for (const char* gate : {"failed==0", "unfinished==0"})
    EXPECT_FALSE(check(summarise(trace), {gate}).passed);
}

TEST(Coherence, ACountedRestartHasItsIterationsAndItsWaitIsNoHostWork) {
  TraceBuilder host;
  host.upload(host.buffer(4'000'000), 0, 4_ms);
  xferprof::Run& run = host.run(host.cu("counter"), 4_ms, 26_ms);
  run.kind = RunKind::continuous;
  run.iterations = 2;
  host.wait(run, 4_ms, 26_ms);
  host.download(host.buffer(4'000'000), 26_ms, 30_ms);
  const TraceReader trace = host.finish();
  EXPECT_THAT(report_text(trace), testing::HasSubstr("1 start of counter made 2 iterations in 22.0 ms."));
  EXPECT_EQ(summarise(trace).measures.recording.host_ns, 0);
  TraceBuilder plain;
  write_loop(plain, {1});
  const std::string changes = diff(summarise(plain.finish()), summarise(trace), ReportFormat::text);
  EXPECT_THAT(changes, testing::AllOf(testing::HasSubstr("Not measured in B: compute_ns"),
                                      Not(testing::HasSubstr("-100"))));
}

TEST(Coherence, RegionsNameThePhasesAndTheSlowRequestIsFound) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  Ns now_ns = 0;
  const auto region = [&](const char* name, int count, auto step) {
    const Ns start_ns = now_ns;
    for (int i = 0; i < count; ++i) now_ns = step(i);
    host.range(name, start_ns, now_ns);
  };
  const auto request = [&](int i) {
    return write_pass(host.at_line(21), cu, in, out, now_ns + (i == 13 ? 40_ms : 0));
  };
  region("weights", 4,
         [&](int) { return host.at_line(18).upload(host.buffer(8'000'000), now_ns, now_ns + 8_ms).end_ns; });
  region("warm-up", 2, request);
  region("main", 20, request);
  region("readback", 1, [&](int) {
    return host.at_line(36).download(host.buffer(16'000'000), now_ns, now_ns + 16_ms).end_ns;
  });
  const Summary summary = summarise(host.finish());
  std::vector<std::string> names;
  for (const PhaseSummary& phase : summary.phases) names.push_back(summary.catalog.text(phase.phase.region));
  EXPECT_THAT(names, testing::ElementsAre("weights", "warm-up", "main", "readback"));
  EXPECT_EQ(loop_of(summary).stages.at(2).busy_ns, 1_ms);
  EXPECT_THAT(report(summary, ReportFormat::markdown), testing::HasSubstr("teration 13"));
}

TEST(Coherence, APyxrtHostGetsItsOwnCodeAndNoAdviceToUseThreads) {
  for (const bool python : {false, true}) {
    TraceBuilder host;
    write_loop(host, {20, 1, 4_ms, 3_ms, 4_ms});
    for (Function& function : host.catalog().functions)
      function.name = host.text("xrt::" + host.catalog().text(function.name));
    for (Site& site : host.catalog().sites) site.file = host.text(python ? "host.py" : "host.cpp");
    const Summary summary = summarise(host.finish());
    EXPECT_EQ(finding_kinds(summary).size(), python ? 1 : 2);
    EXPECT_THAT(words_of(summary, finding_of(summary, "serial_loop"), Voice::shell).code,
                testing::HasSubstr(python ? "data[s].sync(TO_DEVICE)" : "XCL_BO_SYNC_BO_TO_DEVICE"));
  }
}

TEST(Coherence, TheUploadsOfOneCallDoNotWaitForEachOtherOutOfOrder) {
  TraceBuilder host;
  host.through(Api::opencl).queue(true);
  const CuId cu = host.cu("vadd");
  const Operation* last = nullptr;
  for (Ns now_ns = 0; now_ns < 40_ms; now_ns += 4_ms) {
    const BufferId in = host.buffer(1'000'000);
    const Call& start = host.call(CallRole::start, 0, 0);
    const EventId uploads[] = {host.transfer(start, Direction::h2d, in, now_ns, now_ns + 1_ms).id,
                               host.transfer(start, Direction::h2d, in, now_ns + 1_ms, now_ns + 2_ms).id};
    const Operation& run = host.run(start, cu, now_ns + 2_ms, now_ns + 4_ms, {in, in});
    for (const EventId upload : uploads) {
      if (last != nullptr) host.depend(last->id, upload, DependencyKind::queue);
      host.depend(upload, run.id, DependencyKind::event);
    }
    last = &run;
  }
  host.wait(*last, 0, 40_ms);
  EXPECT_NEAR(finding_of(summarise(host.finish()), "in_order_queue").saving_ns, 40_ms - 22_ms, 100_us);
}

}  // namespace
}  // namespace xferprof
