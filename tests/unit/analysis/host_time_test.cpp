// Thread states and samples, on traces whose answers can be worked out by hand.
#include <gtest/gtest.h>

#include "core/analysis/advice/summary.h"
#include "core/analysis/changes/prediction.h"
#include "core/analysis/host_functions.h"
#include "core/common/error.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

// `count` passes of 3 ms: an upload, a run and a download. before(i, now) fills the time before each, and
// returns when it begins.
template <class Before>
TraceReader passes_with(TraceBuilder& host, int count, Before before) {
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  Ns now_ns = 0;
  for (int i = 0; i < count; ++i) {
    if (i > 0) now_ns = before(i, now_ns);
    host.at_line(1).upload(in, now_ns, now_ns + 1_ms);
    host.wait(host.at_line(2).run(cu, now_ns + 1_ms, now_ns + 2_ms, {in}, {out}), now_ns + 1_ms,
              now_ns + 2_ms);
    host.at_line(3).download(out, now_ns + 2_ms, now_ns + 3_ms);
    host.state(HostState::blocked, now_ns, now_ns + 3_ms);
    now_ns += 3_ms;
  }
  return host.finish();
}

// Of the 10 ms between two passes, decode has 6 (4 of them in huffman), check has 3 and main itself 1.
TraceReader decoding_host(TraceBuilder& host) {
  return passes_with(host, 11, [&](int, Ns now_ns) {
    host.state(HostState::running, now_ns, now_ns + 10_ms);
    host.sample({"main", "codec::decode(int)", "huffman"}, now_ns + 1_ms, 4_ms);
    host.sample({"main", "codec::decode(int)"}, now_ns + 5_ms, 2_ms);
    host.sample({"main", "check"}, now_ns + 7_ms, 3_ms);
    host.sample({"main"}, now_ns + 9_ms, 1_ms);
    host.sample({"main", "check"}, now_ns + 11500_us, 1_ms);  // during the run
    host.range("checking", now_ns + 6_ms, now_ns + 9_ms);
    return now_ns + 10_ms;
  });
}

Ns saving_of(const TraceReader& trace, const std::string& value) {
  return whatif(trace, {}, Changes().add("speedup_host", value)).saving_ns();
}

TEST(HotSpots, CalleesCountButForWhatDrivesTheDevice) {
  TraceBuilder host;
  const Summary summary = summarise(decoding_host(host));
  std::vector<std::tuple<std::string, Ns, Ns>> spots;
  for (const HotSpot& spot : summary.host.spots)
    spots.emplace_back(spot.function, spot.exposed_ns, spot.total_ns);
  EXPECT_EQ(spots, (decltype(spots){{"codec::decode", 60_ms, 60_ms},
                                    {"huffman", 40_ms, 40_ms},
                                    {"check", 30_ms, 40_ms},
                                    {"main", 10_ms, 10_ms}}));
  EXPECT_EQ(summary.verdict.limit, Limit::host);
  EXPECT_EQ(summary.host.time.regions.at(0).exposed_ns, 30_ms);
}

TEST(HotSpots, AnImportIsOneWhateverItImports) {
  TraceBuilder host;
  const Summary summary = summarise(passes_with(host, 3, [&](int, Ns now_ns) {
    host.sample({"main", "<module>", "setup", "<module>"}, now_ns + 1_ms, 6_ms);
    host.sample({"main", "<module>"}, now_ns + 7_ms, 4_ms);
    return now_ns + 10_ms;
  }));
  ASSERT_EQ(summary.host.spots.size(), 1U);
  EXPECT_EQ(summary.host.spots[0].function, "import");
  EXPECT_EQ(summary.host.spots[0].exposed_ns, 20_ms);
}

TEST(SpeedupHost, NeedsNoTrueEndsOfRunsThatAreASmallPart) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  for (Ns now_ns = 0; now_ns < 500_ms; now_ns += 100_ms) {
    auto& run = host.at_line(1).run(cu, now_ns, now_ns + 4_ms);
    std::tie(run.end_timing, run.end_error_ns) = std::pair(Timing::bound, 3_ms);
    host.wait(run, now_ns, now_ns + 4_ms);
    host.range("unpack", now_ns + 4_ms, now_ns + 100_ms);
  }
  const TraceReader trace = host.finish();
  const Prediction prediction = whatif(trace, {}, Changes().add("speedup_host", "unpack=2"));
  EXPECT_EQ(prediction.saving_ns(), 4 * 48_ms);
  EXPECT_LT(prediction.predicted_max_ns, 250_ms);
  EXPECT_TRUE(whatif(trace, {}, Changes().add("speedup", "vadd=2")).declined);
}

TEST(SpeedupHost, SavesItsPartOfTheFunctionOrRegion) {
  TraceBuilder host;
  const TraceReader trace = decoding_host(host);
  EXPECT_EQ(saving_of(trace, "decode=2"), 30_ms);
  EXPECT_EQ(saving_of(trace, "huffman=4"), 30_ms);
  EXPECT_EQ(saving_of(trace, "check=0.5"), -30_ms);
  EXPECT_EQ(saving_of(trace, "checking=3"), 20_ms);
  EXPECT_EQ(
      whatif(trace, {}, Changes().add("speedup_host", "decode=2").add("speedup_host", "check=3")).saving_ns(),
      50_ms);
  EXPECT_THROW(saving_of(trace, "code=2"), Error);
}

TEST(HostFunction, OnAThreadOfItsOwnItHidesBehindTheRest) {
  TraceBuilder host;
  const Summary summary = summarise(decoding_host(host));
  ASSERT_FALSE(summary.plan.empty());
  const Finding& first = summary.advice.findings[summary.plan[0].finding];
  EXPECT_EQ(first.kind, "host_function");
  // The other 7 ms of an iteration hide its 6, in all but the first of the ten gaps.
  EXPECT_EQ(first.saving_ns, 54_ms);
}

TEST(Waiting, RequestsThatComeAtRandomKeepTheirTimes) {
  TraceBuilder host;
  const TraceReader trace = passes_with(host, 21, [&](int i, Ns now_ns) {
    const Ns due_ns = now_ns + (1 + i * 7 % 20) * 1_ms;
    host.state(HostState::blocked, now_ns, due_ns);
    return due_ns;
  });
  const Summary summary = summarise(trace);
  EXPECT_EQ(summary.verdict.limit, Limit::waiting);
  EXPECT_EQ(summary.measures.span.waiting_ns, 210_ms);
  EXPECT_EQ(summary.measures.span.host_ns, 0);
  EXPECT_NEAR(summary.verdict.used_share.value_or(0), 63.0 / 273, 1e-6);
  EXPECT_TRUE(summary.advice.findings.empty());
  EXPECT_LT(whatif(trace, {}, Changes().add("speedup", "vadd=10")).saving_ns(), 2_ms);
  EXPECT_EQ(measure(trace, {{{0, 5_ms}}}).recording.waiting_ns, 2_ms);
}

// Six passes whose runs vary by 0.2 ms, with a sleep of about 10 ms between them that varies by 0.03.
TEST(Waiting, AFewIterationsTellAFixedSleepFromAClock) {
  for (const bool paced : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    Ns now_ns = 0;
    for (int i = 0; i < 6; ++i) {
      const auto& run = host.at_line(1).run(cu, now_ns, now_ns + 20_ms + i * 3 % 5 * 50_us);
      const Ns due_ns = (paced ? (i + 1) * 30_ms : run.end_ns + 10_ms) + i * 2 % 3 * 15_us;
      host.wait(run, now_ns, run.end_ns);
      host.state(HostState::blocked, now_ns, due_ns);
      now_ns = due_ns;
    }
    const Ns saving_ns = whatif(host.finish(), {}, Changes().add("speedup", "vadd=2")).saving_ns();
    EXPECT_NEAR(saving_ns, paced ? 10_ms : 60_ms, 1_ms);
  }
}

TEST(Waiting, AThreadThatWaitsForAnotherOrForAProcessorIsNot) {
  for (const HostState other : {HostState::running, HostState::preempted, HostState::gc}) {
    TraceBuilder host;
    const Summary summary = summarise(passes_with(host, 11, [&](int, Ns now_ns) {
      host.on_thread(2).state(other, now_ns, now_ns + 9_ms);
      host.on_thread(1).state(HostState::blocked, now_ns, now_ns + 10_ms);
      return now_ns + 10_ms;
    }));
    EXPECT_EQ(summary.verdict.limit, Limit::host);
    EXPECT_EQ(summary.measures.span.waiting_ns, 10_ms);
    EXPECT_EQ(summary.host.time.preempted_ns, other == HostState::preempted ? 90_ms : 0);
    EXPECT_EQ(summary.host.time.gc_ns, other == HostState::gc ? 90_ms : 0);
  }
}

// A pass takes 3 ms, and the producer 5 ms for an item. A helper that is joined rests during the pass.
TEST(Threads, AProducerSetsThePaceAndAHelperDoesNot) {
  for (const bool produces : {true, false}) {
    TraceBuilder host;
    const TraceReader trace = passes_with(host, 21, [&](int, Ns now_ns) {
      const Ns from_ns = produces ? now_ns - 3_ms : now_ns;
      host.on_thread(2).state(HostState::running, from_ns, now_ns + 2_ms);
      host.sample({"worker", "decode"}, now_ns + 1_ms, now_ns + 2_ms - from_ns);
      host.on_thread(1).state(HostState::blocked, now_ns, now_ns + 2_ms);
      return now_ns + 2_ms;
    });
    EXPECT_NEAR(whatif(trace, {}, Changes().add("speedup", "vadd=2")).saving_ns(), produces ? 1_ms : 10_ms,
                1_ms);
    EXPECT_EQ(summarise(trace).advice.findings.empty(), produces);
    if (!produces) continue;
    EXPECT_EQ(summarise(trace).verdict.limit, Limit::host);
    EXPECT_NEAR(saving_of(trace, "decode=1.25"), 20 * 1_ms, 1_ms);
  }
}

// Two threads have a set of buffers each, and sleep through each other's passes of 3 ms: at a lock, which is
// handed on at once, or by themselves for 1 ms more.
TEST(Threads, SleepsAreALockOnlyIfAnothersCallEndsThem) {
  for (const bool locked : {true, false}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId buffers[] = {host.buffer(1'000'000), host.buffer(1'000'000), host.buffer(1'000'000),
                                host.buffer(1'000'000)};
    const Ns turn_ns = locked ? 3_ms : 4_ms;
    for (int i = 0; i < 20; ++i) {
      const Ns now_ns = i * turn_ns;
      host.on_thread(1 + i % 2).at_line(1).upload(buffers[i % 2], now_ns, now_ns + 1_ms);
      const auto& run =
          host.at_line(2).run(cu, now_ns + 1_ms, now_ns + 2_ms, {buffers[i % 2]}, {buffers[2 + i % 2]});
      host.wait(run, now_ns + 1_ms, now_ns + 2_ms);
      host.at_line(3).download(buffers[2 + i % 2], now_ns + 2_ms, now_ns + 3_ms);
      host.state(HostState::blocked, now_ns + 3_ms, now_ns + 2 * turn_ns);
    }
    const TraceReader trace = host.finish();
    const Summary summary = summarise(trace);
    EXPECT_EQ(why_declined(whatif(trace, {}, pipeline_of(2))) == "declined.lock", locked);
    if (!locked) continue;
    EXPECT_EQ(summary.verdict.limit, Limit::link);
    EXPECT_THAT(finding_kinds(summary), testing::ElementsAre("shared_lock"));
    EXPECT_NEAR(finding_of(summary, "shared_lock").saving_ns, 60_ms - 31_ms, 2_ms);
    EXPECT_NEAR(whatif(trace, {}, Changes().add("speedup", "vadd=2")).saving_ns(), 10_ms, 500_us);
  }
}

TEST(Waiting, ASleepBetweenPollsIsALateWakeUp) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  for (Ns now_ns = 0; now_ns < 200_ms; now_ns += 20_ms) {
    const auto& run = host.at_line(1).run(cu, now_ns, now_ns + 5_ms);
    host.at_line(2).call(CallRole::poll, now_ns, now_ns + 1_us);
    host.state(HostState::blocked, now_ns + 1_us, now_ns + 19999_us);
    host.depend(run.id, host.call(CallRole::poll, now_ns + 19999_us, now_ns + 20_ms).id,
                DependencyKind::wait);
  }
  const Summary summary = summarise(host.finish());
  EXPECT_EQ(summary.verdict.limit, Limit::launch);
  EXPECT_NEAR(finding_of(summary, "slow_polling").saving_ns, 9 * 15_ms, 1_ms);
  EXPECT_EQ(finding_of(summary, "slow_polling").place.line, 2);
}

TEST(HostFunctions, AreNamedAsInTheSource) {
  for (const auto& [symbol, plain] : std::vector<std::pair<std::string, std::string>>{
           {"decode(int const*, void (*)(int)) [clone .isra.0]", "decode"},
           {"(anonymous namespace)::Codec::run() const", "Codec::run"},
           {"void fill<std::pair<int, int> >(int)", "fill"},
           {"operator()", "operator()"},
           {"Sum::operator()(int) const", "Sum::operator()"},
           {"unpack.constprop.0", "unpack"},
           {"<module>", "<module>"}}) {
    EXPECT_EQ(plain_function_name(symbol), plain);
  }
}

}  // namespace
}  // namespace xferprof
