// Handshakes that the tests' Verilog kernel never makes, drawn a character to a cycle of 10 ns.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>

#include "core/common/error.h"
#include "core/waveform/waveform.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A name may have a width, as in "m_axi_a_ARLEN:8", and an inner scope, as in "inner/ap_start". Each
// character is a hexadecimal digit or x, or _ for 0. The last one holds to the end.
using Drawing = std::vector<std::pair<std::string, std::string>>;

std::string vcd_of(const Drawing& drawing) {
  std::string text = "$timescale 1ns $end $scope module scale_1 $end $scope module inst $end\n";
  text += "$var wire 1 ! ap_clk $end\n";
  size_t cycles = 0;
  for (size_t at = 0; at < drawing.size(); ++at) {
    const auto& [label, values] = drawing[at];
    const size_t colon = label.find(':');
    const size_t slash = label.find('/');
    const std::string variable =
        fmt::format("$var wire {} v{} {} $end\n", colon == std::string::npos ? "1" : label.substr(colon + 1),
                    at, label.substr(0, colon).substr(slash + 1));
    text += slash == std::string::npos
                ? variable
                : fmt::format("$scope module {} $end {}$upscope $end\n", label.substr(0, slash), variable);
    cycles = std::max(cycles, values.size());
  }
  text += "$upscope $end $upscope $end $enddefinitions $end\n";
  // As from a flip-flop, a value changes at the edge before the one that sees it: character N is seen at 10 N
  // + 10.
  for (size_t cycle = 0; cycle <= cycles; ++cycle) {
    text += fmt::format("#{}\n", 10 * cycle);
    for (size_t at = 0; at < drawing.size(); ++at) {
      const std::string& values = drawing[at].second;
      const char value = values[std::min(cycle, values.size() - 1)];
      const int number = value == '_' || value == 'x' ? 0 : std::stoi(std::string(1, value), nullptr, 16);
      text += value == 'x' ? fmt::format("xv{}\n", at) : fmt::format("b{:b} v{}\n", number, at);
    }
    text += fmt::format("1!\n#{}\n0!\n", 10 * cycle + 5);
  }
  return text;
}

class Drawn {
 public:
  explicit Drawn(const std::string& text) {
    Device emulated;
    emulated.mode = DeviceMode::hw_emu;
    catalog.compute_units.add(
        {{}, catalog.devices.add(emulated), {}, catalog.intern("scale"), catalog.intern("scale_1")});
    const ScratchFolder folder;
    std::ofstream(folder / "sim.vcd") << text;
    waveform = read_waveform(folder / "sim.vcd", catalog);
  }
  explicit Drawn(const Drawing& drawing) : Drawn(vcd_of(drawing)) {}

  std::vector<std::string> runs() const {
    std::vector<std::string> lines;
    for (const WaveformRun& run : waveform.runs) {
      lines.push_back(known(run.cycles)
                          ? fmt::format("{}-{}: {} cycles", run.time.start_ns, run.time.end_ns, run.cycles)
                          : fmt::format("{}-", run.time.start_ns));
    }
    return lines;
  }
  const KernelRows& rows() const { return waveform.runs.at(0).rows; }

  Catalog catalog;
  Waveform waveform;
};

Drawing writing(const std::string& done) {
  return {{"ap_start", "1_"},
          {"ap_done", done},
          {"m00_axi_awvalid", "_1_"},
          {"m00_axi_awready", "1"},
          {"m00_axi_awlen:8", "1"},
          {"m00_axi_wvalid", "__11_"},
          {"m00_axi_wready", "1"},
          {"m00_axi_wstrb:4", "__f3_"},
          {"m00_axi_bvalid", "_________1_"},
          {"m00_axi_bready", "1"}};
}

TEST(Handshakes, AChainedKernelTakesItsNextStartEarlyAndHoldsItsDone) {
  const Drawn drawn({{"ap_start", "_11__11_______"},  //
                     {"ap_done", "_______1111_"},
                     {"ap_continue", "_________11_"}});
  EXPECT_THAT(drawn.runs(), ElementsAre("20-80: 6 cycles", "60-110: 5 cycles"));
}

TEST(Handshakes, ADoneThatStaysHighUntilTheNextStartEndsOneRun) {
  const Drawn drawn({{"ap_start", "x1_____1______1_"},  //
                     {"ap_done", "x___11111__1111_"}});
  EXPECT_THAT(drawn.runs(), ElementsAre("20-50: 3 cycles", "80-120: 4 cycles", "150-"));
}

TEST(Handshakes, TheKernelsOwnFunctionsAndInnerPortsDoNotCount) {
  Drawing drawing = {{"grp_loop_fu_1/ap_start", "__1_1_"},
                     {"grp_loop_fu_1/ap_done", "___1_1_"},
                     {"ap_start", "1_"},
                     {"ap_done", "________1_"}};
  for (const char* port : {"grp_loop_fu_1_m_axi_gmem", "s_axi_control", "grp_loop_fu_1/m_axi_gmem"}) {
    for (const char* signal : {"ARVALID", "ARREADY", "ARLEN", "ARSIZE", "RVALID", "RREADY"})
      drawing.emplace_back(fmt::format("{}_{}", port, signal), "1");
  }
  const Drawn drawn(drawing);
  EXPECT_THAT(drawn.runs(), ElementsAre("10-90: 8 cycles"));
  EXPECT_TRUE(drawn.rows().traffic.empty());
}

TEST(Handshakes, NarrowReadsCountTheirOwnSizeAndAFullFifoIsNoStall) {
  const Drawn drawn({{"ap_start", "1_"},
                     {"ap_done", "____________1_"},
                     {"m_axi_a_ARVALID", "_111_"},
                     {"m_axi_a_ARREADY", "__11_"},
                     {"m_axi_a_ARLEN:8", "1110"},
                     {"m_axi_a_ARSIZE:3", "6662"},
                     {"m_axi_a_RDATA:512", "x"},
                     {"m_axi_a_RVALID", "______11111_"},
                     {"m_axi_a_RREADY", "1111111__11"}});
  const KernelTraffic& port = drawn.rows().traffic.at(0);
  EXPECT_EQ(port.bursts, 2);
  EXPECT_EQ(port.bytes, 2 * 64 + 4);
  EXPECT_EQ(port.active_ns, 100);
  EXPECT_EQ(port.peak_bytes_per_second, 6'400'000'000);
  EXPECT_EQ(drawn.rows().stalls.at(0).total_ns, 40);  // a refused address, and three cycles of latency
}

TEST(Handshakes, AWriteCountsItsStrobesAndItsResponseOnlyIfTheKernelWaitedForIt) {
  const Drawn waited(writing("___________1_"));
  EXPECT_EQ(waited.rows().traffic.at(0).bytes, 4 + 2);
  EXPECT_EQ(waited.rows().stalls.at(0).total_ns, 50);
  const Drawn worked_on(writing(std::string(40, '_') + "1_"));
  EXPECT_EQ(worked_on.rows().stalls.at(0).total_ns, 0);
}

TEST(Handshakes, APortThatLacksASignalIsLeftOutWithAWarning) {
  Drawing drawing = writing("___________1_");
  drawing.pop_back();
  const Drawn drawn(drawing);
  EXPECT_TRUE(drawn.rows().traffic.empty() && drawn.rows().stalls.empty());
  EXPECT_THAT(drawn.catalog.diagnostics.at(0).message, HasSubstr("m00_axi_bready"));
}

TEST(Handshakes, EachOfTheKernelsStallSignalsIsAKind) {
  const Drawn drawn({{"ap_start", "_1_"},
                     {"ap_done", "________1_"},
                     {"ap_ext_blocking_n", "__1_1"},
                     {"ap_str_blocking_n", "1x11__1"},
                     {"ap_int_blocking_n", "1"}});
  std::vector<std::string> stalls;
  for (const Stall& row : drawn.rows().stalls)
    stalls.push_back(fmt::format("{} {} of {}", name_of(row.kind), row.total_ns, row.running_ns));
  EXPECT_THAT(stalls, ElementsAre("memory 10 of 70", "stream 20 of 70", "dataflow 0 of 70"));
}

std::string refusal_of(const std::string& text) {
  try {
    Drawn{text};
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

TEST(Handshakes, WhatWouldBeMiscountedIsRefused) {
  std::string paused = vcd_of(writing("___________1_"));
  paused.insert(paused.find("#50\n"), "$dumpoff $end\n#47\n$dumpon $end\n");
  EXPECT_THAT(refusal_of(paused), HasSubstr("$dumpoff"));
  EXPECT_THAT(refusal_of(vcd_of({{"m_axi_a_ARLEN[1]", "1"}, {"m_axi_a_ARLEN[0]", "1"}})),
              HasSubstr("bit by bit"));
  EXPECT_THAT(refusal_of(vcd_of({}) + "#2\n"), HasSubstr("time goes back"));
}

}  // namespace
}  // namespace xferprof
