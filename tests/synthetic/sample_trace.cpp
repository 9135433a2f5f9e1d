// Writes small traces that hold what is hard to get from a host on purpose.
//
//   sample_trace OUTPUT awkward|kinds|crowded|fanning|emulated|simulated_only|empty
#include <fmt/core.h>

#include <iostream>

#include "tests/unit/trace_builder.h"

namespace xferprof {
namespace {

// Concurrent uploads, nested and crossing regions, and names that would break a careless writer.
void awkward(TraceBuilder& host) {
  const CuId cu = host.cu("</script><img src=x onerror=\"alert(1)\">$end");
  host.cu("=1+1");
  const BufferId in = host.buffer(4'000'000, "=SUM(A1,\"x\")\nsecond line", "DDR[0]");
  const BufferId other = host.buffer(1'000'000, "caf\xe9 <!-- \x1b[31m", "DDR[1] $end");
  const BufferId out = host.buffer(2'000'000, "out", "DDR[1] $end");
  host[other].alloc_ns = 500_us;
  host[other].free_ns = 29_ms;
  host.range("outer \"quoted\"", 0, 30_ms);
  host.range("crossing", 25_ms, 31_ms);
  for (Ns at_ns = 1_ms; at_ns < 30_ms; at_ns += 10_ms) {
    host.range("frame", at_ns, at_ns + 8_ms);
    host.on_thread(2).at_line(20).upload(other, at_ns + 1_ms, at_ns + 3_ms + 1);
    host.on_thread(1).at_line(10).upload(in, at_ns, at_ns + 2_ms);
    const Run& run = host.at_line(11).run(cu, at_ns + 2_ms, at_ns + 6_ms, {in}, {out});
    host.at_line(12).wait(run, at_ns + 2_ms, at_ns + 6_ms);
    host.at_line(13).download(out, at_ns + 6_ms, at_ns + 8_ms);
  }
}

// One of each kind of row that is not a measured transfer or run.
void kinds(TraceBuilder& host) {
  const BufferId data = host.buffer(65'536, "data");
  host.catalog().xclbin_loads.push_back({DeviceId{1}, {}, host.text("design.xclbin"), 0, 1_ms});
  host.run(host.cu("restarting"), 1_ms, 19_ms).kind = RunKind::continuous;
  host.upload(data, 1_ms, 2_ms).kind = TransferKind::cache;
  host.upload(data, 2_ms, 5_ms).kind = TransferKind::stream;
  host.download(data, 5_ms, 7_ms).kind = TransferKind::stream;
  host.upload(data, 7_ms, 9_ms);
  const CuId mover = host.cu("mover");
  Run& bounded = host.run(mover, 8_ms, 13_ms, {data});
  bounded.end_timing = Timing::bound;
  bounded.end_error_ns = 3_ms;
  host.download(data, 11_ms, 14_ms);
  host.download(data, 14_ms, 15_ms).status = Status::error;
  host.upload(data, 15_ms, 16_ms).direction = Direction::d2d;
  host.wait(host.run(mover, 16_ms, kUnknown, {data}), 16_ms, kUnknown);
}

// More transfers in flight than a lane has room for, on many banks.
void crowded(TraceBuilder& host) {
  const CuId cu = host.cu("gather");
  for (Ns index = 0; index < 300; ++index) {
    const BufferId data = host.buffer(4096 * (1 + index), "", fmt::format("HBM[{}]", index % 32));
    const Ns at_ns = index * 10_us;
    host.transfer(host.call(CallRole::enqueue, at_ns, at_ns + 2_us), Direction::h2d, data, at_ns,
                  at_ns + 2_ms);
  }
  host.run(cu, 4_ms, 8_ms);
}

// Seconds of wall time for microseconds of simulated time.
void emulated(TraceBuilder& host, bool has_wall_times) {
  host.current_device().mode = DeviceMode::hw_emu;
  const CuId cu = host.cu("vadd");
  const BufferId in = host.buffer(65'536, "in");
  const BufferId out = host.buffer(65'536, "out");
  const auto simulated = [&](Operation& row, Ns start_ns, Ns end_ns) {
    row.sim_start_ns = start_ns;
    row.sim_end_ns = end_ns;
    row.sim_error_ns = 0;
    if (!has_wall_times) row.queued_ns = row.submit_ns = row.start_ns = row.end_ns = kUnknown;
  };
  for (Ns pass = 0; pass < 4; ++pass) {
    const Ns at_ns = pass * 3'000_ms;
    const Ns sim_ns = 5_us + pass * 50_us;
    simulated(host.upload(in, at_ns, at_ns + 200_ms), sim_ns, sim_ns);
    Run& run = host.run(cu, at_ns + 200_ms, at_ns + 2'800_ms, {in}, {out});
    simulated(run, sim_ns + 2_us, sim_ns + 42_us);
    host.wait(run, at_ns + 200_ms, at_ns + 2'800_ms);
    simulated(host.download(out, at_ns + 2'800_ms, at_ns + 3'000_ms), sim_ns + 44_us, sim_ns + 45_us);
  }
}

// A call with several operations, and calls of no length that start with the next.
void fanning(TraceBuilder& host) {
  const BufferId data = host.buffer(4096, "data");
  const Call& migration = host.call(CallRole::enqueue, 1_ms, 2_ms);
  for (const Ns at_ns : {1_ms, 3_ms, 5_ms})
    host.transfer(migration, Direction::h2d, data, at_ns, at_ns + 1_ms);
  host.run(host.cu("first"), 7_ms, 9_ms);
  host.run(host.cu("second"), 7_ms, 10_ms);
  host.download(data, 7_ms, 8_ms);
}

void empty(TraceBuilder& host) {
  host.catalog().diagnose(Severity::warning, "empty", "the program never opened a device");
}

}  // namespace
}  // namespace xferprof

int main(int argc, char** argv) {
  using namespace xferprof;
  const std::map<std::string, void (*)(TraceBuilder&)> samples = {
      {"awkward", awkward},
      {"kinds", kinds},
      {"crowded", crowded},
      {"fanning", fanning},
      {"emulated", [](TraceBuilder& host) { emulated(host, true); }},
      {"simulated_only", [](TraceBuilder& host) { emulated(host, false); }},
      {"empty", empty}};
  if (argc != 3 || samples.count(argv[2]) == 0) {
    std::cerr << "usage: sample_trace OUTPUT awkward|kinds|crowded|emulated|simulated_only|empty\n";
    return 2;
  }
  TraceBuilder host;
  host.catalog().info["epoch"] = "1700000000000000000";
  samples.at(argv[2])(host);
  host.finish(20_ms);
  std::filesystem::copy_file(host.path(), argv[1], std::filesystem::copy_options::overwrite_existing);
}
