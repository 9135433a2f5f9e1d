// Projections onto another size, of hosts whose answer can be worked out by hand.
#include <gmock/gmock.h>

#include <functional>

#include "core/common/error.h"
#include "tests/unit/analysis/hosts.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::Field;

struct ToyHost {
  int64_t bytes = 0;
  Ns run_ns = 0;                   // simulated
  std::function<Ns(int)> work_ns;  // before each iteration but the first
  int iterations = 8;
  int pieces = 1;  // of the parameters
  Ns preparing_ns = 0;
};

// Each iteration uploads its data and 100 bytes of parameters, and runs. The simulator takes 50 ms for each.
TraceReader emulate(TraceBuilder& host, const ToyHost& toy) {
  host.current_device().mode = DeviceMode::hw_emu;
  const CuId cu = host.cu("kernel");
  const BufferId data = host.buffer(toy.bytes), parameters = host.buffer(100);
  Ns now_ns = toy.preparing_ns;
  if (toy.preparing_ns > 0) host.at_line(9).call(CallRole::setup, 0, 0);
  for (int at = 0; at < toy.iterations; ++at, now_ns += 150_ms) {
    now_ns += at > 0 ? toy.work_ns(at) : 0;
    host.at_line(1).upload(data, now_ns, now_ns + 50_ms);
    for (Ns from_ns = 50_ms, each_ns = 50_ms / toy.pieces; from_ns < 100_ms; from_ns += each_ns)
      host.at_line(toy.pieces > 1 ? 3 : 1).upload(parameters, now_ns + from_ns, now_ns + from_ns + each_ns);
    xferprof::Run& run = host.at_line(2).run(cu, now_ns + 100_ms, now_ns + 150_ms, {data, parameters});
    run.sim_start_ns = at * 1_ms;
    run.sim_end_ns = run.sim_start_ns + toy.run_ns;
    run.sim_error_ns = 0;
    host.wait(run, now_ns + 100_ms, now_ns + 150_ms);
  }
  return host.finish();
}

Summary projected(const ToyHost& toy, std::optional<double> scale,
                  const std::optional<ToyHost>& smaller = {}) {
  TraceBuilder host;
  TraceBuilder smaller_host;
  Target target = {stated_link(1e9), {}, scale};
  if (smaller) target.smaller = emulate(smaller_host, *smaller);
  return *summarise(emulate(host, toy), {}, target).projection;
}

auto always(Ns length_ns) {
  return [=](int) { return length_ns; };
}
Ns median_run_ns(const Summary& summary) { return summary.measures.devices[0].units[0].median_ns; }
int64_t uploaded_bytes(const Summary& summary) { return summary.measures.devices[0].directions[0].bytes; }
Ns host_code_ns(const Summary& summary) {
  return summary.critical_path.total_ns[static_cast<size_t>(PathKind::host)];
}

TEST(Growth, FromOneSizeEverythingGrowsButDispatchAndLatency) {
  const Summary full = projected({4'000, 5_us, always(300_us)}, 100);
  EXPECT_EQ(median_run_ns(full), 20_us + 500_us);
  EXPECT_EQ(uploaded_bytes(full), 8 * 410'000);
  EXPECT_EQ(host_code_ns(full), 7 * 30_ms);
}

TEST(Growth, ASecondSizeShowsWhatIsFixedAlsoWithFewerIterations) {
  const Summary full = projected({4'000, 5_us, always(500_us)}, 100, ToyHost{1'000, 2_us, always(200_us), 5});
  EXPECT_EQ(median_run_ns(full), 20_us + 1_us + 400_us);
  EXPECT_EQ(uploaded_bytes(full), 8 * 400'100);
  EXPECT_EQ(host_code_ns(full), 7 * (100_us + 40_ms));
}

TEST(Growth, AKernelThatGrowsWithTheSquareIsNotTakenForALine) {
  const Summary full = projected({4'000, 16_us, always(0)}, 100, ToyHost{1'000, 1_us, always(0)});
  EXPECT_NEAR(median_run_ns(full), 20_us + 160_ms, 1_us);
  EXPECT_THAT(full.assumptions, Contains(Field(&Remark::code, "projection.power")));
  EXPECT_THAT(full.verdict.notes, Contains(Field(&Remark::code, "note.limit_moves")));
}

TEST(Growth, TheSimulatorsDelaysAreNotTheHostsWorkAtAnySize) {
  const auto delays = [](int at) { return at == 3 ? 4_ms : 20_us + at * 1_us; };
  const ToyHost toy = {4'000, 5_us, delays};
  EXPECT_EQ(host_code_ns(projected(toy, std::nullopt)), 7 * 1_us);
  EXPECT_EQ(host_code_ns(projected(toy, 1000)), 7 * 1_us);
  EXPECT_EQ(host_code_ns(projected(toy, 1000, ToyHost{1'000, 2_us, always(5_us)})), 7 * 1_us);
}

TEST(Growth, OnABusyMachineOnlyTheUndisturbedLengthsCount) {
  const auto delayed = [](Ns work_ns) { return [=](int at) { return work_ns + (at == 2 ? 0 : at * 1_ms); }; };
  const Summary full = projected({4'000, 5_us, delayed(500_us)}, 1000, ToyHost{1'000, 2_us, delayed(200_us)});
  EXPECT_NEAR(host_code_ns(full), 7 * 400_ms, 7 * 5_ms);
}

TEST(Growth, AStallInTheSmallRunDoesNotGrow) {
  const Summary full = projected({4'000, 5_us, [](int at) { return at == 3 ? 50_ms : 300_us; }}, 100);
  EXPECT_EQ(host_code_ns(full), 7 * 30_ms + 50_ms - 300_us);
}

TEST(Growth, WorkInEveryFourthIterationGrowsAndWorkInOneWidensTheRange) {
  const auto each = [](int stride) { return [=](int at) { return at % stride == 0 ? 2_ms : 5_us; }; };
  EXPECT_EQ(host_code_ns(projected({4'000, 5_us, each(4), 13}, 100)), 3 * 200_ms + 9 * 1_us);
  const Summary once = projected({4'000, 5_us, each(4)}, 100);
  EXPECT_LT(host_code_ns(once), 1_ms);
  EXPECT_GT(once.catalog.info_number("projected_max_ns"), 200_ms);
}

TEST(Growth, TwoSizesShowThatThePreparationGrows) {
  const Summary full =
      projected({4'000, 5_us, always(0), 8, 1, 8_ms}, 100, ToyHost{1'000, 2_us, always(0), 8, 1, 2_ms});
  EXPECT_NEAR(full.measures.recording.host_ns, 800_ms, 1_ms);
  EXPECT_EQ(full.verdict.limit, Limit::host);
}

TEST(Growth, AHostThatGrowsByMoreCallsIsRefusedWithTheLine) {
  const auto project = [] {
    projected({4'000, 5_us, always(0), 8, 8}, 100, ToyHost{1'000, 2_us, always(0), 8, 2});
  };
  EXPECT_THAT(project, testing::ThrowsMessage<Error>(testing::HasSubstr("64 operations at host.cpp:3")));
}

TEST(Growth, SmallTransfersOnACardSayNothingOfLargeOnes) {
  TraceBuilder host;
  write_loop(host, {10, 1, 30_us, 30_us, 30_us, 0, 1, 4096});
  const Summary summary = summarise(host.finish(), {}, {{}, {}, 1000});
  EXPECT_EQ(summary.no_projection.value_or(Remark{}).code, "declined.rate_unknown");
}

}  // namespace
}  // namespace xferprof
