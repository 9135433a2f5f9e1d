// Programs with several phases, whose boundaries and limits can be worked out by hand.
#include "core/analysis/select.h"
#include "core/common/error.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::ElementsAre;

std::vector<PhaseSummary> work_phases_of(const Summary& summary) {
  std::vector<PhaseSummary> work;
  std::copy_if(summary.phases.begin(), summary.phases.end(), std::back_inserter(work),
               [](const PhaseSummary& each) { return each.phase.kind == PhaseKind::work; });
  return work;
}

std::vector<Limit> limits_of(const Summary& summary) {
  std::vector<Limit> limits;
  for (const PhaseSummary& phase : work_phases_of(summary)) limits.push_back(phase.verdict.limit);
  return limits;
}

// A serial loop on lines from `line` on. Returns its end.
Ns write_serial(TraceBuilder& host, CuId cu, int64_t line, Ns now_ns, const Stages& stages) {
  const BufferId in = host.buffer(stages.bytes), out = host.buffer(stages.bytes);
  for (int i = 0; i < stages.iterations; ++i) {
    now_ns = host.at_line(line)
                 .upload(in, now_ns + stages.host_ns, now_ns + stages.host_ns + stages.upload_ns)
                 .end_ns;
    now_ns = host.wait(host.at_line(line + 1).run(cu, now_ns, now_ns + stages.run_ns, {in}, {out}), now_ns,
                       now_ns + stages.run_ns)
                 .end_ns;
    now_ns = host.at_line(line + 2).download(out, now_ns, now_ns + stages.download_ns).end_ns;
  }
  return now_ns;
}

TEST(Phases, EachHasItsOwnLimitAndTheLongestDecides) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  Ns now_ns = write_serial(host, cu, 10, 0, {20, 1, 5_ms, 1_ms, 1_ms});
  now_ns = write_serial(host, cu, 20, now_ns, {5, 1, 1_ms, 90_ms, 1_ms});
  write_serial(host, cu, 30, now_ns, {10, 1, 1_ms, 1_ms, 1_ms, 8_ms});
  const TraceReader trace = host.finish(800_ms);
  const Summary summary = summarise(trace);
  EXPECT_THAT(limits_of(summary), ElementsAre(Limit::link, Limit::compute, Limit::host));
  EXPECT_EQ(summary.verdict.limit, Limit::compute);
  EXPECT_EQ(loop_of(summary).iterations, 5);
  Ns covered_ns = 0;
  for (const PhaseSummary& phase : summary.phases)
    EXPECT_EQ(std::exchange(covered_ns, phase.phase.time.end_ns), phase.phase.time.start_ns);
  EXPECT_EQ(covered_ns, 800_ms);
  EXPECT_EQ(summarise(trace, select(trace, {"", "", "", "", "1"})).verdict.limit, Limit::link);
  EXPECT_THROW(select(trace, {"", "", "", "", "9"}), Error);
}

TEST(Phases, OneLineWithAnotherSizeBeginsAnother) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const Ns now_ns = write_serial(host, cu, 10, 0, {12, 1, 100_us, 3_ms, 100_us, 0, 1, 4096});
  write_serial(host, cu, 10, now_ns, {15, 1, 6_ms, 3_ms, 6_ms});
  const std::vector<PhaseSummary> work = work_phases_of(summarise(host.finish()));
  ASSERT_EQ(work.size(), 2);
  EXPECT_EQ(work[0].phase.time.end_ns, now_ns);
  EXPECT_EQ(work[1].loop.value_or(Loop{}).iterations, 15);
}

TEST(Phases, NestedLoopsAreOne) {
  TraceBuilder host;
  const CuId first = host.cu("rows"), second = host.cu("columns");
  Ns now_ns = 0;
  for (int i = 0; i < 5; ++i)
    now_ns = write_serial(host, second, 20, write_serial(host, first, 10, now_ns, {4}), {4});
  EXPECT_EQ(work_phases_of(summarise(host.finish())).size(), 1);
}

TEST(Phases, AReadbackDoesNotLeakIntoTheLoop) {
  for (const int64_t line : {12, 40}) {
    TraceBuilder host;
    const Ns now_ns = write_serial(host, host.cu("vadd"), 10, 0, {});
    host.at_line(line).download(host.buffer(16'000'000), now_ns, now_ns + 16_ms);
    EXPECT_EQ(loop_of(summarise(host.finish())).stages.at(2).busy_ns, 1_ms) << line;
  }
}

// Whether or not the uploads are too many to replay, and whether or not they are a phase of their own.
TEST(Phases, ManySmallOperationsDoNotHideOneLongOne) {
  for (const bool in_loop : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId buffer = host.buffer(16);
    Ns now_ns = 0;
    for (int i = 0; i < 3000; ++i) {
      now_ns = host.at_line(3).upload(buffer, now_ns + 20_us, now_ns + 25_us).end_ns;
      const Ns run_ns = i == (in_loop ? 2222 : 2999) ? 2000_ms : 2_us;
      if (in_loop || i == 2999)
        now_ns =
            host.wait(host.at_line(4).run(cu, now_ns, now_ns + run_ns, {buffer}), now_ns, now_ns + run_ns)
                .end_ns;
    }
    const TraceReader trace = host.finish();
    const Model model(trace, {}, 1000);
    ASSERT_TRUE(model.sampled());
    EXPECT_NEAR(predict(model, Changes().add("speedup", "vadd=2")).saving_ns(), 1000_ms, 5_ms);
    EXPECT_EQ(summarise(trace).verdict.limit, Limit::compute);
  }
}

TEST(Phases, PreparationThatDwarfsTheSpanIsTheLimit) {
  for (const Ns preparing_ns : {4_ms, 80_ms}) {
    TraceBuilder host;
    host.at_line(5).call(CallRole::alloc, 900_ms, 901_ms);
    write_serial(host, host.cu("vadd"), 10, 901_ms + preparing_ns, {1});
    const Verdict verdict = summarise(host.finish()).verdict;
    EXPECT_EQ(verdict.limit, preparing_ns == 4_ms ? Limit::compute : Limit::host);
    EXPECT_EQ(verdict.place.line, preparing_ns == 4_ms ? kUnknown : 10);
  }
}

TEST(Selection, JoinsRegionsAndNamesWhatItLacks) {
  TraceBuilder host;
  for (const Ns start_ns : {2000, 2500, 7000}) host.range("frame", start_ns, start_ns + 1000);
  const TraceReader trace = host.finish();
  const Selection selection = select(trace, {"2.4us", "", "frame", "card"});
  ASSERT_EQ(selection.windows.size(), 2);
  EXPECT_EQ(std::pair(selection.windows[0].start_ns, selection.windows[0].end_ns),
            std::pair(Ns{2400}, Ns{3500}));
  EXPECT_THROW(select(trace, {"", "", "other", ""}), Error);
  EXPECT_THROW(select(trace, {"", "", "", "2"}), Error);
  EXPECT_THROW(select(trace, {"2us", "1us", "", ""}), Error);
}

}  // namespace
}  // namespace xferprof
