#include <gtest/gtest.h>

#include "core/common/error.h"
#include "core/store/writer.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {
namespace {

// 100 uploads: number i lasts from 1000 i to 1000 i + 400. The last is unfinished.
class Store : public testing::Test {
 protected:
  Store() {
    TraceWriter writer(OutputFile(path_, Overwrite::no), "captured");
    Transfer transfer;
    transfer.device = writer.catalog().devices.add({{}, writer.catalog().intern("card")});
    transfer.bank = writer.catalog().intern("DDR[0]");
    transfer.api = Api::opencl;
    for (int i = 0; i < 100; ++i) {
      transfer.id = writer.new_event_id();
      transfer.start_ns = 1000 * i;
      transfer.queued_ns = 1000 * i - 7;
      transfer.end_ns = i == 99 ? kUnknown : 1000 * i + 400;
      transfer.status = i == 99 ? Status::unfinished : Status::ok;
      transfer.bytes = i;
      writer.add(transfer);
    }
    writer.commit();
  }

  void tamper(const std::string& sql) { Database(path_, Database::Mode::write, path_).execute(sql); }

  ScratchFolder folder_;
  std::string path_ = folder_ / "trace.db";
};

TEST_F(Store, ViewsShowWhatWasWritten) {
  const TraceReader trace(path_);
  EXPECT_EQ(
      trace.database().scalar("select sum(bytes) from transfers where bank = 'DDR[0]' and api = 'opencl' and "
                              "end_ns - queued_ns = 407 and submit_ns is null and status = 'ok'"),
      98 * 99 / 2);
  EXPECT_EQ(trace.database().scalar("select start_ns from transfers where end_ns is null"), 99'000);
  EXPECT_EQ(trace.find<Transfer>(EventId{32})->queued_ns, 30'993);
  EXPECT_EQ(trace.duration_ns(), 99'000);
}

TEST_F(Store, ManyRowsAreReadAndWrittenAtOnceInOrder) {
  constexpr int64_t kRows = 100'003;
  TraceWriter writer(OutputFile(path_, Overwrite::yes), "captured");
  for (Call call; call.start_ns < kRows; ++call.start_ns) {
    call.id = writer.new_event_id();
    writer.add(call);
  }
  const TraceReader rows = writer.read();
  Ns expected_ns = 0;
  rows.for_each<Call>({}, Order::stored, [&](const Call& call) {
    ASSERT_EQ(call.start_ns, expected_ns++);
    writer.add(HostWait{call.start_ns, 2 * call.start_ns});
    if (expected_ns % 30'000 == 0) {
      EXPECT_EQ(rows.find<Call>(EventId{8})->start_ns, 7);
    }
  });
  writer.commit();
  EXPECT_EQ(
      TraceReader(path_).database().scalar("select sum(end_dt) from _host_waits where at_ns = rowid - 1"),
      kRows * (kRows - 1) / 2);
}

TEST_F(Store, AnInsertThatFailsAmongManyIsReported) {
  TraceWriter writer(OutputFile(path_, Overwrite::yes), "captured");
  const auto write_all = [&] {
    for (uint32_t id = 1; id < 20'000; ++id) writer.add(Call{EventId{id == 10 ? 9 : id}});
    writer.commit();
  };
  EXPECT_THROW(write_all(), Error);
  EXPECT_EQ(TraceReader(path_).count<Transfer>(), 100);
}

TEST_F(Store, ReadsWhatAWindowTouches) {
  std::vector<int64_t> found;
  for (const Transfer& row : TraceReader(path_).all<Transfer>({{{2400, 3500}, {7000, 8000}}}))
    found.push_back(row.bytes);
  EXPECT_EQ(found, (std::vector<int64_t>{3, 7}));
}

TEST_F(Store, RefusesALaterFormat) {
  tamper("pragma user_version = 99");
  EXPECT_THROW(TraceReader{path_}, Error);
}

TEST_F(Store, RefusesAViewInPlaceOfATable) {
  tamper(
      "drop table _texts; create view _texts as with recursive n(id, text) as "
      "(select 1, 'x' union all select id + 1, 'x' from n) select * from n");
  EXPECT_THROW(TraceReader{path_}, Error);
}

TEST(Codes, NamesIgnoreComments) {
  EXPECT_EQ(name_of(CallRole::mpi), "mpi");
  EXPECT_EQ(name_of(RunKind::spacing), "spacing");
  EXPECT_EQ(code_count<RunKind>(), 3U);
}

}  // namespace
}  // namespace xferprof
