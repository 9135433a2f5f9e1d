// Hosts on which the obvious advice is wrong or unsafe. Each has an answer that can be worked out by hand.
#include "core/analysis/wrappers.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

enum class Twins { cus, kernels, cards };

// Two jobs of 1 + 10 + 1 ms, each finished with a blocking download at line 15 before the other begins.
Summary two_jobs_in_turn(Twins twins, int rounds, bool chained = false) {
  TraceBuilder host;
  struct Job {
    DeviceId device;
    CuId cu;
    BufferId in, out;
  };
  std::vector<Job> jobs;
  for (const char* kernel : {"first", twins == Twins::kernels ? "second" : "first"}) {
    const DeviceId device =
        twins == Twins::cards && !jobs.empty() ? host.device("other") : host.current_device().id;
    jobs.push_back({device, host.cu(kernel), host.buffer(1'000'000), host.buffer(1'000'000)});
  }
  if (chained) jobs[1].in = jobs[0].out;
  Ns now_ns = 0;
  for (int round = 0; round < rounds; ++round) {
    for (const Job& job : jobs) {
      host.on(job.device).at_line(10);
      if (!chained || &job == jobs.data()) now_ns = host.upload(job.in, now_ns, now_ns + 1_ms).end_ns;
      const xferprof::Run& run = host.at_line(12).run(job.cu, now_ns, now_ns + 10_ms, {job.in}, {job.out});
      const Call& read = host.at_line(15).call(CallRole::transfer, now_ns, now_ns + 11_ms);
      host.depend(run.id, host.transfer(read, Direction::d2h, job.out, now_ns + 10_ms, now_ns + 11_ms).id,
                  DependencyKind::queue);
      now_ns += 11_ms;
    }
  }
  return summarise(host.finish());
}

TEST(Turns, NameTheCallAndPredictTheRewrite) {
  for (const auto& [twins, code] :
       {std::pair(Twins::cus, "taking_turns.cus"), {Twins::cards, "taking_turns.cards"}}) {
    for (const int rounds : {1, 10}) {
      const Finding finding = finding_of(two_jobs_in_turn(twins, rounds), "taking_turns");
      EXPECT_EQ(finding.evidence.code, code);
      EXPECT_EQ(finding.place.line, 15);
      // The second job ends 1 ms after the first.
      EXPECT_NEAR(finding.saving_ns, rounds * (24_ms - 13_ms), 50_us) << code << rounds;
    }
  }
  EXPECT_EQ(finding_of(two_jobs_in_turn(Twins::kernels, 1), "taking_turns").evidence.code,
            "taking_turns.kernels");
}

TEST(Turns, AKernelThatNeedsAnothersResultMustWait) {
  EXPECT_THAT(finding_kinds(two_jobs_in_turn(Twins::kernels, 1, true)), Not(Contains("taking_turns")));
}

TEST(Findings, OneCuIsSlowerThanItsTwins) {
  for (const size_t slow : {0, 2}) {
    TraceBuilder host;
    std::vector<CuId> cus(4);
    for (CuId& cu : cus) cu = host.cu("vadd");
    for (Ns now_ns = 0; now_ns < 160_ms; now_ns += 16_ms) {
      std::vector<xferprof::Run*> runs;
      for (size_t at = 0; at < cus.size(); ++at) {
        runs.push_back(&host.run(cus[at], now_ns, now_ns + (at == slow ? 16_ms : 8_ms)));
        runs.back()->allowed_cus = host.catalog().intern_cu_set({cus[at]});
      }
      Ns seen_ns = now_ns;
      for (const xferprof::Run* run : runs)
        seen_ns = host.wait(*run, seen_ns, std::max(seen_ns, run->end_ns)).end_ns;
    }
    const Summary summary = summarise(host.finish());
    const Finding finding = finding_of(summary, "slow_cu");
    EXPECT_EQ(figure_of<std::string>(finding.evidence, "cu"), "vadd_" + std::to_string(slow + 1));
    EXPECT_NEAR(finding.saving_ns, 10 * 8_ms, 300_us);
    // Each run is an iteration, and the slow CU does every fourth.
    EXPECT_NEAR(loop_of(summary).perfect_period_ns(), 4_ms, 200_us);
  }
}

// A serial loop whose stages jitter. Its iterations begin every 7 ms, or else 1 ms after the one before.
TraceReader jittery_loop(TraceBuilder& host, bool paced) {
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  Ns now_ns = 0;
  for (int i = 0; i < 40; ++i) {
    now_ns = paced ? i * 7_ms : now_ns + 1_ms;
    now_ns = host.at_line(1).upload(in, now_ns, now_ns + 2500_us + i * 37 % 11 * 10_us).end_ns;
    now_ns = host.wait(host.at_line(2).run(cu, now_ns, now_ns + 800_us, {in}, {out}), now_ns, now_ns + 800_us)
                 .end_ns;
    now_ns = host.at_line(3).download(out, now_ns, now_ns + 2600_us).end_ns;
  }
  return host.finish();
}

TEST(Pace, AHostThatIsFedGainsNothingFromItsTransfers) {
  for (const bool paced : {false, true}) {
    TraceBuilder host;
    const TraceReader trace = jittery_loop(host, paced);
    const Summary summary = summarise(trace);
    EXPECT_EQ(summary.verdict.limit, paced ? Limit::host : Limit::link);
    EXPECT_EQ(summary.advice.findings.empty(), paced);
    // The input keeps its rate, so less than two of the 40 iterations are saved.
    EXPECT_EQ(whatif(trace, {}, Changes().add("link_rate", "10GB/s")).saving_ns() < 14_ms, paced);
    EXPECT_EQ(whatif(trace, {}, pipeline_of(3, true)).saving_ns() < 14_ms, paced);
  }
}

TEST(Verdict, AKernelThatWaitsForItsStreamIsNotWorking) {
  TraceBuilder host;
  const CuId reader = host.cu("reader"), writer = host.cu("writer");
  host.catalog().streams.push_back({reader, writer});
  for (Ns now_ns = 0; now_ns < 130_ms; now_ns += 13_ms) {
    const xferprof::Run& writing = host.at_line(1).run(writer, now_ns, now_ns + 13_ms);
    host.wait(host.at_line(2).run(reader, now_ns + 10_ms, now_ns + 13_ms), now_ns + 10_ms, now_ns + 13_ms);
    host.wait(writing, now_ns + 13_ms, now_ns + 13_ms);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.limit, Limit::host);
  EXPECT_EQ(summary.verdict.at_stake_ns, 100_ms);
  EXPECT_THAT(codes_of(summary.verdict.notes), Contains("note.stalled"));
}

TEST(Verdict, ARunInsideItsOwnCallIsStillARun) {
  TraceBuilder host;
  const CuId cu = host.through(Api::opencl).cu("vadd");
  for (Ns now_ns = 0; now_ns < 50_ms; now_ns += 5_ms) {
    const xferprof::Run& run =
        host.run(host.call(CallRole::start, now_ns, now_ns + 4900_us), cu, now_ns + 50_us, now_ns + 4850_us);
    host.wait(run, now_ns + 4950_us, now_ns + 4960_us);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.limit, Limit::compute);
  EXPECT_EQ(summary.critical_path.total_ns[static_cast<size_t>(PathKind::compute)], 10 * 4800_us);
}

TEST(Verdict, BlamesTheLineWithTheLargestTotal) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(64), out = host.buffer(64);
  Ns now_ns = 0;
  for (int i = 0; i < 100; ++i) {
    now_ns = host.at_line(15).upload(in, now_ns + 3_ms, now_ns + 3100_us).end_ns;
    now_ns =
        host.wait(host.at_line(16).run(cu, now_ns, now_ns + 500_us, {in}, {out}), now_ns, now_ns + 500_us)
            .end_ns +
        (i == 50 ? 60_ms : 0);
    now_ns = host.at_line(19).download(out, now_ns, now_ns + 100_us).end_ns;
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.place.line, 15);
  const IdlePlace& idle = summary.idle_places.at({DeviceId{1}, IdleCause::host});
  EXPECT_EQ(idle.place.line, 15);
  EXPECT_EQ(idle.time.total_ns, 99 * 3_ms);
  EXPECT_EQ(loop_of(summary).tail.value_or(Tail{}).slowest.number, 50);
}

// Putting off the host's work until after the last download saves nothing.
TEST(Whatif, SavesNoMoreThanTheDevicesTime) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 6 * 53_ms; now_ns += 53_ms) {
    write_pass(host, cu, in, out, now_ns);
    host.call(CallRole::host_read, now_ns + 53_ms, now_ns + 53_ms);
  }
  const TraceReader trace = host.finish();
  for (const bool async_transfers : {false, true})
    EXPECT_LE(whatif(trace, {}, pipeline_of(4, async_transfers)).saving_ns(), 6 * 3_ms);
}

TEST(Whatif, RequestsWithWaitsInsideThemCanBeInFlightTogether) {
  TraceBuilder host;
  const CuId first = host.cu("first"), second = host.cu("second");
  const BufferId in = host.buffer(1'000'000), middle = host.buffer(1'000'000), again = host.buffer(1'000'000),
                 out = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 20 * 6_ms; now_ns += 6_ms)
    write_pass(host, second, again, out, write_pass(host, first, in, middle, now_ns));
  const Prediction prediction = whatif(host.finish(), {}, pipeline_of(4, true));
  // Each direction of the link carries 2 ms of each request.
  EXPECT_NEAR(prediction.predicted_ns, 20 * 2_ms + 2_ms, 2_ms);
  EXPECT_THAT(codes_of(prediction.conditions), ElementsAre("requires.independent_iterations"));
}

Transfer& hashed_upload(TraceBuilder& host, BufferId buffer, Ns& now_ns, int64_t hash) {
  Transfer& row = host.upload(buffer, now_ns, now_ns + 2_ms);
  row.hash = hash;
  now_ns += 2_ms;
  return row;
}

void run_on(TraceBuilder& host, CuId cu, BufferId buffer, Ns& now_ns) {
  host.wait(host.at_line(9).run(cu, now_ns, now_ns + 200_us, {buffer}), now_ns, now_ns + 200_us);
  now_ns += 200_us;
}

TEST(Findings, AnUploadThatRestoresHalfOfABufferMustStay) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId buffer = host.buffer(2'000'000);
  Ns now_ns = 0;
  for (int i = 0; i < 6; ++i) {
    hashed_upload(host.at_line(1), buffer, now_ns, 7);
    run_on(host, cu, buffer, now_ns);
    hashed_upload(host.at_line(2), buffer, now_ns, 10 + i).bytes = 1'000'000;
    run_on(host, cu, buffer, now_ns);
  }
  EXPECT_THAT(finding_kinds(summarise(host.finish())),
              Not(testing::AnyOf(Contains("unchanged_upload"), Contains("unused_upload"))));
}

TEST(Findings, ObeyingAllOfThemLeavesOneUploadOfTheWeights) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId weights = host.buffer(2'000'000);
  Ns now_ns = 0;
  hashed_upload(host.at_line(1), weights, now_ns, 7);
  for (int i = 0; i < 5; ++i) {
    hashed_upload(host.at_line(2), weights, now_ns, 7);
    run_on(host, cu, weights, now_ns);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_THAT(finding_kinds(summary), ElementsAre("unchanged_upload"));
  EXPECT_EQ(summary.plan.at(0).predicted_ns, 2_ms + 5 * 200_us);
}

TEST(Findings, TheSameBytesInNewBuffersAreUnchanged) {
  for (const bool released : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    Ns now_ns = 0;
    for (int i = 0; i < 8; ++i) {
      const BufferId buffer = host.buffer(2'000'000);
      hashed_upload(host.at_line(1), buffer, now_ns, 7);
      run_on(host, cu, buffer, now_ns);
      if (released) host[buffer].free_ns = now_ns;
    }
    const Summary summary = summarise(host.finish());
    if (released) {
      EXPECT_EQ(figure_of(finding_of(summary, "unchanged_upload").evidence, "count"), 7);
    } else {
      EXPECT_THAT(finding_kinds(summary), Not(Contains("unchanged_upload")));
    }
  }
}

TEST(Findings, AMapThatDownloadsAnInput) {
  TraceBuilder host;
  const CuId cu = host.through(Api::opencl).cu("vadd");
  const BufferId in = host.buffer(4'000'000);
  for (Ns now_ns = 0; now_ns < 12 * 9_ms; now_ns += 9_ms) {
    host.transfer(host.at_line(10).call(CallRole::transfer, now_ns, now_ns + 4_ms, "clEnqueueMapBuffer"),
                  Direction::d2h, in, now_ns, now_ns + 4_ms);
    host.at_line(12).upload(in, now_ns + 4_ms, now_ns + 8_ms);
    host.wait(host.run(cu, now_ns + 8_ms, now_ns + 9_ms, {in}), now_ns + 8_ms, now_ns + 9_ms);
  }
  const Finding finding = finding_of(summarise(host.finish()), "unwritten_download");
  EXPECT_EQ(finding.evidence.code, "unwritten_download.map");
  EXPECT_EQ(finding.saving_ns, 11 * 4_ms);
}

TEST(Findings, AllocationBetweenPacketsIsAllSavedButTheFirst) {
  TraceBuilder host;
  for (Ns now_ns = 0; now_ns < 200_ms; now_ns += 10_ms) {
    host.through(Api::pynq).at_line(3).call(CallRole::alloc, now_ns, now_ns + 6_ms);
    Transfer& send = host.transfer(host.at_line(4).call(CallRole::enqueue, now_ns + 6_ms, now_ns + 6_ms),
                                   Direction::h2d, host.buffer(4096), now_ns + 6_ms, now_ns + 10_ms);
    send.kind = TransferKind::stream;
    host.wait(send, now_ns + 6_ms, now_ns + 10_ms);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(finding_of(summary, "allocation_in_loop").saving_ns, 19 * 6_ms);
}

TEST(Plan, PricesItsStepsTogether) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId weights = host.buffer(2'000'000), out = host.buffer(1'000'000);
  Ns now_ns = 0;
  for (int i = 0; i < 20; ++i) {
    hashed_upload(host.at_line(1), weights, now_ns, 7);
    host.wait(host.at_line(2).run(cu, now_ns, now_ns + 5_ms, {weights}, {out}), now_ns, now_ns + 5_ms);
    now_ns = host.at_line(3).download(out, now_ns + 5_ms, now_ns + 6_ms).end_ns;
  }
  const Summary summary = summarise(host.finish());
  ASSERT_THAT(finding_kinds(summary), ElementsAre("serial_loop", "unchanged_upload"));
  // Once the uploads are hidden, leaving them out gains nothing more: the runs take 100 ms.
  ASSERT_EQ(summary.plan.size(), 1);
  EXPECT_EQ(summary.plan[0].predicted_ns, 2_ms + 100_ms + 1_ms);
}

TEST(Places, LookPastAWrapperButNotPastTheLoopsBody) {
  Catalog catalog;
  const auto site = [&](const char* file, const char* function, int64_t line, SiteId outer) {
    return catalog.sites.add({{}, catalog.intern(file), catalog.intern(function), line, outer});
  };
  std::vector<SiteId> puts;
  for (const int64_t caller : {30, 31}) {
    const SiteId main = site("app.cpp", "main", caller, {});
    for (const int64_t line : {20, 21, 22, 23})
      puts.push_back(site("accel.cpp", "put", 4, site("app.cpp", "infer", line, main)));
  }
  Catalog skipping = catalog;
  look_past_wrappers(catalog, {});
  EXPECT_EQ(catalog.sites[puts[5]].line, 21);
  look_past_wrappers(skipping, {"inf*r"});
  EXPECT_EQ(skipping.sites[puts[5]].line, 31);
}

}  // namespace
}  // namespace xferprof
