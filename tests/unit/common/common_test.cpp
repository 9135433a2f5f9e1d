#include <gtest/gtest.h>

#include <fstream>

#include "core/common/error.h"
#include "core/common/output_file.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {
namespace {

TEST(Units, ParsesQuantities) {
  EXPECT_EQ(parse_duration_ns("1.5ms"), 1'500'000);
  EXPECT_EQ(parse_duration_ns("0"), 0);
  EXPECT_EQ(parse_bytes("2 KiB"), 2048);
  EXPECT_EQ(parse_rate("12GB/s"), 12e9);
  for (const char* bad : {"", "5", "-1ms", "nanms", "1e30s", "ms"})
    EXPECT_THROW(parse_duration_ns(bad), Error) << bad;
  for (const char* bad : {"12GB", "0GB/s", "12Gb/s"}) EXPECT_THROW(parse_rate(bad), Error) << bad;
}

TEST(Units, FormatsThreeDigits) {
  EXPECT_EQ(format_duration(999'600), "1.00 ms");
  EXPECT_EQ(format_duration(12), "12 ns");
  EXPECT_EQ(format_bytes(4 << 20), "4.19 MB");
  EXPECT_EQ(format_count(-123456), "-123,456");
  EXPECT_EQ(format_count(1000, "run"), "1,000 runs");
}

TEST(Text, EscapesWhatIsNotText) {
  EXPECT_EQ(valid_utf8("a\xff\n\xc3\xa9\xed\xa0\x80\xc3"), "a\\xff\n\xc3\xa9\\xed\\xa0\\x80\\xc3");
  EXPECT_EQ(printable("\x1b[2J\n\xc2\x9b"), "\\x1b[2J\\n\\xc2\\x9b");
}

TEST(OutputFile, NeverReplacesAFileThatAppearedMeanwhile) {
  const ScratchFolder folder;
  {
    OutputFile output(folder / "out", Overwrite::no);
    std::ofstream(folder / "out") << "theirs";
    EXPECT_THROW(output.commit(), Error);
  }
  std::string contents;
  std::ifstream(folder / "out") >> contents;
  EXPECT_EQ(contents, "theirs");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace xferprof
