#include <gtest/gtest.h>

#include <fstream>
#include <thread>

#include "core/journal/reader.h"
#include "core/journal/writer.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof::journal {
namespace {

class JournalTest : public testing::Test {
 protected:
  JournalTest() { session.end_ns = kNever; }

  // The ids of the records, which must each carry their number as text.
  std::vector<uint32_t> read_ids(bool* damaged = nullptr) const {
    std::vector<uint32_t> ids;
    StreamReader reader(path);
    while (const Head* head = reader.next()) {
      EXPECT_EQ(text_of(*record_as<Mark>(*head)), std::to_string(head->id));
      ids.push_back(head->id);
    }
    if (damaged != nullptr) *damaged = reader.damaged();
    return ids;
  }

  static void write_marks(Writer& writer, uint32_t count) {
    for (uint32_t id = 0; id < count; ++id) writer.write(Mark{at(id, id)}, std::to_string(id));
  }

  static bool counts_from_zero(const std::vector<uint32_t>& ids) {
    for (uint32_t i = 0; i < ids.size(); ++i)
      if (ids[i] != i) return false;
    return true;
  }

  ScratchFolder folder;
  std::string path = folder / "1.0.events";
  Session session{};
};

TEST_F(JournalTest, RecordsComeBackInOrderAcrossManyRingsWithNoClosing) {
  Writer writer(path, session);
  write_marks(writer, 50'000);
  const auto ids = read_ids();
  EXPECT_EQ(ids.size(), 50'000U);
  EXPECT_TRUE(counts_from_zero(ids));
}

TEST_F(JournalTest, ARecordCountsOnlyOnceItIsCommitted) {
  Writer writer(path, session);
  write_marks(writer, 3);
  writer.begin<Mark>(0, 3, 8);
  EXPECT_EQ(read_ids().size(), 3U);
}

TEST_F(JournalTest, RecordsThatInterruptAnotherFollowItInOrder) {
  Writer writer(path, session);
  constexpr uint32_t kInterruptions = 2;
  uint32_t id = 0;
  while (id < 30'000) {  // the ring is emptied several times
    const std::string name = std::to_string(id);
    auto& interrupted = writer.begin<Mark>(0, id++, name.size() + 1);
    for (uint32_t i = 0; i < kInterruptions; ++i, ++id)
      writer.write_anywhere(Mark{at(0, id)}, std::to_string(id));
    name.copy(reinterpret_cast<char*>(&interrupted + 1), name.size());
    if (id == 1 + kInterruptions) {
      EXPECT_TRUE(read_ids().empty());
    }
    writer.commit();
  }
  const auto ids = read_ids();
  EXPECT_EQ(ids.size(), id);
  EXPECT_TRUE(counts_from_zero(ids));
}

TEST_F(JournalTest, AReaderBesideAWriterSeesAWholePrefix) {
  Writer writer(path, session);
  std::thread writing([&] { write_marks(writer, 300'000); });
  for (int look = 0; look < 10; ++look) {
    bool damaged = true;
    EXPECT_TRUE(counts_from_zero(read_ids(&damaged)));
    EXPECT_FALSE(damaged);
  }
  writing.join();
}

TEST_F(JournalTest, ACutFileGivesWhatIsWholeAndSaysSo) {
  {
    Writer writer(path, session);
    write_marks(writer, 20'000);
  }
  std::filesystem::resize_file(path, Writer::kLogOffsetBytes + 1000);
  bool damaged = false;
  EXPECT_EQ(read_ids(&damaged).size(), 1000U / 24);
  EXPECT_TRUE(damaged);
}

TEST_F(JournalTest, BeyondTheSizeLimitTheSessionEndsAndWritingGoesOn) {
  session.max_bytes = 3 * Writer::kMappedBytes;
  Writer writer(path, session);
  write_marks(writer, 100'000);
  EXPECT_EQ(session.stop_cause, kStoppedAtSizeLimit);
  EXPECT_LE(std::filesystem::file_size(path), session.max_bytes + Writer::kLogOffsetBytes);
  EXPECT_TRUE(counts_from_zero(read_ids()));
}

TEST_F(JournalTest, ASessionOfALaterFormatIsRefusedByName) {
  session.magic = kSessionMagic;
  session.version = kVersion + 1;
  std::ofstream(folder / "session").write(reinterpret_cast<const char*>(&session), sizeof session);
  try {
    read_session(folder.path());
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("later xferprof"), std::string::npos);
  }
}

}  // namespace
}  // namespace xferprof::journal
