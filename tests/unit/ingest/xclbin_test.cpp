#include "core/ingest/xclbin.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <iterator>

namespace xferprof::ingest {
namespace {

class RealXclbin : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(folder_)) GTEST_SKIP() << folder_ << " is absent";
  }
  std::string image(const char* name) const {
    std::ifstream file(folder_ / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  const char* shared_ = std::getenv("XFERPROF_SHARED");
  std::filesystem::path folder_ =
      std::filesystem::path(shared_ != nullptr ? shared_ : XFERPROF_SOURCE_DIR "/../shared") / "data/xclbins";
};

// The right values are those in the file's own XML.
TEST_F(RealXclbin, KernelsJoinedByStreams) {
  const XclbinMetadata metadata = read_xclbin(image("xup_streaming_lab.xclbin"));
  EXPECT_EQ(metadata.fault, "");
  std::vector<std::string> streams;
  streams.reserve(metadata.streams.size());
  for (const auto& [from, to] : metadata.streams)
    streams.push_back(metadata.cus[from].name + ">" + metadata.cus[to].name);
  EXPECT_THAT(streams, testing::UnorderedElementsAre("krnl_mm2s_1>krnl_fir_1", "krnl_fir_1>krnl_s2mm_1"));
  ASSERT_EQ(metadata.cus.size(), 3U);
  EXPECT_EQ(metadata.cus[0].protocol, "ap_ctrl_chain");
  EXPECT_EQ(metadata.cus[2].protocol, "ap_ctrl_none");
  ASSERT_EQ(metadata.buffers.at("krnl_s2mm").size(), 1U);
  EXPECT_EQ(metadata.buffers.at("krnl_s2mm")[0].name, "out_r");
  EXPECT_EQ(metadata.buffers.at("krnl_s2mm")[0].offset_bytes, 0x10U);
  EXPECT_THAT(metadata.banks, testing::Contains("bank0"));
}

TEST_F(RealXclbin, EachIsReadWholeAndAnyCutOfItsMetadataIsNamed) {
  for (const char* name : {"xup_vitis_intro_lab.xclbin", "pynq_default.xclbin"}) {
    const std::string whole = image(name);
    EXPECT_EQ(read_xclbin(whole).fault, "") << name;
    EXPECT_FALSE(read_xclbin(whole).banks.empty()) << name;
    for (size_t bytes = 0; bytes < 600; bytes += 37)
      EXPECT_EQ(read_xclbin(whole.substr(0, bytes)).fault, "it is cut short") << name << bytes;
  }
}

TEST(Xclbin, OtherBytesAreNone) { EXPECT_EQ(read_xclbin(std::string(1000, 'x')).fault, "it is no xclbin"); }

}  // namespace
}  // namespace xferprof::ingest
