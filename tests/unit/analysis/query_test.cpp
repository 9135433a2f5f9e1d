// SQL on traces small enough to check by eye.
#include "core/analysis/query/query.h"

#include <gmock/gmock.h>

#include "core/common/error.h"
#include "tests/unit/analysis/query_rows.h"
#include "tests/unit/trace_builder.h"

namespace xferprof {
namespace {

std::string query_error(const TraceReader& trace, const std::string& sql, const QueryOptions& options = {}) {
  try {
    query_rows(trace, sql, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

//  0    10   20   30   40   50   60   70   80
//  [up a]    [up a     ]              [down]
//       [run      ][run, queued  ]  (waited for at 65)
class NamedQueries : public testing::Test {
 protected:
  NamedQueries() : trace_(record()) {}

  TraceReader record() {
    const CuId cu = host_.cu("vadd");
    host_.cu("vadd");
    const BufferId a = host_.buffer(1000, "a");
    const BufferId b = host_.buffer(5000, "b");
    host_[a].alloc_ns = 0;
    host_[b].alloc_ns = 5;
    host_[a].free_ns = 50;
    host_.at_line(1).upload(a, 0, 10);
    host_.at_line(2).run(cu, 10, 30, {a});
    const auto& second = host_.run(host_.call(CallRole::start, 12, 12), cu, 30, 60, {a}, {b});
    host_.at_line(1).upload(a, 20, 40);
    host_.at_line(3).wait(second, 65, 66);
    host_.at_line(4).download(b, 70, 80);
    host_.download(b, 90, kUnknown);
    host_.range("frame", 5, 25);
    host_.range("frame", 35, 75);
    return host_.finish();
  }

  QueryRows named(const std::string& name, const std::string& columns = "*") {
    const std::string& sql = named_query(name).sql;
    return query_rows(trace_, "select " + columns + " from (" + sql.substr(0, sql.rfind(';')) + ")");
  }

  TraceBuilder host_;
  TraceReader trace_;
};

TEST_F(NamedQueries, GiveTheFiguresOfTheDrawing) {
  EXPECT_EQ(named("overlap_sweep"), QueryRows({"1|80|40|50|20|20|10"}));
  EXPECT_EQ(named("exposed_transfers", "start_ns, exposed_ns, buffer"), QueryRows({"0|10|a", "70|10|b"}));
  EXPECT_EQ(named("bandwidth"),
            QueryRows({"1|dma|d2h|DDR[0]|1|5000|10|500", "1|dma|h2d|DDR[0]|2|2000|30|66.667"}));
  EXPECT_EQ(named("transfer_sizes"),
            QueryRows({"1|d2h|4096|16384|1|5000|10|500", "1|h2d|0|1024|2|2000|15|66.667"}));
  EXPECT_EQ(named("kernels"), QueryRows({"1|vadd|wall|2|50|20|25|30|9|0"}));
  EXPECT_EQ(named("cu_utilisation"), QueryRows({"1|vadd_1|vadd|2|50|0.625|wall", "1|vadd_2|vadd|0|||wall"}));
  EXPECT_EQ(named("buffers"), QueryRows({"2|b|DDR[0]|5000|0|1|5000|1", "1|a|DDR[0]|1000|2|0|2000|2"}));
  EXPECT_EQ(named("peak_memory"), QueryRows({"1|DDR[0]|6000|5"}));
  EXPECT_EQ(named("late_waits", "end_ns, late_ns"), QueryRows({"60|5"}));
  EXPECT_EQ(named("ranges"), QueryRows({"frame|2|60|20|30|40"}));
  EXPECT_EQ(named("failures", "what, status, asked_ns"),
            QueryRows({"call|unfinished|90", "transfer|unfinished|90"}));
  EXPECT_EQ(named("calls", "calls, total_ns, longest_ns").at(0), "4|40|20");
  EXPECT_EQ(named("call_sites", "substr(source, -2), calls, total_ns").at(0), ":1|2|30");
  EXPECT_EQ(named("exposed_by_buffer"), QueryRows({"1|a|2|30|10", "2|b|2|10|10"}));
  EXPECT_EQ(named("exposed_by_bank"), QueryRows({"1|DDR[0]|4|40|20"}));
  EXPECT_EQ(named("exposed_by_line"), QueryRows({"host.cpp:1|2|30|10", "host.cpp:4|2|10|10"}));
  EXPECT_EQ(named("exposed_by_region"), QueryRows({"|2|10|10", "frame|2|30|10"}));
  EXPECT_EQ(named("concurrency"), QueryRows({"1|0|30", "1|1|50"}));
  EXPECT_EQ(named("idle_by_line", "sum(idle_ns)"), QueryRows({"30"}));
  EXPECT_EQ(named("ranks", "runs, run_ns, mpi_calls"), QueryRows({"2|50|0"}));
}

TEST_F(NamedQueries, AllRunAndHaveASummary) {
  const TraceReader other(host_.path());
  QueryOptions options;
  options.others = {{"other", &other}};
  for (const NamedQuery& query : named_queries()) {
    EXPECT_EQ(query_error(trace_, query.sql, options), "no error") << query.name;
    EXPECT_THAT(query.summary, testing::MatchesRegex("[A-Z].*\\."));
  }
  EXPECT_THROW(named_query("overlaps"), Error);
}

TEST_F(NamedQueries, ASelectionClipsTheViewsAndLeavesNothingBehind) {
  QueryOptions options;
  options.selection.windows = {{5, 25}, {35, 70}};
  const std::string times = "select start_ns, end_ns from transfers";
  EXPECT_EQ(query_rows(trace_, times, options), QueryRows({"5|10", "20|40"}));
  EXPECT_EQ(query_rows(trace_, "select start_ns, end_ns from runs", options), QueryRows({"10|25", "35|60"}));
  EXPECT_EQ(query_rows(trace_, "select transfer_ns, compute_ns, overlap_ns from overlap", options),
            QueryRows({"15|40|10"}));
  EXPECT_EQ(query_rows(trace_, times), QueryRows({"0|10", "20|40", "70|80", "90|"}));
  options.selection = {{}, DeviceId{2}};
  EXPECT_EQ(query_rows(trace_, times, options), QueryRows());
}

TEST_F(NamedQueries, PercentilesLieBetweenTheNearestValues) {
  const std::string numbers = " from (select column1 as x from (values (40), (10), (null), (20), (30)))";
  EXPECT_EQ(query_rows(trace_,
                       "select median(x), percentile(x, 0), percentile(x, 75), percentile(x, 100)" + numbers),
            QueryRows({"25|10|32.5|40"}));
  EXPECT_EQ(query_rows(trace_, "select median(x)" + numbers + " where x is null"), QueryRows({""}));
  EXPECT_THAT(query_error(trace_, "select percentile(x, 101)" + numbers),
              testing::HasSubstr("from 0 to 100"));
  EXPECT_THAT(query_error(trace_, "select percentile(x, x)" + numbers),
              testing::HasSubstr("the same in every row"));
  EXPECT_THAT(query_error(trace_, "select median(kernel) from runs"), testing::HasSubstr("got a text"));
}

TEST_F(NamedQueries, AnotherTraceHasItsOwnRowsAndSelection) {
  const TraceReader other(host_.path());
  QueryOptions options;
  options.others = {{"Old", &other, {{{0, 25}}}}};
  EXPECT_EQ(
      query_rows(trace_,
                 "select a.overlap_ns, b.overlap_ns from runs a join \"OLD\" . runs b using (id, kernel)",
                 options),
      QueryRows({"10|5"}));
  EXPECT_EQ(query_rows(trace_, "select count(*) from old.transfers", options), QueryRows({"2"}));
  EXPECT_EQ(query_rows(trace_, "select count(*) from old.devices natural join compute_units", options),
            QueryRows({"0"}));
  EXPECT_THAT(query_error(trace_, "select * from main.runs", {{}, {}, {{{0, 25}}}}),
              testing::HasSubstr("whatever is selected"));
  EXPECT_THAT(query_error(trace_, "delete from old.runs", options), testing::HasSubstr("may only read"));
  EXPECT_THAT(query_error(trace_, "select * from old.runs"), testing::HasSubstr("need --with"));
  for (const char* name : {"", "main", "2nd", "a b", "a\"b"}) {
    options.others.front().name = name;
    EXPECT_THAT(query_error(trace_, "select 1", options), testing::HasSubstr("cannot name a trace")) << name;
  }
}

TEST(OtherTraces, KeepTheirNulls) {
  TraceBuilder host;
  host.upload(host.buffer(64, "named"), 0, 10);
  host.upload(host.buffer(64), 10, 20);
  const TraceReader trace = host.finish();
  const TraceReader other(host.path());
  QueryOptions options;
  options.others = {{"old", &other, {}}};
  EXPECT_EQ(query_rows(trace, "select id, name from old.buffers", options), QueryRows({"1|named", "2|"}));
}

TEST_F(NamedQueries, ParametersKeepTheirTypes) {
  QueryOptions options;
  options.positional = {int64_t{1} << 60, 0.5, Cell(), Blob{std::string("\0a", 2)}};
  options.named = {{"name", "x'); --"}};
  Query query(trace_, "select ?, ?, ?, ?, :name", options);
  std::vector<Cell> expected = options.positional;
  expected.push_back(options.named["name"]);
  EXPECT_EQ(*query.next(), expected);
  EXPECT_EQ(query.next(), nullptr);
  EXPECT_EQ(query.next(), nullptr);
  EXPECT_EQ(query_error(trace_, "select ?"), "the query takes 1 parameter, and got 0");
  EXPECT_EQ(query_error(trace_, "select :n"), "the query's parameter :n has no value");
}

TEST_F(NamedQueries, AnEndlessOneCanBeInterrupted) {
  QueryOptions options;
  options.interrupted = [] { return true; };
  EXPECT_THAT(
      query_error(trace_, "with recursive n as (select 1 union all select 1 from n) select count(*) from n",
                  options),
      testing::HasSubstr("interrupted"));
}

TEST_F(NamedQueries, NothingButReadingIsAllowed) {
  const std::string other = host_.path() + ".other";
  for (const std::string& sql : QueryRows{"delete from _runs", "delete from runs", "drop view runs", "begin",
                                          "create temp table t (x)", "update _info set value = 1 returning 1",
                                          "attach '" + other + "' as o", "vacuum into '" + other + "'",
                                          "pragma journal_mode = wal", "select load_extension('x')"}) {
    EXPECT_THAT(query_error(trace_, sql), testing::HasSubstr("may only read")) << sql;
  }
  EXPECT_FALSE(std::filesystem::exists(other));
  EXPECT_EQ(query_error(trace_, "select 1; drop table _runs"), "bad SQL: give one statement at a time");
  EXPECT_EQ(query_error(trace_, " -- nothing"), "bad SQL: it holds no statement");
  EXPECT_EQ(query_error(trace_, "select abs(-9223372036854775807 - 1)"),
            "the query failed: integer overflow");
  EXPECT_THAT(query_error(trace_, "select * from run"), testing::HasSubstr("the views are transfers, runs"));
  EXPECT_EQ(query_rows(trace_, "select name from pragma_table_info('trace_info'); -- ok"),
            QueryRows({"key", "value"}));
}

TEST_F(NamedQueries, AStrangersViewIsNotRun) {
  Database(host_.path(), Database::Mode::write, "trace")
      .execute(
          "drop view runs; create view runs as with recursive n as (select 1 union all select 1 from n) "
          "select * from n");
  EXPECT_EQ(query_rows(TraceReader(host_.path()), "select count(*) from runs"), QueryRows({"2"}));
}

}  // namespace
}  // namespace xferprof
