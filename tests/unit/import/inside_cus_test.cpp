// The bursts, stalls and cycles that Vitis' monitors and its simulator count.
#include <gmock/gmock.h>

#include "tests/unit/import/import_files.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Times are in us.
Lines traffic_of(const ImportedFiles& files) {
  return files.rows(
      "select printf('%s %s %s: %s bursts, %s bytes, %s-%s, active %s of %s', port, ifnull(bank, '?'), "
      "direction, "
      "ifnull(bursts, '?'), ifnull(bytes, '?'), start_ns / 1000, end_ns / 1000, ifnull(active_ns / 1000, "
      "'?'), "
      "running_ns / 1000) from kernel_traffic");
}

Lines stalls_of(const ImportedFiles& files) {
  return files.rows(
      "select printf('%s %d of %d, %s-%s', kind, total_ns / 1000, running_ns / 1000, start_ns / 1000, "
      "end_ns / 1000) from stalls");
}

// Two runs of 1,000 us, from 10,100 and from 20,100 us on. The monitors show each time at `scale` of itself.
void write_monitored_runs(ImportedFiles& files, double scale) {
  int id = 101;
  const auto event = [&](int start_us, int end_us, int row, const std::string& type) {
    return span(id += 2, static_cast<int>(start_us * scale), static_cast<int>(end_us * scale), row, type,
                "2,3");
  };
  std::string events = event(10'100, 11'100, 1, "KERNEL") + event(20'100, 21'100, 1, "KERNEL");
  events += event(10'200, 10'400, 5, "KERNEL_READ") + event(10'300, 10'500, 5, "KERNEL_READ");
  events += event(20'200, 20'300, 5, "KERNEL_READ");
  events += event(10'600, 11'000, 6, "KERNEL_WRITE");
  events +=
      event(10'200, 10'300, 2, "KERNEL_STALL_EXT_MEM") + event(10'800, 11'000, 2, "KERNEL_STALL_EXT_MEM");
  const std::string structure =
      "TraceID,1\nPlatform,card\nTarget,System Run\nSTRUCTURE\nGroup_Start,card\nGroup_Start,design.xclbin\n"
      "Group_Start,Compute Unit scale_1,Activity in accelerator scale:scale_1\n"
      "Dynamic_Row_Summary,1,Executions,x\n"
      "Group_Summary_Start,Stall,Stalls in accelerator scale_1\n"
      "Static_Row,2,External Memory Stall, Stalls from accessing external memory\n"
      "Static_Row,3,Intra-Kernel Dataflow Stall,x\nGroup_End,Stall\n"
      "Group_Start,m_axi_gmem-DDR[1] (in|out),Data Transfers between scale_1 and Global Memory\n"
      "Static_Row,5,Read Channel,x\nStatic_Row,6,Write Channel,x\nGroup_End,scale_1\n";
  files.file("device", sectioned(structure, events));
  files.file("host", opencl_trace(span(91, 0, 10, 1, "OPENCL_API_CALL", "4") + enqueue(1, 10'000, 11'200) +
                                  enqueue(3, 20'000, 21'200)));
}

std::string summary_with_stalls(const std::string& stalls) {
  return "Profile Summary\nFlow mode: System Run\n\nCompute Unit Utilization\n"
         "Device,Compute Unit,Kernel,Number Of Calls,Total Time (ms),Clock Frequency (MHz),\n"
         "card,scale_1,scale,2,2.000,250,\n\nCompute Units: Stall Information\n"
         "Compute Unit,Execution Count,Running Time (ms),Intra-Kernel Dataflow Stalls (ms),"
         "External Memory Stalls (ms),Inter-Kernel Pipe Stalls (ms),\nscale_1,2," +
         stalls +
         "\n\nData Transfer: Kernels to Global Memory\n"
         "Device,Compute Unit/Port Name,Memory Resources,Transfer Type,Number Of Transfers,Average Size "
         "(KB),\n"
         "card,scale_1/M_AXI_GMEM,DDR[1],READ,3,1.024,\ncard,scale_1/M_AXI_GMEM,DDR[1],WRITE,40,0.064,\n\n";
}

TEST(InsideCus, ADeviceTracesEventsAreSummedByRunAndFollowItsClock) {
  for (const double scale : {1.0, 0.5}) {
    ImportedFiles files;
    write_monitored_runs(files, scale);
    EXPECT_THAT(traffic_of(files),
                ElementsAre("m_axi_gmem DDR[1] read: 2 bursts, ? bytes, 10200-10500, active 300 of 1000",
                            "m_axi_gmem DDR[1] read: 1 bursts, ? bytes, 20200-20300, active 100 of 1000",
                            "m_axi_gmem DDR[1] write: ? bursts, ? bytes, 10600-11000, active ? of 1000"));
    EXPECT_THAT(stalls_of(files), ElementsAre("memory 300 of 1000, 10200-11000", "memory 0 of 1000, -"));
  }
}

TEST(InsideCus, WithASummaryNothingCountsTwice) {
  ImportedFiles files;
  write_monitored_runs(files, 1);
  files.file("summary", summary_with_stalls("2.000,0.1,0.3,0,"));
  EXPECT_THAT(files.rows("select printf('%s %d %d', direction, sum(bursts), sum(bytes)) from kernel_traffic "
                         "group by direction"),
              ElementsAre("read 3 3072", "write 40 2560"));
  EXPECT_THAT(traffic_of(files),
              Contains("m_axi_gmem DDR[1] read: 3 bursts, 3072 bytes, -, active ? of 2000"));
  EXPECT_THAT(stalls_of(files), ElementsAre("memory 300 of 1000, 10200-11000", "memory 0 of 1000, -",
                                            "stream 0 of 2000, -", "dataflow 100 of 2000, -"));
  EXPECT_THAT(files.rows("select cycles from runs"), ElementsAre("250000", "250000"));
}

TEST(InsideCus, TheCountersStandWhereTheTraceLostStallsEvenIfTheyAreInCycles) {
  for (const char* stalls : {"2.000,0,1.5,0,", "500000,0,375000,0,"}) {
    ImportedFiles files;
    write_monitored_runs(files, 1);
    files.file("summary", summary_with_stalls(stalls));
    EXPECT_EQ(stalls_of(files).at(0), "memory 1500 of 2000, -");
    EXPECT_EQ(stalls_of(files).size(), 3U);
  }
}

TEST(InsideCus, AnOldTimelineHasBurstsAndStalls) {
  ImportedFiles files;
  files.file("timeline",
             "Timeline Trace\nTime_msec,Name,Event\n"
             "1.1,KERNEL|card|d|k|1:1:1|k_1,START,,1,1\n2.1,KERNEL|card|d|k|1:1:1|k_1,END,,1,1\n"
             "1.2,Kernel_Read|card|d|k|k_1|m_axi_a-HP0|HP0,Read,A,16,15,0,15,100,1.2,1.3,\n"
             "1.4,Kernel_Read|card|d|k|k_1|m_axi_a-HP0|HP0,Read,A,16,15,0,15,100,1.4,1.5,\n"
             "1.2,Kernel_Stall|card|d|k|k_1,Inter-Kernel Pipe Stall,,0,15,0,15,600,1.2,1.8,\nFooter,begin\n");
  EXPECT_THAT(traffic_of(files),
              ElementsAre("m_axi_a HP0 read: 2 bursts, ? bytes, 1200-1500, active 200 of 1000"));
  EXPECT_THAT(stalls_of(files), ElementsAre("stream 600 of 1000, 1200-1800"));
}

std::string simulators_profile(const std::string& running_us) {
  const std::string stalls =
      "Running Time (us), Intra-Kernel Dataflow Stalls (%), External Memory Stalls (%), External Stream "
      "Stalls (%)\n";
  return "Compute Units: Running Time and Stalls\nCompute Unit, " + stalls + "k_1," + running_us +
         ",0.000,75.000,0.000\n\nFunctions: Running Time and Stalls\nCompute Unit, Function, " + stalls +
         "k_1,load_U0,10.000,0.000,99.000,0.000\n\nCompute Units: Port Data Transfer\n"
         "Compute Unit, Port, Write Time (us), Outstanding Write (%), Read Time (us), Outstanding Read (%)\n"
         "k_1,m_axi_gmem,0.000,0.000,50.000,50.000\n\n";
}

TEST(InsideCus, TheSimulatorsTotalsAreTakenOnlyForItsOwnRuns) {
  ImportedFiles files;
  files.file(
      "timeline",
      "Device,Binary,Kernel,Compute Unit,Function,Data Type,Index,Start Time (ms),End Time (ms),Value\n"
      "card,d,k,k_1,top,top,0,0.100000,0.200000,0\n");
  files.file("profile", simulators_profile("100.000"));
  files.file("log",
             "INFO: [HW-EMU 01] Hardware emulation runs simulation underneath.\n"
             "k_1:m_axi_gmem-DDR[1]   RD = 1.000 KB   WR = 0.000 KB\n"
             "k_1:m_axi_gmem-DDR[1]   RD = 5.602 KB   WR = 0.000 KB\n" +
                 simulators_profile("100.000"));
  EXPECT_THAT(traffic_of(files),
              ElementsAre("m_axi_gmem DDR[1] read: ? bursts, 5736 bytes, -, active 50 of 100"));
  EXPECT_THAT(stalls_of(files),
              ElementsAre("memory 75 of 100, -", "stream 0 of 100, -", "dataflow 0 of 100, -"));

  files.file("log", "").file("profile", simulators_profile("300.000"));
  EXPECT_TRUE(stalls_of(files).empty());
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("profile was left out")));
}

}  // namespace
}  // namespace xferprof
