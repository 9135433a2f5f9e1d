#include "core/analysis/model/simulation.h"
#include "core/common/error.h"
#include "core/store/own_calls.h"
#include "tests/unit/analysis/hosts.h"
#include "tests/unit/analysis/property.h"

namespace xferprof {
namespace {

// Threads that ask for tasks on three lanes and wait for earlier ones, of any thread.
Program any_program() {
  Program program;
  program.lanes.resize(3);
  program.threads.resize(pick(1, 3));
  const auto earlier_tasks = [&] {
    std::vector<Index> tasks(program.tasks.empty() ? 0 : pick(0, 2));
    for (Index& task : tasks) task = pick(0, static_cast<int64_t>(program.tasks.size()) - 1);
    return tasks;
  };
  for (Index at = 0, count = pick(1, 20); at < count; ++at) {
    Step step;
    step.think_ns = pick(0, 6);
    step.own_ns = pick(0, 3);
    step.wake_ns = pick(0, 3);
    if (pick(0, 2) > 0) {
      Task task;
      task.step = at;
      task.lane = pick(0, 2);
      task.issue_ns = pick(0, step.own_ns);
      task.lag_ns = pick(0, 2);
      task.turnaround_ns = pick(0, 2);
      task.service_ns = pick(1, 12);
      task.after = earlier_tasks();
      step.issues = {static_cast<Index>(program.tasks.size())};
      program.tasks.push_back(task);
    }
    step.awaits = earlier_tasks();
    program.threads[pick(0, static_cast<int64_t>(program.threads.size()) - 1)].push_back(at);
    program.steps.push_back(step);
  }
  return program;
}

// The model: a clock that ticks, and at each tick looks at everything. Returns each task's end.
std::vector<Ns> tick_through(const Program& program) {
  constexpr Ns kNever = 1'000'000;
  std::vector<Ns> starts(program.steps.size(), kNever), ends(program.tasks.size(), kNever),
      ready(program.tasks.size(), kNever);
  std::vector<size_t> positions(program.threads.size());
  std::vector<Ns> thread_free(program.threads.size()), lane_free(program.lanes.size(), -kNever);
  std::vector<std::deque<Index>> queues(program.lanes.size());
  const auto ended_by = [&](const std::vector<Index>& tasks, Ns time) {
    return std::all_of(tasks.begin(), tasks.end(), [&](Index task) { return ends[task] <= time; });
  };
  for (Ns now = 0; now < 700; ++now) {
    for (size_t thread = 0; thread < positions.size(); ++thread) {
      for (size_t& position = positions[thread]; position < program.threads[thread].size(); ++position) {
        const Index at = program.threads[thread][position];
        const Step& step = program.steps[at];
        if (now == thread_free[thread] + step.think_ns) starts[at] = now;
        if (now < starts[at] + step.own_ns || !ended_by(step.awaits, now - step.wake_ns)) break;
        thread_free[thread] = now;
      }
    }
    for (Index at = 0; at < ready.size(); ++at) {
      const Task& task = program.tasks[at];
      if (ready[at] == kNever && now >= starts[task.step] + task.issue_ns && ended_by(task.after, now))
        ready[at] = now + task.lag_ns;
      if (ready[at] == now) queues[task.lane].push_back(at);
    }
    for (size_t lane = 0; lane < queues.size(); ++lane) {
      if (queues[lane].empty() || now < lane_free[lane] + program.tasks[queues[lane].front()].turnaround_ns)
        continue;
      lane_free[lane] = ends[queues[lane].front()] = now + program.tasks[queues[lane].front()].service_ns;
      queues[lane].pop_front();
    }
  }
  return ends;
}

TEST(Simulation, EqualsATickingClock) {
  check_property(300, [] {
    const Program program = any_program();
    std::vector<Ns> ends;
    for (const Schedule::TaskTime& time : simulate(program).value_or(Schedule{}).tasks)
      ends.push_back(time.served.end_ns);
    RC_ASSERT(ends == tick_through(program));
  });
}

TEST(Simulation, SeesADeadlock) {
  Program program;
  program.tasks.resize(1);
  program.steps.resize(2);
  program.steps[0].awaits = program.steps[1].issues = {0};
  program.tasks[0].step = 1;
  program.threads = {{0, 1}};
  EXPECT_FALSE(simulate(program));
}

Ns span_of(const Stages& stages) {
  TraceBuilder host;
  return write_loop(host, stages);
}

TEST(Whatif, APipelineEqualsTheRewrittenHost) {
  check_property(60, [] {
    Stages stages = {static_cast<int>(pick(4, 12)),
                     static_cast<int>(pick(1, 3)),
                     pick(1, 9) * 1_ms,
                     pick(1, 20) * 1_ms,
                     pick(1, 9) * 1_ms,
                     0,
                     static_cast<int>(pick(1, 3))};
    TraceBuilder host;
    const Ns span_ns = write_loop(host, stages);
    const TraceReader trace = host.finish();
    const Model model(trace, {});
    Changes changes = pipeline_of(stages.depth = static_cast<int>(pick(1, 4)));
    changes.add("cus", "vadd=" + std::to_string(stages.cus = static_cast<int>(pick(1, 3))));
    const Prediction prediction = predict(model, changes);
    RC_ASSERT(why_declined(prediction) == "");
    RC_ASSERT(prediction.replayed_ns == span_ns);
    // A wait that the recording never shows blocked is given a usual time to wake.
    RC_ASSERT(std::abs(prediction.predicted_ns - span_of(stages)) <= stages.iterations * 20_us);
    const Summary summary = summarise(trace);
    RC_ASSERT(loop_of(summary).iterations == stages.iterations);

    const CriticalPath& path = summary.critical_path;
    Ns at_ns = 0;
    for (const PathSegment& segment : path.segments)
      RC_ASSERT(std::exchange(at_ns, segment.end_ns) == segment.start_ns);
    RC_ASSERT(at_ns == span_ns);
  });
}

Prediction predict_for(const Stages& stages, const Changes& changes) {
  TraceBuilder host;
  write_loop(host, stages);
  return whatif(host.finish(), {}, changes);
}

// Latency and dispatch are 20 us unless the trace shows them.
TEST(Whatif, EachOptionByHand) {
  Changes changes;
  changes.add("speedup", "vadd=2");
  EXPECT_EQ(predict_for({}, changes).predicted_ns, 10 * (3_ms + 20_us + 2490_us));
  changes = {};
  changes.add("link_rate", "10GB/s");
  EXPECT_EQ(predict_for({}, changes).predicted_ns, 10 * (5_ms + 2 * 120_us));
  changes = {};
  changes.add("batch", 5);
  EXPECT_EQ(predict_for({}, changes).predicted_ns, 80_ms - 8 * 3 * 20_us);
  changes = {};
  changes.add("chunks", 4);
  EXPECT_EQ(predict_for({1}, changes).predicted_ns, 515_us + 4 * 1265_us + 265_us);
  // The link is the slowest stage: after its ten uploads come one run and one download.
  EXPECT_NEAR(predict_for({10, 1, 4_ms, 3_ms, 3_ms}, pipeline_of(3, true)).predicted_ns, 46_ms, 100_us);
  EXPECT_NEAR(predict_for({10, 1, 4_ms, 3_ms, 3_ms}, pipeline_of(3)).predicted_ns, 70_ms, 100_us);
}

TEST(Whatif, RefusesWhatCannotBe) {
  Changes changes;
  EXPECT_THROW(changes.add("cus", "vadd"), Error);
  EXPECT_THROW(changes.add("cus", "vadd=1.5"), Error);
  EXPECT_THROW(changes.add("speedup", "vadd=nan"), Error);
  changes.add("speedup", "other=2");
  EXPECT_THAT([&] { predict_for({}, changes); },
              testing::ThrowsMessage<Error>("no kernel called 'other' ran: the trace has vadd"));
  EXPECT_EQ(why_declined(predict_for({1}, pipeline_of(2))), "declined.single_pass");
}

TEST(Whatif, DeclinesALoopThatFeedsOnItsResult) {
  for (const bool through_host : {false, true}) {
    TraceBuilder host;
    const CuId cu = host.cu("step");
    BufferId a = host.buffer(1'000'000, "state");
    BufferId b = through_host ? a : host.buffer(1'000'000);
    Ns now_ns = through_host ? 0 : host.upload(a, 0, 1_ms).end_ns;
    for (int i = 0; i < 8; ++i, std::swap(a, b)) {
      now_ns = through_host
                   ? write_pass(host, cu, a, a, now_ns)
                   : host.wait(host.run(cu, now_ns, now_ns + 1_ms, {a}, {b}), now_ns, now_ns + 1_ms).end_ns;
    }
    const TraceReader trace = host.finish();
    EXPECT_EQ(why_declined(whatif(trace, {}, pipeline_of(2))), "declined.feedback");
    EXPECT_THAT(summarise(trace).advice.findings, testing::IsEmpty());
  }
}

TEST(Whatif, ABufferRefilledInPlaceIsNoFeedback) {
  TraceBuilder host;
  const CuId cu = host.cu("scale");
  const BufferId data = host.buffer(1'000'000);
  for (int i = 0; i < 8; ++i) write_pass(host, cu, data, data, i * 3500_us);
  EXPECT_GT(whatif(host.finish(), {}, pipeline_of(2)).saving_ns(), 5_ms);
}

TEST(Whatif, DeclinesWithoutBuffers) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId buffer = host.buffer(64);
  for (Ns now_ns = 0; now_ns < 10_ms; now_ns += 2_ms) {
    host.upload(buffer, now_ns, now_ns + 1_ms).buffer = BufferId::none;
    host.wait(host.run(cu, now_ns + 1_ms, now_ns + 2_ms), now_ns + 1_ms, now_ns + 2_ms);
  }
  EXPECT_EQ(why_declined(whatif(host.finish(), {}, pipeline_of(2))), "declined.no_buffers");
}

TEST(Whatif, WeightsSentOnceStayOutsideTheLoop) {
  TraceBuilder host;
  const CuId cu = host.cu("layer");
  const BufferId weights = host.buffer(64), in = host.buffer(64), out = host.buffer(64);
  Ns now_ns = host.upload(weights, 0, 50_ms).end_ns;
  for (int i = 0; i < 6; ++i, now_ns += 6_ms) {
    host.upload(in, now_ns, now_ns + 1_ms);
    host.wait(host.run(cu, now_ns + 1_ms, now_ns + 5_ms, {weights, in}, {out}), now_ns + 1_ms, now_ns + 5_ms);
    host.download(out, now_ns + 5_ms, now_ns + 6_ms);
  }
  const TraceReader trace = host.finish();
  EXPECT_EQ(loop_of(summarise(trace)).warm_up_iterations, 0);
  EXPECT_EQ(whatif(trace, {}, pipeline_of(2)).predicted_ns, 50_ms + 1_ms + 6 * 4_ms + 1_ms);
}

// The uploader's and the downloader's time between calls is waiting for each other, not work.
TEST(Whatif, FollowsAHandoverBetweenThreads) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  host.on_thread(1).upload(in, 0, 1_ms);
  host.on_thread(2).wait(host.run(cu, 1_ms, 9_ms, {in}, {out}), 1_ms, 9_ms);
  host.on_thread(3).download(out, 9_ms, 10_ms);
  Changes changes;
  changes.add("speedup", "vadd=4");
  EXPECT_EQ(whatif(host.finish(), {}, changes).predicted_ns, 2_ms + 20_us + 1995_us);
}

TEST(Whatif, ASampleStandsForALongTrace) {
  TraceBuilder host;
  write_loop(host, {600});
  const TraceReader trace = host.finish();
  const Model model(trace, {}, 700);
  EXPECT_TRUE(model.sampled());
  EXPECT_TRUE(model.trust.whole());
  EXPECT_NEAR(predict(model, pipeline_of(2)).predicted_ns, span_of({600, 2}), 0.02 * 3000_ms);
}

TEST(Whatif, SavesItsScheduleAsATrace) {
  TraceBuilder host;
  write_loop(host, {});
  const ScratchFolder folder;
  Changes changes = pipeline_of(3);
  changes.add("chunks", 3);
  changes.add("cus", "vadd=2");
  const Prediction prediction =
      whatif(host.finish(), {}, changes, OutputFile(folder / "predicted.db", Overwrite::no));
  const TraceReader saved(folder / "predicted.db");
  EXPECT_EQ(saved.catalog().info.at("origin"), "predicted");
  EXPECT_EQ(saved.catalog().overlap.at(0).span_ns, prediction.predicted_ns);
  EXPECT_EQ(saved.database().scalar("select sum(bytes) from transfers"), 20'000'000);
  EXPECT_EQ(saved.database().scalar("select count(distinct cu) from runs"), 2);
  EXPECT_EQ(saved.count<xferprof::Run>(), 30);
}

TEST(Loop, KeepsWarmUpApartAndNamesItsLimit) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(64), out = host.buffer(64);
  Ns now_ns = 0;
  for (int i = 0; i < 9; ++i) {
    now_ns = host.at_line(5).upload(in, now_ns, now_ns + (i == 0 ? 40_ms : 3_ms)).end_ns;
    host.at_line(6).wait(host.run(cu, now_ns, now_ns + 2_ms, {in}, {out}), now_ns, now_ns + 2_ms);
    now_ns = host.download(out, now_ns + 2_ms, now_ns + 3_ms).end_ns + 1_ms;
  }
  const Summary summary = summarise(host.finish());
  const Loop loop = loop_of(summary);
  ASSERT_EQ(loop.stages.size(), 4);
  EXPECT_EQ(loop.warm_up_iterations, 1);
  EXPECT_EQ(loop.warm_up_ns, 44_ms);
  EXPECT_EQ(loop.period_ns, 7_ms);
  EXPECT_EQ(loop.stages[loop.limiting_stage].kind, StageKind::upload);
  EXPECT_EQ(loop.perfect_period_ns(), 3_ms);
  EXPECT_NEAR(loop.stages.back().busy_ns, 1_ms, 5_us);
  EXPECT_EQ(summary.main_loop()->place.line, 5);
}

TEST(Projection, UsesSimulatedTimesAndTheStatedLink) {
  TraceBuilder host;
  host.current_device().mode = DeviceMode::hw_emu;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  for (Ns now_ns = 0; now_ns < 8000_ms; now_ns += 1000_ms) {
    host.upload(in, now_ns, now_ns + 22_ms);
    xferprof::Run& run = host.run(cu, now_ns + 22_ms, now_ns + 60_ms, {in}, {out});
    run.sim_start_ns = now_ns / 100;
    run.sim_end_ns = run.sim_start_ns + 3_ms;
    host.wait(run, now_ns + 22_ms, now_ns + 956_ms);
    host.call(CallRole::other, now_ns + 956_ms, now_ns + 978_ms, kSimulatorClockCall);
    host.download(out, now_ns + 978_ms, now_ns + 1000_ms);
  }
  const TraceReader trace = host.finish();
  EXPECT_FALSE(trace.catalog().overlap.at(0).hidden_fraction);
  EXPECT_EQ(trace.count<IdleGap>(), 0);
  const Summary summary = summarise(trace, {}, {stated_link(1e9)});
  EXPECT_EQ(summary.verdict.limit, Limit::unknown);
  ASSERT_TRUE(summary.projection);
  EXPECT_EQ(summary.projection->measures.span.total_ns(), 8 * (2 * 1020_us + 3020_us + 20_us));
  EXPECT_THAT(finding_kinds(*summary.projection), testing::ElementsAre("serial_loop"));
  EXPECT_NE(whatif(trace, {}, pipeline_of(2)).trust.find(DoubtKind::projected), nullptr);
}

// The 30 ms between two loops are a phase of the projection, but not of the slow emulation.
TEST(Projection, ItsFindingsNameTheRecordingsPhases) {
  TraceBuilder host;
  host.current_device().mode = DeviceMode::hw_emu;
  const CuId cus[] = {host.cu("first"), host.cu("second")};
  const BufferId in = host.buffer(1'000'000), out = host.buffer(1'000'000);
  for (int i = 0; i < 16; ++i) {
    const Ns now_ns = i * 1000_ms + i / 8 * 30_ms;
    host.at_line(1 + i / 8).upload(in, now_ns, now_ns + 20_ms);
    xferprof::Run& run = host.run(cus[i / 8], now_ns + 20_ms, now_ns + 980_ms, {in}, {out});
    run.sim_start_ns = now_ns / 100;
    run.sim_end_ns = run.sim_start_ns + 3_ms;
    host.wait(run, now_ns + 20_ms, now_ns + 980_ms);
    host.download(out, now_ns + 980_ms, now_ns + 1000_ms);
  }
  const Summary summary = summarise(host.finish(), {}, {stated_link(1e9)});
  ASSERT_EQ(summary.phases.size(), 2U);
  ASSERT_EQ(summary.projection->phases.size(), 3U);
  std::vector<std::string> flags;
  flags.reserve(summary.projection->advice.findings.size());
  for (const Finding& finding : summary.projection->advice.findings)
    flags.push_back(as_flags(summary.projection->whatif_options(finding)));
  EXPECT_THAT(flags, testing::UnorderedElementsAre("--pipeline 2 --phase 1", "--pipeline 2 --phase 2"));
}

TEST(Whatif, RunsThatMayBeAllDispatchGiveARange) {
  TraceBuilder host;
  const CuId cu = host.cu("vadd");
  for (Ns at_ns = 0; at_ns < 160 * 50_us; at_ns += 50_us)
    host.wait(host.run(cu, at_ns, at_ns + 50_us), at_ns, at_ns + 50_us);
  const TraceReader trace = host.finish();
  Changes changes;
  changes.add("batch", 16);
  const Prediction batched = whatif(trace, {}, changes);
  EXPECT_NEAR(batched.predicted_min_ns, 10 * 50_us, 250_us);
  EXPECT_EQ(batched.predicted_ns, 10 * (20_us + 16 * 30_us));
  EXPECT_NEAR(batched.predicted_max_ns, 10 * (15_us + 16 * 35_us), 250_us);
  const Prediction unchanged = whatif(trace, {}, {});
  EXPECT_EQ(unchanged.predicted_min_ns, unchanged.predicted_max_ns);
}

}  // namespace
}  // namespace xferprof
