#include "core/analysis/measure/link_fit.h"
#include "tests/unit/analysis/hosts.h"
#include "tests/unit/analysis/property.h"

namespace xferprof {
namespace {

std::map<IdleCause, Ns> idle_by_cause(const TraceReader& trace, CuId cu) {
  std::map<IdleCause, Ns> totals;
  for (const IdleGap& gap : trace.all<IdleGap>()) {
    if (gap.cu == cu) totals[gap.cause] += gap.end_ns - gap.start_ns;
  }
  return totals;
}

Interval any_interval() {
  const Ns start_ns = pick(0, kInstants - 42);
  return {start_ns, start_ns + pick(1, 40)};
}

// Each instant is a microsecond here, so that gaps are not all slivers.
TEST(Measure, EqualsCountingInstants) {
  check_property(150, [] {
    TraceBuilder host;
    const std::vector<CuId> cus = {host.cu("a"), host.cu("a"), host.cu("b")};
    const BufferId buffer = host.buffer(64);
    Instants transfers;
    std::array<Instants, 3> runs;
    for (int64_t count = pick(1, 25); count > 0; --count) {
      const auto [start, end] = any_interval();
      const int64_t what = pick(0, 6);
      if (what < 3)
        host.run(host.call(CallRole::start, pick(0, start) * 1_us, start * 1_us), cus[what], start * 1_us,
                 end * 1_us);
      if (what == 3) host.upload(buffer, start * 1_us, end * 1_us);
      if (what == 4) host.download(buffer, start * 1_us, end * 1_us);
      if (what > 4) host.call(what == 5 ? CallRole::alloc : CallRole::wait, start * 1_us, end * 1_us);
      if (what <= 4) (what < 3 ? runs[what] : transfers) |= instants(start, end);
    }
    const TraceReader trace = host.finish(kInstants * 1_us);
    const Instants compute = runs[0] | runs[1] | runs[2];
    Instants span;
    for (Ns at = 0; at < kInstants; ++at) {
      span[at] = ((transfers | compute) & instants(0, at + 1)).any() && ((transfers | compute) >> at).any();
    }
    const OverlapRow& row = trace.catalog().overlap.at(0);
    RC_ASSERT(row.span_ns == length_of(span) * 1_us);
    RC_ASSERT(row.transfer_ns == length_of(transfers) * 1_us);
    RC_ASSERT(row.compute_ns == length_of(compute) * 1_us);
    RC_ASSERT(row.overlap_ns == length_of(transfers & compute) * 1_us);
    RC_ASSERT(row.idle_ns == length_of(span & ~transfers & ~compute) * 1_us);

    std::array<Instants, 3> idle;
    for (const IdleGap& gap : trace.all<IdleGap>()) {
      const Instants piece = instants(gap.start_ns / 1_us, gap.end_ns / 1_us);
      RC_ASSERT(piece.any() && (idle[number(gap.cu) - 1] & piece).none());
      idle[number(gap.cu) - 1] |= piece;
    }
    for (size_t cu = 0; cu < 3; ++cu) RC_ASSERT(idle[cu] == (span & ~runs[cu]));
    RC_ASSERT(measures_of(trace).recording.total_ns() == kInstants * 1_us);

    const Interval first = {pick(0, 60), pick(61, 120)};
    const Interval second = {pick(121, 180), pick(181, kInstants)};
    const Instants selected =
        instants(first.start_ns, first.end_ns) | instants(second.start_ns, second.end_ns);
    const Measures part = measure(trace, {{{first.start_ns * 1_us, first.end_ns * 1_us},
                                           {second.start_ns * 1_us, second.end_ns * 1_us}}});
    RC_ASSERT(part.devices[0].overlap.overlap_ns == length_of(transfers & compute & selected) * 1_us);
    RC_ASSERT(part.devices[0].overlap.exposed_ns == length_of(transfers & ~compute & selected) * 1_us);
    RC_ASSERT(part.devices[0].units[2].busy_ns == length_of(runs[2] & selected) * 1_us);
    RC_ASSERT(part.recording.total_ns() == length_of(selected) * 1_us);
  });
}

TEST(Measure, TheTrueHiddenFractionLiesWithinItsBounds) {
  check_property(150, [] {
    TraceBuilder host;
    const BufferId buffer = host.buffer(64);
    Instants transfers;
    Instants compute;
    for (int count = 0; count < 8; ++count) {
      const auto [start, end] = any_interval();
      const Ns error_ns = pick(0, end - start - 1);
      const bool bound = pick(0, 1) == 1;
      Operation& operation = count % 2 == 0 ? static_cast<Operation&>(host.upload(buffer, start, end))
                                            : host.run(host.cu("a"), start, end);
      operation.end_error_ns = error_ns;
      operation.end_timing = bound ? Timing::bound : Timing::host;
      (count % 2 == 0 ? transfers : compute) |=
          instants(start, std::min(kInstants, end + pick(-error_ns, bound ? 0 : error_ns)));
    }
    const OverlapRow row = host.finish().catalog().overlap.at(0);
    const double truth = ratio(length_of(transfers & compute), length_of(transfers));
    const double low = row.hidden_fraction_min.value_or(2);
    const double high = row.hidden_fraction_max.value_or(-1);
    RC_ASSERT(low <= truth + 1e-12 && truth <= high + 1e-12);
    RC_ASSERT(row.hidden_fraction.has_value() == (high - low <= 0.05));
  });
}

TEST(IdleGaps, EachCauseNamesItsCall) {
  TraceBuilder host;
  const CuId first = host.cu("first");
  const CuId second = host.cu("second");
  const BufferId buffer = host.buffer(64);
  const EventId upload = host.upload(buffer, 0, 1_ms).call;
  const xferprof::Run& other = host.run(second, 1_ms, 3_ms);
  host.wait(other, 1_ms, 3_ms);
  const EventId alloc = host.call(CallRole::alloc, 3_ms, 6_ms).id;
  const EventId mpi = host.call(CallRole::mpi, 6_ms, 10_ms).id;
  const Call& start = host.call(CallRole::start, 15_ms, 15_ms);
  const EventId wait = host.wait(host.run(start, first, 21_ms, 22_ms), 29_ms, 29_ms).id;
  const EventId download = host.download(buffer, 29_ms, 37_ms).call;
  const TraceReader trace = host.finish();

  std::vector<std::tuple<IdleCause, Ns, EventId>> gaps;
  for (const IdleGap& gap : trace.all<IdleGap>()) {
    if (gap.cu == first) gaps.emplace_back(gap.cause, gap.end_ns - gap.start_ns, gap.call);
  }
  EXPECT_EQ(gaps, (decltype(gaps){{IdleCause::input, 1_ms, upload},
                                  {IdleCause::kernel, 2_ms, other.call},
                                  {IdleCause::setup, 3_ms, alloc},
                                  {IdleCause::mpi, 4_ms, mpi},
                                  {IdleCause::host, 5_ms, start.id},
                                  {IdleCause::launch, 6_ms, start.id},
                                  {IdleCause::late_wait, 7_ms, wait},
                                  {IdleCause::output, 8_ms, download}}));
}

TEST(IdleGaps, AnUnusedCuTakesFewRows) {
  TraceBuilder host;
  const CuId spare = host.cu("spare");
  const Ns span_ns = write_loop(host, {200});
  const TraceReader trace = host.finish();
  const std::vector<IdleGap> gaps = trace.all<IdleGap>();
  EXPECT_LE(std::count_if(gaps.begin(), gaps.end(), [&](const IdleGap& gap) { return gap.cu == spare; }), 5);
  EXPECT_EQ(idle_by_cause(trace, spare)[IdleCause::kernel], span_ns - 3_ms);
}

TEST(Measure, UnfinishedAndFailedOperationsInflateNothing) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId buffer = host.buffer(64);
  write_pass(host, cu, buffer, buffer, 0);
  host.upload(buffer, 3_ms, 9_ms).status = Status::error;
  host.at_line(7).run(cu, 9_ms, kUnknown);
  const Summary summary = summarise(host.finish(900_ms));
  const DeviceMeasures& device = summary.measures.devices[0];
  EXPECT_EQ(device.overlap.span_ns, 3_ms);
  EXPECT_EQ(device.failed, 1);
  ASSERT_EQ(summary.troubles.unfinished.size(), 1);
  const Remark run = figure_of<Remarks>(summary.troubles.unfinished[0], "what").at(0);
  EXPECT_EQ(run.code, "trouble.run");
  EXPECT_EQ(figure_of<Place>(run, "place").line, 7);
}

TEST(Measure, KeptMeasuresAreUsedUnlessDamaged) {
  TraceBuilder host;
  write_loop(host, {10, 2});
  const TraceReader trace = host.finish();
  Catalog catalog = trace.catalog();
  Measures marked = measure(trace);
  marked.devices[0].reason = NoRatio::free_running;
  keep_measures(marked, catalog);
  const Measures kept = measures_of({trace.database(), catalog});
  EXPECT_EQ(kept.devices[0].reason, marked.devices[0].reason);
  EXPECT_EQ(kept.devices[0].overlap.hidden_fraction, marked.devices[0].overlap.hidden_fraction);
  EXPECT_EQ(kept.devices[0].units[0].idle_ns, marked.devices[0].units[0].idle_ns);
  catalog.cache.begin()->second.resize(100);
  EXPECT_EQ(measures_of({trace.database(), catalog}).devices.at(0).overlap.compute_ns, 50_ms);
}

TEST(LinkFit, FindsLatencyAndBandwidthDespiteStalls) {
  LinkFitter fitter;
  LinkFitter one_size;
  Ns now_ns = 0;
  for (int i = 0; i < 400; ++i) {
    const int64_t bytes = int64_t{256} << (i % 13);
    const Interval time = {now_ns, now_ns + 15_us + bytes / 8 + (i % 7 == 0 ? 3_ms : 0)};
    fitter.add(bytes, time);
    one_size.add(4096, time);
    now_ns = time.end_ns;
  }
  const LinkFit fit = fitter.fit(Direction::h2d).value_or(LinkFit{});
  EXPECT_NEAR(fit.latency_ns, 15_us, 2);
  EXPECT_NEAR(fit.bytes_per_second, 8e9, 1e6);
  EXPECT_NEAR(fit.latency_bound_bytes(), 120'000, 50);
  EXPECT_FALSE(one_size.fit(Direction::h2d));
}

}  // namespace
}  // namespace xferprof
