// A journal that is ingested while it grows, and what is learnt from the ends of many runs.
#include <gtest/gtest.h>

#include <fstream>

#include "core/ingest/ingest.h"
#include "core/journal/writer.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof::ingest {
namespace {

class GrowingJournal : public testing::Test {
 protected:
  GrowingJournal() {
    session_.magic = journal::kSessionMagic;
    session_.version = journal::kVersion;
    session_.end_ns = journal::kNever;
    std::ofstream(folder_ / "session").write(reinterpret_cast<const char*>(&session_), sizeof session_);
    ingest_.emplace(folder_.path(), writer_);
  }

  static void write_call(journal::Writer& thread, Ns start_ns, Ns end_ns) {
    thread.write(journal::CallBegin{journal::at(start_ns)});
    thread.write(journal::CallEnd{journal::at(end_ns)});
  }
  void catch_up(Ns until_ns) {
    ingest_->catch_up(until_ns, [] { return false; });
  }
  std::vector<int64_t> finished(const std::string& sql) {
    ingest_->finish();
    writer_.commit();
    const TraceReader trace(folder_ / "trace.db");
    std::vector<int64_t> values;
    for (Statement row(trace.database(), sql); row.step();) values.push_back(row.integer(0));
    return values;
  }

  ScratchFolder folder_;
  journal::Session session_{};
  journal::Writer names_{folder_ / "1.names", session_};
  journal::Writer first_{folder_ / "1.0.events", session_};
  journal::Writer second_{folder_ / "1.1.events", session_};
  TraceWriter writer_{OutputFile(folder_ / "trace.db", Overwrite::no), "captured"};
  std::optional<JournalIngest> ingest_;
};

TEST_F(GrowingJournal, GivesEveryCallOnceAndInOrderWhereverItWasInterrupted) {
  std::vector<int64_t> starts_ns;
  for (Ns time_ns = 100; time_ns < 1'000'000; time_ns += 100) {
    write_call(time_ns % 700 == 0 ? second_ : first_, time_ns, time_ns + 50);
    starts_ns.push_back(time_ns);
    if (time_ns % 30'100 == 0) catch_up(time_ns - 975);
    if (time_ns % 77'700 == 0) ingest_->catch_up(time_ns, [] { return true; });
  }
  EXPECT_GT(writer_.duration_ns(), 900'000);
  EXPECT_EQ(finished("select start_ns from calls where end_ns = start_ns + 50 order by id"), starts_ns);
}

TEST_F(GrowingJournal, LeavesABurstThatMayStillGrow) {
  first_.write(journal::Burst{journal::at(100), {}, 1, 200});
  catch_up(1000);
  first_.reopen_last<journal::Burst>()->count = 9;
  first_.commit();
  EXPECT_EQ(finished("select count from calls"), std::vector<int64_t>{9});
}

TEST_F(GrowingJournal, GivesUpIfARecordComesTooLateForItsPlace) {
  write_call(first_, 500, 600);
  catch_up(1000);
  write_call(second_, 400, 2000);
  EXPECT_THROW(ingest_->finish(), JournalIngest::TooEarly);
}

// Each run truly ends 100 us after its start, and its waiter wakes 90 us later. Now and then the watcher
// looks.
TEST_F(GrowingJournal, TheWatchersLooksTellHowLateAWaiterWakes) {
  for (uint32_t op = 1; op <= 40; ++op) {
    const Ns start_ns = op * Ns{1'000'000};
    first_.write(journal::CallBegin{journal::at(start_ns)});
    first_.write(journal::Run{journal::at(start_ns, op, journal::Run::kByRegister), {}, {}, 0x10000});
    first_.write(journal::CallEnd{journal::at(start_ns)});
    first_.write(journal::CallBegin{journal::at(start_ns)});
    if (op % 8 == 1) {
      second_.write(journal::Done{journal::at(start_ns + 104'000, op), start_ns});
    } else {
      first_.write(journal::Done{journal::at(start_ns + 190'000, op, journal::Done::kWoken),
                                 start_ns + (op % 8 == 2 ? 96'000 : 0)});
    }
    first_.write(journal::Waited{journal::at(start_ns + 190'000, op)});
    first_.write(journal::CallEnd{journal::at(start_ns + 190'000)});
  }
  EXPECT_EQ(finished("select end_ns - start_ns from runs order by id desc limit 1"),
            std::vector<int64_t>{100'000});
}

}  // namespace
}  // namespace xferprof::ingest
