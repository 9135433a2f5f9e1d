// Files as people pass them on: saved again, cut, mixed up or not what they seem.
#include <gmock/gmock.h>

#include "core/import/csv_reader.h"
#include "core/import/kernel_timeline.h"
#include "tests/unit/import/import_files.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::StartsWith;

std::string replaced_all(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string one_upload(const std::string& start = "1234.567891", const std::string& bytes = "125274112") {
  return opencl_trace("1,0," + start + ",4,WRITE_BUFFER," + bytes +
                      ",0x0,1,0x7f\n2,1,1300.000001,4,WRITE_BUFFER\n");
}

std::string as_utf16(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

TEST(SavedAgain, EveryFormGivesTheSameRow) {
  const std::string text = one_upload();
  const std::string semicolons = replaced_all(replaced_all(text, ",", ";"), ".", ",");
  const Lines forms = {text,
                       replaced_all(text, "\n", "\r\n"),
                       replaced_all(text, "\n", "\r"),
                       "\xef\xbb\xbf" + text,
                       replaced_all(text, "\n", ",,,\n\n,,,,\n"),
                       "My run\n\n" + text,
                       replaced_all("," + text, "\n", "\n,"),
                       '"' + replaced_all(replaced_all(text, ",", "\",\""), "\n", "\"\n\"") + '"',
                       '"' + replaced_all(text, "\n", "\"\n\"") + '"',
                       semicolons,
                       "sep=;\n" + semicolons,
                       replaced_all(semicolons, "1234,", "1.234,"),
                       as_utf16(replaced_all(text, ",", "\t")),
                       one_upload("\"1,234.567891\"", "\"125,274,112\""),
                       one_upload("1.234567891E+03", "125274112.0")};
  for (const std::string& form : forms) {
    EXPECT_EQ(ImportedFiles()
                  .file("renamed.txt", form)
                  .rows("select printf('%d %d %d %s', start_ns, end_ns, bytes, bank) from transfers"),
              Lines({"1234567891 1300000001 125274112 DDR[0]"}))
        << form;
  }
}

TEST(SavedAgain, NumbersThatASpreadsheetSpoiledAreRefusedWithTheirLine) {
  const auto error = [](const std::string& text) {
    return ImportedFiles().file("t_trace.csv", text).error();
  };
  EXPECT_THAT(error(one_upload("1.234.567.891")),
              testing::AllOf(StartsWith("t_trace.csv:20:"), HasSubstr("thousands mark")));
  EXPECT_THAT(error(one_upload("1.23E+03")), HasSubstr("rounded"));
  EXPECT_THAT(error(one_upload("1.5", "1.25E+08")), HasSubstr("rounded"));
  EXPECT_THAT(error(one_upload("\"1,234\"")), HasSubstr("decimal mark"));
  EXPECT_THAT(error(one_upload("1234,567891")), HasSubstr("decimal commas"));
  EXPECT_THAT(error(replaced_all(one_upload(), ".", "")), HasSubstr("no decimals"));
  EXPECT_THAT(error(one_upload("99999999999999.5")), HasSubstr("over a year"));
  EXPECT_THAT(error(one_upload() + one_upload()), HasSubstr("another trace begins"));
}

TEST(CutFiles, AtEveryByteWhatIsImportedIsRightAndTheCutIsReported) {
  const std::string text = opencl_trace(span(1, 100, 200, 4, "WRITE_BUFFER", "4096,0x0,1,0x7f") +
                                        span(3, 300, 400, 3, "READ_BUFFER", "8192,0x0,1,0x7f"));
  const size_t whole_first = text.find("3,0,0.3");
  for (size_t length = 0; length < text.find("DEPENDENCIES") + 5; ++length) {
    ImportedFiles files;
    files.file("t_trace.csv", text.substr(0, length));
    if (length < whole_first && files.error() != "no error") continue;
    const VendorRun run = read_vendor_run({files.path("t_trace.csv")});
    EXPECT_TRUE(run.cut) << length;
    for (const VendorTransfer& transfer : run.transfers) {
      const bool first = transfer.start_ns == 100'000;
      EXPECT_EQ(transfer.bytes, first ? 4096 : 8192) << length;
      if (known(transfer.end_ns) || (first && length >= whole_first)) {
        EXPECT_EQ(transfer.end_ns, first ? 200'000 : 400'000) << length;
      }
    }
  }
}

constexpr const char* kKernelTimeline =
    "Kernel trace events\nDevice, Binary, Kernel, Compute Unit, Function, Data Type, Index, Start Time (ms), "
    "End Time (ms), Value\n"
    "card-0,design,scale,scale_2,top,top,0,0.300000,0.306748,0\n"
    "card-0,design,scale,scale_1,loop,row,0,0.000000,0.100000,65535\n"
    "card-0,design,scale,scale_1,top,top,0,0.192280,0.199028,0\n";

TEST(SimulatorTimes, AreReadInOrderAndACutLineIsLeftOut) {
  ImportedFiles files;
  files.file("k", std::string(kKernelTimeline) + "card-0,design,scale,scale_1,top,top,0,0.400000,0.4");
  const KernelTimeline timeline = read_kernel_timeline(files.path("k"));
  ASSERT_EQ(timeline.runs.size(), 2U);
  EXPECT_EQ(timeline.runs[0].cu, "scale_1");
  EXPECT_EQ(timeline.runs[0].end_ns, 199'028);
  EXPECT_EQ(timeline.cut_line, 6);
}

TEST(SimulatorTimes, JoinAnEmulatedHostTraceButNotOneFromHardware) {
  ImportedFiles files;
  files.file("h", opencl_trace(enqueue(1, 100, 5100) + enqueue(3, 6100, 9100))).file("k", kKernelTimeline);
  files.file("d", device_trace(2, "", "Hardware Emulation"));
  EXPECT_EQ(files.rows("select printf('%d %s %d %d', device_id, cu, end_ns, sim_end_ns) from runs"),
            Lines({"1 scale_1 5100000 199028", "1 scale_2 9100000 306748"}));
  EXPECT_THAT(files.file("d", device_trace(2, "")).error(),
              HasSubstr("several runs (d:3 is of PID 7, and k:1 is of an emulation)"));
}

TEST(MixedFolders, TwoRunsAreRefusedUnlessOneDidNothing) {
  ImportedFiles files;
  files.file("a", one_upload()).file("b", opencl_trace("", 8)).file("host.cpp", "int main() {}\n");
  EXPECT_THAT(files.warnings(), Contains("Left out, as of another run that did no work: b"));
  EXPECT_THAT(files.file("b", opencl_trace(enqueue(1, 100, 200), 8)).error(),
              HasSubstr("a:3 is of PID 7, and b:3 is of PID 8"));
  // Containers give every run the same PID.
  EXPECT_THAT(files.file("b", one_upload("1000.5")).error(),
              StartsWith("b:20: event 1 has another time in a:20"));
  EXPECT_EQ(files.file("b", one_upload()).transfers().size(), 1U);
}

TEST(BadFiles, EachGetsItsCause) {
  EXPECT_THAT(ImportedFiles().file("native_trace.csv", "").error(), StartsWith("native_trace.csv is empty"));
  EXPECT_THAT(ImportedFiles().file("notes.csv", "a,b\n").error(), HasSubstr("holds no trace"));
  EXPECT_THAT(ImportedFiles().file("s", "Profile Summary\n").error(), HasSubstr("totals but no events"));
  EXPECT_THAT(ImportedFiles().file("t", opencl_trace("")).error(), StartsWith("nothing to import"));
  EXPECT_EQ(ImportedFiles().file("t_trace.csv", opencl_trace(std::string(70'000, '1'))).error(),
            "t_trace.csv:20: the line is longer than the limit of 64 KiB");
  ImportedFiles huge;
  std::filesystem::resize_file(huge.file("t_trace.csv", one_upload()).path("t_trace.csv"),
                               kLargestCsvFileBytes + 1);
  EXPECT_THAT(huge.error(), HasSubstr("larger than 4 GiB"));
}

}  // namespace
}  // namespace xferprof
