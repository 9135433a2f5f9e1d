// What the importer makes of events: one row for one movement, queueing taken out, monitors put in.
#include <gmock/gmock.h>

#include "tests/unit/import/import_files.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(ImportedLayers, ATransferThatThreeLayersSawInTwoFilesIsOneRowWithTheInnermostTimes) {
  const std::string both = span(1, 100, 200, 4, "WRITE_BUFFER", "4096,0x0,1,0x7f") +
                           span(3, 120, 180, 4, "WRITE_BUFFER", "4096") +
                           span(5, 300, 350, 4, "WRITE_BUFFER", "64");
  ImportedFiles files;
  files.file("opencl", opencl_trace(both + enqueue(9, 400, 500)))
      .file("hal",
            sectioned("STRUCTURE\n", both + enqueue(9, 400, 500) + span(11, 119, 181, 1, "API_CALL", "9")))
      .file("native", native_trace(span(7, 110, 190, 3, "API_CALL", "7")));
  EXPECT_EQ(files.transfers(), Lines({"dma h2d 4096 DDR[0] 120-180", "dma h2d 64 ? 300-350"}));
  EXPECT_EQ(files.runs(), Lines({"scale 400 400-500 host"}));
  EXPECT_EQ(files.rows("select name from devices"), Lines({"card"}));
}

TEST(ImportedLayers, AMigrationOfSeveralBuffersIsSplitByAnInnerLayerOrElseCheckedAgainstTheSummary) {
  std::string migration = opencl_trace(span(1, 100, 200, 4, "WRITE_BUFFER", "4000,0x0,1,0x7f"));
  migration.replace(migration.find("clFinish"), 8, "clEnqueueMigrateMemObjects");
  ImportedFiles files;
  files.file("opencl", migration).file("d", device_trace(1, ""));
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("may be too low")));
  files.file("summary", "Profile Summary\ncontext0:1,WRITE,1,1,1,4,1,1,\n");
  EXPECT_EQ(files.warnings(), Lines());
  files.file("summary", "Profile Summary\ncontext0:1,WRITE,1,1,1,4.5,1,1,\n");
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("(4.00 kB, where the summary counts 4.50 kB)")));
  files.file("hal", opencl_trace(span(3, 110, 150, 4, "WRITE_BUFFER", "4000") +
                                 span(5, 160, 190, 4, "WRITE_BUFFER", "500")));
  EXPECT_EQ(files.transfers(), Lines({"dma h2d 4000 ? 110-150", "dma h2d 500 ? 160-190"}));
  EXPECT_EQ(files.warnings(), Lines());
}

TEST(ImportedLayers, AnEventMayEndInALaterFile) {
  ImportedFiles files;
  files.file("opencl_trace.csv", opencl_trace("1,0,0.100000,3,READ_BUFFER,8,0x0,1,0x7f\n"))
      .file("1-opencl_trace.csv", opencl_trace("2,1,0.250000,3,READ_BUFFER\n"));
  EXPECT_EQ(files.transfers(), Lines({"dma d2h 8 DDR[0] 100-250"}));
}

TEST(ImportedLayers, CopiesRangesAndDependenciesArrive) {
  std::string text =
      opencl_trace(span(1, 100, 200, 5, "COPY_BUFFER", "1,512,0,1,4096,1,0x7f") + enqueue(3, 210, 300) +
                   span(5, 50, 400, 1, "USER_RANGE", "8,0") + span(7, 220, 310, 1, "OPENCL_API_CALL", "4"));
  ImportedFiles files;
  files.file("t", text + "2,3\n2,3\n");
  EXPECT_EQ(files.transfers(), Lines({"dma d2d 512 DDR[0] 100-200"}));
  EXPECT_EQ(files.rows("select name || ' ' || (end_ns - start_ns) from ranges"),
            Lines({"a frame, or \"two\" 350000"}));
  EXPECT_EQ(files.rows("select before_id || kind || after_id from dependencies"),
            Lines({"1event2", "2wait3"}));
}

TEST(ImportedRuns, QueueingIsNotRunTime) {
  const std::string host = opencl_trace(enqueue(1, 100, 200) + enqueue(3, 110, 210) + enqueue(5, 120, 300));
  EXPECT_EQ(ImportedFiles().file("h", host).file("d", device_trace(1, "")).runs(),
            Lines({"scale_1 100 100-200 host", "scale_1 110 200-210 host", "scale_1 120 210-300 host"}));
  EXPECT_EQ(ImportedFiles().file("h", host).file("d", device_trace(2, "")).runs(),
            Lines({"scale_1 100 100-200 host", "scale_2 110 110-210 host", "scale_1 120 200-300 host"}));
}

TEST(ImportedRuns, ARunThatOvertakesAnotherShowsASecondCu) {
  EXPECT_EQ(ImportedFiles().file("h", opencl_trace(enqueue(1, 100, 900) + enqueue(3, 200, 300))).runs(),
            Lines({"scale 100 100-900 host", "scale 200 200-300 host"}));
}

TEST(ImportedRuns, MonitorTimesReplaceTheHostsAsFarAsTheyReach) {
  ImportedFiles files;
  files.file("h", opencl_trace(enqueue(1, 100, 200) + enqueue(3, 300, 400) + enqueue(5, 500, 600)))
      .file("d",
            device_trace(2, span(7, 130, 170, 2, "KERNEL", "2,3") + span(9, 330, 380, 1, "KERNEL", "2,3")));
  EXPECT_EQ(files.runs(),
            Lines({"scale_2 100 130-170 device", "scale_1 300 330-380 device", "scale_1 500 500-600 host"}));
}

TEST(ImportedRuns, InEmulationMonitorTimesAreSimulated) {
  ImportedFiles files;
  files.file("h", opencl_trace(enqueue(1, 100, 90100)))
      .file("d", device_trace(1, span(7, 3, 5, 1, "KERNEL", "2,3"), "Hardware Emulation"));
  EXPECT_EQ(
      files.rows("select printf('%s %d %d %d', mode, end_ns, sim_start_ns, sim_end_ns) from runs, devices"),
      Lines({"hw_emu 90100000 3000 5000"}));
}

TEST(ImportedRuns, TransfersAreNotGivenToOneOfTwoCards) {
  ImportedFiles files;
  files.file("h", opencl_trace(span(1, 10, 20, 4, "WRITE_BUFFER", "8,0x0,1,0x7f") + enqueue(3, 100, 200)))
      .file("d0", device_trace(1, span(7, 130, 170, 1, "KERNEL", "2,3")))
      .file("d1", device_trace(1, "", "System Run", 2));
  EXPECT_EQ(files.rows("select d.name from transfers t join devices d on d.id = t.device_id"),
            Lines({"unknown device"}));
  EXPECT_EQ(files.rows("select device_id from runs"), Lines({"1"}));
}

TEST(ImportedRuns, TheSummaryAloneMayShowASecondCard) {
  ImportedFiles files;
  files.file("h", opencl_trace(span(1, 110, 120, 4, "WRITE_BUFFER", "8,0x0,1,0x7f") + enqueue(3, 100, 200)));
  const std::string together = "select count(*) from transfers join runs using (device_id)";
  EXPECT_EQ(files.file("s", "Profile Summary\ncontext0:1,WRITE,1,1,1,0.008,1,1,\n").rows(together),
            Lines({"1"}));
  EXPECT_EQ(
      files
          .file("s",
                "Profile Summary\ncontext0:1,WRITE,1,1,1,0.004,1,1,\ncontext1:1,WRITE,1,1,1,0.004,1,1,\n")
          .rows(together),
      Lines({"0"}));
}

std::string native_call(int id, int start_us, int end_us, const char* name) {
  return span(id, start_us, end_us, 1, "API_CALL", name);
}

TEST(NativeRuns, ALateWaitOnlyBoundsTheEndAndATimeoutDoesNotEndIt) {
  const std::string late = native_call(1, 100, 110, "5") + native_call(3, 5100, 5105, "6");
  const std::string timed_out =
      native_call(5, 6100, 6110, "5") + native_call(7, 6111, 7111, "6") + native_call(9, 7112, 7900, "6");
  EXPECT_EQ(ImportedFiles().file("n", native_trace(late + timed_out)).runs(),
            Lines({"? 100 100-5105 bound", "? 6100 6100-7900 host"}));
}

TEST(NativeRuns, StartsWithoutWaitsAreNotGuessedAt) {
  ImportedFiles files;
  files.file("n", native_trace(native_call(1, 100, 110, "5") + native_call(3, 120, 130, "5") +
                               native_call(5, 140, 900, "6") + native_call(7, 950, 990, "7") +
                               span(7, 950, 990, 2, "API_CALL", "7")));
  EXPECT_EQ(files.runs(), Lines());
  EXPECT_EQ(files.transfers(), Lines({"dma d2h ? ? 950-990"}));
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("2 starts and 1 waits")));
}

TEST(OldTimeline, PairsStagesAndTakesTheCusOwnTimes) {
  ImportedFiles files;
  files.file("t",
             "Timeline Trace\nTime_msec,Name,Event,Address_Port,Size\n"
             "0.090,WRITE_BUFFER,QUEUE,0X0|bank1,64,,,,,,,,,\n"
             "0.100,WRITE_BUFFER,START,0X0|bank1|0X7f,64,,,,,,,1,None,\n"
             "0.150,WRITE_BUFFER,END,0X0|bank1|0X7f,64,,,,,,,1,2,\n"
             "0.160,WRITE_BUFFER,END,0X0|bank1|0X7f,64,,,,,,,9,None,\n"
             "0.200,KERNEL|zcu102-0|d|k|1:1:1|all,START,0X1,1,,,,,,,2,None,\n"
             "0.400,KERNEL|zcu102-0|d|k|1:1:1|all,END,0X1,1,,,,,,,2,None,\n"
             "0.250,KERNEL|zcu102-0|d|k|1:1:1|k_1,START,,1,1,\n"
             "0.300,KERNEL|zcu102-0|d|k|1:1:1|k_1,END,,1,1,\nFooter,begin\nTarget,System Run,\nFooter,end\n");
  EXPECT_EQ(files.transfers(), Lines({"cache h2d 64 bank1 100-150"}));
  EXPECT_EQ(files.rows("select queued_ns from transfers"), Lines({"90000"}));
  EXPECT_EQ(files.runs(), Lines({"k_1 200 250-300 device"}));
}

}  // namespace
}  // namespace xferprof
