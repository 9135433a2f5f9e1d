// The derived views against a brute-force sweep: a look at every instant.
#include "core/analysis/advice/summary.h"
#include "tests/unit/analysis/hosts.h"
#include "tests/unit/analysis/property.h"
#include "tests/unit/analysis/query_rows.h"

namespace xferprof {
namespace {

// No windows, or up to three. `chosen` gets their instants.
QueryOptions pick_windows(Instants& chosen) {
  QueryOptions options;
  Ns at_ns = 0;
  for (int64_t left = pick(0, 3); left > 0; --left) {
    const Ns start_ns = at_ns + pick(1, 30);
    at_ns = start_ns + pick(1, 50);
    options.selection.windows.push_back({start_ns, at_ns});
    chosen |= instants(start_ns, at_ns);
  }
  if (options.selection.windows.empty()) chosen.set();
  return options;
}

// Half of the time, as a file of the first format is.
TraceReader perhaps_without_derived_tables(TraceBuilder& host) {
  host.finish(kInstants);
  if (pick(0, 1) == 0) {
    const Database database(host.path(), Database::Mode::write, "trace");
    for (const std::string table :
         {"_states", "_state_totals", "_overlaps", "_device_idle", "_iterations", "_loops",
          "_iteration_marks", "_range_marks", "_phases", "_path", "_findings"})
      database.execute("pragma synchronous = off; drop table " + table);
    database.execute("delete from _cache");
  }
  return TraceReader(host.path());
}

struct Scattered {
  EventId id{};
  size_t kind = 0;  // upload, download, run
  Ns start_ns = 0;
  Instants time;
};

void check_scattered_operations() {
  TraceBuilder host;
  const std::array cus = {host.cu("vadd"), host.cu("vadd"), host.cu("scale")};
  const BufferId buffer = host.buffer(64);
  std::vector<Scattered> operations;
  std::array<Instants, 3> busy;
  for (int64_t left = pick(1, 30); left > 0; --left) {
    const auto kind = static_cast<size_t>(pick(0, 2));
    const Ns start_ns = pick(0, 200);
    const Ns end_ns = start_ns + pick(1, 40);
    const EventId id = kind == 0   ? host.upload(buffer, start_ns, end_ns).id
                       : kind == 1 ? host.download(buffer, start_ns, end_ns).id
                                   : host.run(cus.at(pick(0, 2)), start_ns, end_ns).id;
    operations.push_back({id, kind, start_ns, instants(start_ns, end_ns)});
    busy[kind] |= operations.back().time;
  }
  // Each region begins after the one before it, which may or may not have ended.
  std::vector<Instants> regions;
  for (Ns start_ns = pick(0, 200); start_ns < 200; start_ns += pick(1, 80)) {
    const Ns end_ns = std::min(kInstants, start_ns + pick(1, 120));
    host.range("step", start_ns, end_ns);
    regions.push_back(instants(start_ns, end_ns));
  }
  const TraceReader trace = perhaps_without_derived_tables(host);
  Instants chosen;
  const QueryOptions options = pick_windows(chosen);

  QueryRows rows;
  for (const Scattered& each : operations) {
    if ((each.time & chosen).none()) continue;
    std::string region;
    for (size_t at = 0; at < regions.size(); ++at)
      region = regions[at][each.start_ns] ? std::to_string(at + 1) : region;
    const Instants beside = each.kind == 2 ? busy[0] | busy[1] : busy[2];
    rows.push_back(fmt::format("{}|{}|{}|{}", number(each.id), length_of(each.time & chosen),
                               length_of(each.time & chosen & beside), region));
  }
  RC_ASSERT(query_rows(trace,
                       "select id, duration_ns, overlap_ns, range_id from transfers union all "
                       "select id, duration_ns, overlap_ns, range_id from runs order by id",
                       options) == rows);

  const Instants any = (busy[0] | busy[1] | busy[2]) & chosen;
  QueryRows states;
  Ns idle_ns = 0;
  for (Ns at = 0; at < kInstants; ++at) {
    if (!chosen[at] || (any & instants(0, at + 1)).none() || (any & instants(at, kInstants)).none()) continue;
    std::array<int, 3> counts{};
    for (const Scattered& each : operations) counts[each.kind] += each.time[at] ? 1 : 0;
    states.push_back(fmt::format("{}|{}|{}|{}", at, counts[0], counts[1], counts[2]));
    idle_ns += counts[2] == 0 ? 1 : 0;
  }
  RC_ASSERT(query_rows(trace,
                       "with recursive n(t) as (select 0 union all select t + 1 from n where t < 256) "
                       "select t, uploading, downloading, computing from device_states cross join n "
                       "on t >= start_ns and t < end_ns order by t",
                       options) == states);
  RC_ASSERT(
      query_rows(trace,
                 "select uploading, downloading, computing, total_ns from state_totals order by 1, 2, 3",
                 options) == query_rows(trace,
                                        "select uploading, downloading, computing, sum(end_ns - start_ns) "
                                        "from device_states group by 1, 2, 3 order by 1, 2, 3",
                                        options));
  RC_ASSERT(query_rows(trace, "select total(idle_ns) from device_idle", options) ==
            QueryRows({std::to_string(idle_ns)}));
}

TEST(Views, StatesOverlapsAndRegionsAreThoseOfEveryInstant) {
  check_property(100, check_scattered_operations);
}

struct TrueIteration {
  std::vector<EventId> events;
  std::array<Instants, 5> shares;  // upload, compute, download, host, blocked
};

// One thread keeps `depth` iterations in flight on as many CUs, and works a little before each call.
std::vector<TrueIteration> write_random_loop(TraceBuilder& host, size_t depth) {
  std::vector<TrueIteration> iterations(pick(5, 7));
  std::vector<std::tuple<CuId, BufferId, BufferId>> sets(depth);
  for (auto& set : sets) set = {host.cu("vadd"), host.buffer(64), host.buffer(64)};
  std::vector<const Run*> runs;
  Ns now_ns = 0;
  // Moves on by a time, which is that share of the iteration.
  const auto spend = [&](TrueIteration& iteration, size_t share, Ns length_ns) {
    iteration.shares[share] |= instants(now_ns, now_ns + length_ns);
    now_ns += length_ns;
    return Interval{now_ns - length_ns, now_ns};
  };
  const auto move = [&](TrueIteration& iteration, Direction direction, BufferId buffer) {
    if (now_ns > 0) spend(iteration, 3, pick(0, 3));
    const auto [start_ns, end_ns] = spend(iteration, 4, pick(1, 5));
    iteration.shares[direction == Direction::h2d ? 0 : 2] |= instants(start_ns, end_ns);
    const Call& call = host.call(CallRole::transfer, start_ns, end_ns);
    iteration.events.insert(iteration.events.end(),
                            {call.id, host.transfer(call, direction, buffer, start_ns, end_ns).id});
  };
  for (size_t at = 0; at < iterations.size() + depth; ++at) {
    const auto [cu, in, out] = sets[at % depth];
    if (at >= depth) {
      TrueIteration& done = iterations[at - depth];
      const Interval wait = spend(done, 4, std::max<Ns>(1, runs[at - depth]->end_ns - now_ns));
      done.events.push_back(host.wait(*runs[at - depth], wait.start_ns, wait.end_ns).id);
      move(done, Direction::d2h, out);
    }
    if (at >= iterations.size()) continue;
    move(iterations[at], Direction::h2d, in);
    runs.push_back(&host.run(cu, now_ns, now_ns + pick(1, 14), {in}, {out}));
    iterations[at].shares[1] = instants(now_ns, runs.back()->end_ns);
    iterations[at].events.insert(iterations[at].events.end(), {runs.back()->call, runs.back()->id});
  }
  return iterations;
}

void check_random_loop() {
  TraceBuilder host;
  const std::vector<TrueIteration> iterations = write_random_loop(host, pick(1, 3));
  const TraceReader trace = perhaps_without_derived_tables(host);
  Instants chosen;
  const QueryOptions options = pick_windows(chosen);
  Instants computing;
  for (const TrueIteration& each : iterations) computing |= each.shares[1];

  std::map<EventId, size_t> numbers;
  QueryRows rows;
  Instants span;
  for (size_t at = 0; at < iterations.size(); ++at) {
    for (const EventId event : iterations[at].events) numbers[event] = at;
    const auto& [upload, compute, download, own, blocked] = iterations[at].shares;
    const Instants parts = compute | own | blocked;
    Instants whole;
    for (Ns t = 0; t < kInstants; ++t) whole[t] = (parts >> t).any() && (parts << (kInstants - 1 - t)).any();
    span |= whole;
    if ((whole & chosen).none()) continue;
    std::string row = std::to_string(at);
    for (const Instants& time :
         {whole, upload, compute, download, (upload | download) & computing, own, blocked})
      row += "|" + std::to_string(length_of(time & chosen));
    rows.push_back(row);
  }
  RC_ASSERT(query_rows(trace,
                       "select number, duration_ns, upload_ns, compute_ns, download_ns, overlap_ns, "
                       "host_ns, blocked_ns from iterations order by id",
                       options) == rows);
  QueryRows marks;
  for (const auto& [event, at] : numbers) marks.push_back(fmt::format("{}|{}", number(event), at + 1));
  RC_ASSERT(query_rows(trace,
                       "select id, iteration_id from calls union all select id, iteration_id from transfers "
                       "union all select id, iteration_id from runs order by id") == marks);

  // The phases cover the recording once, and the critical path the span.
  const std::string count_each_instant =
      "with recursive n(t) as (select 0 union all select t + 1 from n where t < 256) "
      "select count(*), count(distinct t) from {} cross join n on t >= start_ns and t < end_ns";
  for (const auto& [view, time] : {std::pair("phases", Instants().set()), {"critical_path", span}}) {
    RC_ASSERT(query_rows(trace, fmt::format(fmt::runtime(count_each_instant), view)) ==
              QueryRows({fmt::format("{0}|{0}", length_of(time))}));
  }
}

TEST(Views, EachEventAndInstantOfALoopIsInItsIteration) { check_property(60, check_random_loop); }

TEST(Views, PhasesPathAndFindingsOfASerialLoopFollowTheSelection) {
  TraceBuilder host;
  write_loop(host, {});
  const TraceReader trace = host.finish();
  const std::string phases = "select name, end_ns - start_ns, iterations, limited_by from phases";
  const std::string path =
      "select kind, line, sum(p.end_ns - p.start_ns) from critical_path p left join calls c on c.id = "
      "call_id "
      "group by 1, 2 order by min(position)";
  EXPECT_EQ(query_rows(trace, phases), QueryRows({"loop|80000000|10|compute"}));
  EXPECT_EQ(query_rows(trace, path),
            QueryRows({"upload|10|20000000", "compute|11|50000000", "download|13|10000000"}));
  const Finding finding = finding_of(summarise(trace), "serial_loop");
  EXPECT_EQ(query_rows(trace, "select kind, saving_ns, phase_id, call_id, whatif from findings"),
            QueryRows({fmt::format("serial_loop|{}|1|{}|--pipeline 2", finding.saving_ns,
                                   number(finding.place.call))}));

  QueryOptions half;
  half.selection.windows = {{16_ms, 56_ms}};
  EXPECT_EQ(query_rows(trace, phases, half), QueryRows({"loop|40000000|5|compute"}));
  EXPECT_EQ(query_rows(trace, path, half),
            QueryRows({"upload|10|10000000", "compute|11|25000000", "download|13|5000000"}));
  EXPECT_EQ(
      query_rows(trace, "select saving_ns from findings", half),
      QueryRows({std::to_string(finding_of(summarise(trace, half.selection), "serial_loop").saving_ns)}));
}

TEST(Views, ASlowIterationNamesItsStageAndWeightsBelongToNone) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const std::array buffers = {host.buffer(64), host.buffer(64), host.buffer(64)};
  Ns now_ns = host.upload(buffers[2], 0, 100_us).end_ns;
  for (int at = 0; at < 20; ++at) {
    const auto length_ns = [&](int slow) { return at == slow ? slow * 100_us : 100_us; };
    now_ns += at == 12 ? 1200_us : 0;
    now_ns = host.upload(buffers[0], now_ns, now_ns + length_ns(3)).end_ns;
    const Ns end_ns = now_ns + length_ns(6);
    now_ns = host.wait(host.run(cu, now_ns, end_ns, {buffers[0], buffers[2]}, {buffers[1]}), now_ns,
                       end_ns + length_ns(15) - 100_us)
                 .end_ns;
    now_ns = host.download(buffers[1], now_ns, now_ns + length_ns(9)).end_ns;
  }
  const TraceReader trace = host.finish();
  EXPECT_EQ(query_rows(trace, "select number, slow_because from iterations where slow_because not null"),
            QueryRows({"3|upload", "6|compute", "9|download", "12|host", "15|waiting"}));
  EXPECT_EQ(query_rows(trace, "select buffer_id from transfers where iteration_id is null"),
            QueryRows({"3"}));
  const Tail tail = loop_of(summarise(trace)).tail.value_or(Tail{});
  EXPECT_EQ(std::tuple(tail.p50_ns, tail.p99_ns, tail.slowest.number, tail.slowest.duration_ns),
            std::tuple(300_us, 1662_us, 15, 1700_us));
}

TEST(Views, ARunThatWasSeenToEndLateIsNotCalledSlow) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  Ns now_ns = 0;
  for (int at = 0; at < 10; ++at) {
    auto& run = host.run(cu, now_ns, now_ns + (at == 3 || at == 6 ? 5_ms : 1_ms));
    if (at == 3) std::tie(run.end_timing, run.end_error_ns) = std::pair(Timing::bound, 4100_us);
    now_ns = host.wait(run, now_ns, run.end_ns).end_ns;
  }
  EXPECT_EQ(
      query_rows(host.finish(), "select number, slow_because from iterations where slow_because not null"),
      QueryRows({"3|waiting", "6|compute"}));
}

TEST(Views, AFrameWithAnyNumberOfRunsOrAThreadOfItsOwnIsOneIteration) {
  for (const bool threaded : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("vadd");
    const BufferId in = host.buffer(64), out = host.buffer(64);
    QueryRows expected;
    Ns now_ns = 0;
    for (int frame = 0; frame < 12; ++frame) {
      const int runs = threaded ? 1 : 2 + frame % 3;
      now_ns = host.on_thread(threaded ? 2 + frame : 1).upload(in, now_ns, now_ns + 1_ms).end_ns;
      for (int at = 0; at < runs; ++at)
        now_ns = host.wait(host.run(cu, now_ns, now_ns + 1_ms, {in}, {out}), now_ns, now_ns + 1_ms).end_ns;
      now_ns = host.download(out, now_ns, now_ns + 1_ms).end_ns;
      expected.push_back(std::to_string((2 + runs) * 1_ms));
    }
    const TraceReader trace = host.finish();
    EXPECT_EQ(query_rows(trace, "select duration_ns from iterations order by id"), expected);
    EXPECT_EQ(loop_of(summarise(trace)).iterations, 12);
  }
}

// Runs of these lengths, each after a pause.
std::vector<UnevenRuns> uneven_runs_of(const std::vector<std::pair<Ns, Ns>>& pauses_and_lengths_ns) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  Ns now_ns = 0;
  for (const auto& [pause_ns, length_ns] : pauses_and_lengths_ns)
    now_ns = host.run(cu, now_ns + pause_ns, now_ns + pause_ns + length_ns).end_ns;
  return measures_of(host.finish()).uneven_runs;
}

TEST(UnevenRunLengths, BlocksAndPausesAreFoundAndNoiseIsNot) {
  std::vector<std::pair<Ns, Ns>> stairs;
  std::vector<std::pair<Ns, Ns>> cold;
  std::vector<std::pair<Ns, Ns>> noisy;
  for (Ns at = 0; at < 200; ++at) {
    stairs.emplace_back(10_us, (at < 50 ? 1_ms : at < 131 ? 3_ms : 1500_us) + (at % 17 == 5 ? 4_ms : 0));
    cold.push_back(at % 40 == 39 ? std::pair(20_ms, 60_ms) : std::pair(10_us, 200_us));
    noisy.emplace_back(at % 9 == 0 ? 5_ms : 10_us, 1_ms + at * 7919 % 13 * 10_us + (at % 23 == 0 ? 5_ms : 0));
  }
  std::vector<std::pair<int64_t, Ns>> blocks;
  const UnevenRuns in_blocks = uneven_runs_of(stairs).at(0);
  blocks.reserve(in_blocks.blocks.size());
  for (const RunBlock& block : in_blocks.blocks) blocks.emplace_back(block.runs, block.median_ns);
  EXPECT_THAT(blocks, testing::ElementsAre(std::pair(50, 1_ms), std::pair(81, 3_ms), std::pair(69, 1500_us)));
  const UnevenRuns paused = uneven_runs_of(cold).at(0);
  EXPECT_EQ(std::tuple(paused.blocks.size(), paused.pause_ns, paused.paused_runs, paused.paused_median_ns,
                       paused.other_median_ns),
            std::tuple(0U, 16_ms, 5, 60_ms, 200_us));
  EXPECT_TRUE(uneven_runs_of(noisy).empty());
  std::vector<std::pair<Ns, Ns>> two_loops(50, {3_ms, 3_ms});
  two_loops.resize(100, {10_us, 1_ms});
  EXPECT_EQ(uneven_runs_of(two_loops).at(0).paused_runs, 0);
}

}  // namespace
}  // namespace xferprof
