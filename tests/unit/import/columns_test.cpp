// Columns that a spreadsheet's user added or moved, and numbers whose points may mean two things.
#include <gmock/gmock.h>

#include "tests/unit/import/import_files.h"

namespace xferprof {
namespace {

using testing::Contains;
using testing::HasSubstr;

TEST(Summary, GivesKernelsTheirNamesWhereverItsColumnsAre) {
  const std::string unnamed_run = opencl_trace(span(1, 100, 200, 9, "LOP_KERNEL_ENQUEUE", "0"));
  for (const char* table :
       {"Device,Compute Unit,Kernel,Number Of Calls\ncard-0,blur_1,blur,1\n",
        "Number Of Calls,Kernel,Compute Unit,Device\n1,blur,blur_1,card-0\n",
        "Where,,,How long\nDevice,Compute Unit,Kernel,Time\n,,,ms\ncard-0,blur_1,blur,1,,checked\n",
        "Remarks,Device,Compute Unit,Note,Kernel\n,card-0,blur_1,checked,blur\n"}) {
    ImportedFiles files;
    files.file("h", unnamed_run)
        .file("s", fmt::format("Profile Summary\nCompute Unit Utilization,,,,,checked\n{}\n"
                               "Another table,,,,,checked\na,b,c,d,e\n",
                               table));
    EXPECT_EQ(files.rows("select kernel || ' ' || name from compute_units"), Lines({"blur blur_1"})) << table;
  }
  ImportedFiles files;
  files.file("h", unnamed_run)
      .file("s", "Profile Summary\nCompute Unit Utilization\nDevice,Compute Unit\ncard,blur_1\n");
  EXPECT_THAT(files.warnings(), Contains(HasSubstr("s:2 lacks the column")));
}

TEST(Summary, HasItsTotalsReadByNameAndByItsOwnDecimalMark) {
  const auto total_bytes = [](const std::string& table) {
    ImportedFiles files;
    files.file("h", opencl_trace(enqueue(1, 100, 200))).file("s", "Profile Summary\n" + table);
    return read_vendor_run({files.path("")}).summary_bytes.at(Direction::h2d);
  };
  const std::string header =
      "Average Buffer Size (KB);Total Time (ms);Transfer Type;Context:Number of Devices;Number Of Buffer "
      "Transfers\n";
  EXPECT_EQ(total_bytes(header + "32.768;1.5;WRITE;context0:1;2\n"), 65'536);
  EXPECT_EQ(total_bytes(header + "32,768;1,5;WRITE;context0:1;2\n"), 65'536);
  EXPECT_EQ(total_bytes(header + "32.768;1,5;WRITE;context0:1;2\n"), 65'536'000);
}

// Its times have decimal points.
std::string uploads_with_semicolons(const Lines& sizes) {
  std::string text = "Timeline Trace\nTime_msec;Name;Event;Address_Port;Size\n";
  int id = 0;
  for (const std::string& size : sizes) {
    text += fmt::format(
        "{0}.1;WRITE_BUFFER;START;0X0|bank1;{1};;;;;;;{0}\n{0}.2;WRITE_BUFFER;END;0X0|bank1;{1};;;;;;;{0}\n",
        ++id, size);
  }
  return text + "Footer;begin\n";
}

TEST(Semicolons, APointInAWholeNumberGroupsItsDigitsOrIsCalledAmbiguous) {
  EXPECT_EQ(ImportedFiles()
                .file("t", uploads_with_semicolons({"32.768", "4.000", "1.048.576", "64.0"}))
                .rows("select bytes from transfers order by start_ns"),
            Lines({"32768", "4000", "1048576", "64"}));
  EXPECT_THAT(ImportedFiles().file("t", uploads_with_semicolons({"4.000"})).error(),
              HasSubstr("t:3: column 5 is '4.000', which may be 4 or 4000"));
}

TEST(Timeline, ShiftedColumnsAndSpoiledIdsAreRefused) {
  const auto error = [](const std::string& text) {
    return ImportedFiles().file("t", "Timeline Trace\n" + text).error();
  };
  EXPECT_THAT(error("Time_msec,Name,Event,Remarks,Address_Port,Size\n"),
              HasSubstr("column 4 should be Address_Port"));
  EXPECT_THAT(error("Time_msec,Name,Event\n0.1,clFinish|General,START,,,,,,,,,,,n/a,\n"),
              HasSubstr("t:3: the line should end with the call's id"));
}

TEST(Text, Utf16IsReadAcrossBlocksAndRefusedWithoutItsMark) {
  // 80 kB of surrogate pairs, of which one straddles the end of the first block.
  std::u16string title;
  for (int line = 0; line < 2; ++line) {
    for (int i = 0; i < 10'000; ++i) title += u"\U0001F600";
    title += u"\n\n";
  }
  const std::string trace = opencl_trace(enqueue(1, 100, 200));
  std::string big_endian;
  for (const char16_t unit : title + std::u16string(trace.begin(), trace.end()))
    big_endian += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  EXPECT_EQ(ImportedFiles().file("t", "\xfe\xff" + big_endian).rows("select end_ns from runs"),
            Lines({"200000"}));
  EXPECT_THAT(ImportedFiles().file("t_trace.csv", big_endian.substr(2 * title.size())).error(),
              HasSubstr("without a byte-order mark"));
  EXPECT_THAT(ImportedFiles().file("t_trace.csv", "\xfe\xff\xdc\x01" + big_endian).error(),
              HasSubstr("wide character"));
}

}  // namespace
}  // namespace xferprof
