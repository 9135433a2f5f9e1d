// What real boards' files need: a wrong clock, counts that only the summary has, and calls that block.
#include <gmock/gmock.h>

#include <functional>

#include "tests/unit/import/import_files.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// Without one, the files are taken for the device's side alone.
std::string any_call() { return span(91, 0, 10, 1, "OPENCL_API_CALL", "4"); }

// Ten runs of 1,000 us follow each other from 10,100 us on, and the host sees each end 100 us late. The
// monitors list the first `timed`, at `to_monitor` of their true times.
void write_ten_runs(ImportedFiles& files, bool all_at_once, int timed,
                    const std::function<int(int)>& to_monitor) {
  std::string host = any_call();
  std::string device;
  for (int i = 0; i < 10; ++i) {
    const int start_us = 10'100 + 1'000 * i;
    host += enqueue(1 + 2 * i, all_at_once ? 10'000 + i : start_us - 100, start_us + 1'100);
    if (i < timed)
      device += span(101 + 2 * i, to_monitor(start_us), to_monitor(start_us + 1'000), 1, "KERNEL", "2,3");
  }
  files.file("h", opencl_trace(host)).file("d", device_trace(1, device));
}

TEST(MonitorClock, ThatIsTakenForTwiceAsFastIsScaled) {
  for (const bool all_at_once : {false, true}) {
    ImportedFiles files;
    write_ten_runs(files, all_at_once, 10, [](int true_us) { return 5'000 + true_us / 2; });
    EXPECT_EQ(files.runs().front(), "scale_1 10000 10100-11100 device");
    EXPECT_THAT(files.runs().back(), HasSubstr(" 19100-20100 device"));
    EXPECT_EQ(files.rows("select distinct end_error_ns from runs"), Lines({"100000"}));
    EXPECT_THAT(files.warnings(), ElementsAre(HasSubstr("for 2 times as fast as it is")));
  }
}

TEST(MonitorClock, ThatIsBehindIsMovedAndTheEnqueuesStay) {
  for (const int timed : {1, 4, 10}) {
    ImportedFiles files;
    write_ten_runs(files, false, timed, [](int true_us) { return true_us - 7'300; });
    EXPECT_EQ(files.runs().front(), "scale_1 10000 10100-11100 device");
    EXPECT_EQ(files.rows("select count(*) from runs where end_timing = 'device'"),
              Lines({std::to_string(timed)}));
    EXPECT_THAT(files.warnings(), ElementsAre(HasSubstr("7.30 ms behind")));
  }
}

TEST(MonitorClock, ThatIsRightIsLeftAlone) {
  ImportedFiles files;
  write_ten_runs(files, false, 10, [](int true_us) { return true_us + 30; });
  EXPECT_EQ(files.runs().front(), "scale_1 10000 10130-11130 device");
  EXPECT_EQ(files.warnings(), Lines());
}

TEST(MonitorClock, ThatNoLineFitsLeavesTheHostsTimes) {
  ImportedFiles files;
  write_ten_runs(files, false, 10, [](int true_us) { return true_us / 100 * (true_us / 100); });
  EXPECT_EQ(files.runs().front(), "scale_1 10000 10000-11200 host");
  EXPECT_THAT(files.warnings(), ElementsAre(HasSubstr("do not fit")));
}

std::string summary_with(const std::string& tables) {
  return "Profile Summary\nFlow mode: System Run\n\n" + tables;
}

TEST(SummaryCounts, GiveEachCuItsNumberOfRuns) {
  ImportedFiles files;
  files.file("h", opencl_trace(any_call() + enqueue(1, 100, 300) + enqueue(3, 110, 310) +
                               enqueue(5, 400, 500) + enqueue(7, 600, 700) + enqueue(9, 800, 900)));
  files.file("s", summary_with("Parameter,Element,Value,\nCU_CALLS,card-0|left,2,\nCU_CALLS,card-0|right,3,\n"
                               "KERNEL_COUNT,scale,2,\n"));
  EXPECT_EQ(files.rows("select cu || count(*) from runs group by cu"), Lines({"left2", "right3"}));
  EXPECT_EQ(files.rows("select count(distinct cu) || sum(end_ns - start_ns) from runs where end_ns < 400000"),
            Lines({"2400000"}));
  EXPECT_EQ(files.warnings(), Lines());

  files.file("s", summary_with("Parameter,Element,Value,\nCU_CALLS,card-0|left,0,\nCU_CALLS,card-0|right,5,"
                               "\nKERNEL_COUNT,scale,2,\n"));
  EXPECT_EQ(files.runs()[1], "right 110 300-310 host");

  files.file("s", summary_with("Parameter,Element,Value,\nKERNEL_COUNT,scale,2,\n"));
  EXPECT_EQ(files.rows("select name from compute_units"), Lines({"scale #1", "scale #2"}));
}

TEST(SummaryCounts, ShowHowLateTheHostSawAnEndAndWhatTheTraceLacks) {
  ImportedFiles files;
  files.file("h", opencl_trace(any_call() + enqueue(1, 100, 300) + enqueue(3, 400, 650)));
  const std::string units =
      "Device,Compute Unit,Kernel,Number Of Calls,Total Time (ms),Minimum Time "
      "(ms),\ncard,scale_1,scale,2,0.3,0.14,\n\n";
  files.file("s", summary_with(units + "Kernel,Number Of Enqueues,\nscale,1,\nscale,1,\n"));
  EXPECT_EQ(files.rows("select end_error_ns from runs"), Lines({"60000", "110000"}));
  EXPECT_THAT(files.rows("select message from diagnostics"), Contains(HasSubstr("worked for 300 us")));
  EXPECT_EQ(files.warnings(), Lines());
  files.file("s", summary_with("Kernel,Number Of Enqueues,\nscale,3,\n"));
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("counts 3 runs of scale, and the trace has 2")));
}

TEST(SummaryCounts, SizeANativeTracesTransfersOnlyWhereNoSizeStaysOpen) {
  const auto sizes = [](const std::string& totals, const std::string& slowest) {
    std::string writes;
    for (int i = 1; i <= 3; ++i) writes += span(2 * i, 1'000 * i, 1'000 * i + 50, 3, "API_CALL", "7");
    const auto columns = [](const Lines& names) {
      std::string text;
      for (const std::string& name : names) text += "COLUMN:<html>" + name + "</html>,float,Of writes,\n";
      return text;
    };
    const std::string tables = "TITLE:Host Writes to Global Memory\n" +
                               columns({"Number<br>of Writes", "Maximum<br>Buffer<br>Size (KB)",
                                        "Minimum<br>Buffer<br>Size (KB)", "Average<br>Buffer<br>Size (KB)"}) +
                               totals + "\n\nTITLE:Top Memory Writes: Host to Global Memory\n" +
                               columns({"Start<br>Time (ms)", "Buffer<br>Size (KB)"}) + slowest + "\n";
    return ImportedFiles()
        .file("n", native_trace(writes))
        .file("s", summary_with(tables))
        .rows("select ifnull(bytes, '?') from transfers");
  };
  EXPECT_EQ(sizes("ENTRY:3,4.096,4.096,4.096,", ""), Lines({"4096", "4096", "4096"}));
  EXPECT_EQ(sizes("ENTRY:3,1048.58,4.096,352.256,", "ENTRY:2.001,1048.58,"),
            Lines({"4096", "1048576", "4096"}));
  EXPECT_EQ(sizes("ENTRY:3,1048.58,4.096,352.256,", "ENTRY:1,4.096,"), Lines({"?", "?", "?"}));
  EXPECT_EQ(sizes("ENTRY:6,4.096,4.096,4.096,", ""), Lines({"?", "?", "?"}));
}

TEST(BlockingCalls, AreToldFromThoseThatReturnAtOnce) {
  ImportedFiles files;
  files.file("t",
             "Timeline Trace\nTime_msec,Name,Event,Address_Port,Size\n"
             "0.100,KERNEL|card|d|k|1:1:1|all,START,0X1,1,,,,,,,1,None,\n"
             "0.200,clEnqueueMapBuffer|7,START,,,,,,,,,,,1,\n"
             "1.100,KERNEL|card|d|k|1:1:1|all,END,0X1,1,,,,,,,1,None,\n"
             "1.150,clEnqueueMapBuffer|7,END,,,,,,,,,,,1,\n"
             "1.200,clEnqueueMapBuffer|7,START,,,,,,,,,,,2,\n"
             "1.210,READ_BUFFER,QUEUE,0X0|bank1,64,,,,,,,,,\n"
             "1.220,READ_BUFFER,START,0X0|bank1|0X7f,64,,,,,,,2,None,\n"
             "1.290,READ_BUFFER,END,0X0|bank1|0X7f,64,,,,,,,2,None,\n"
             "1.300,clEnqueueMapBuffer|7,END,,,,,,,,,,,2,\n"
             "1.400,clEnqueueMapBuffer|7,START,,,,,,,,,,,3,\n"
             "1.410,READ_BUFFER,QUEUE,0X0|bank1,64,,,,,,,,,\n"
             "1.420,clEnqueueMapBuffer|7,END,,,,,,,,,,,3,\n"
             "1.430,READ_BUFFER,START,0X0|bank1|0X7f,64,,,,,,,3,None,\n"
             "1.490,READ_BUFFER,END,0X0|bank1|0X7f,64,,,,,,,3,None,\nFooter,begin\n");
  EXPECT_EQ(files.rows("select role from calls order by id"), Lines({"wait", "transfer", "enqueue"}));
  EXPECT_EQ(files.rows("select before_id || kind || after_id from dependencies"), Lines({"1wait2"}));
}

}  // namespace
}  // namespace xferprof
