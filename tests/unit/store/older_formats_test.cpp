#include "core/store/older_formats.h"

#include <gtest/gtest.h>

#include "core/common/error.h"
#include "core/store/schema.h"
#include "core/store/writer.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {
namespace {

class OlderFormat : public testing::Test {
 protected:
  OlderFormat() {
    TraceWriter writer(OutputFile(path_, Overwrite::no), "captured");
    Catalog& catalog = writer.catalog();
    const SiteId outer = catalog.intern_site({{}, catalog.intern("app.cpp"), {}, 20});
    catalog.intern_site({{}, catalog.intern("wrapper.cpp"), {}, 4, outer});
    xferprof::Run run;
    run.iterations = 7;
    for (run.start_ns = 0; run.start_ns < 300; run.start_ns += 100) {
      run.id = writer.new_event_id();
      run.end_ns = run.start_ns + 50;
      writer.add(run);
    }
    writer.commit();
  }

  void tamper(const std::string& sql) { Database(path_, Database::Mode::write, path_).execute(sql); }

  // As a format that did not yet have `first`, nor what was appended after it.
  void drop_columns_from(const std::string& table, const std::string& first) {
    const Database database(path_, Database::Mode::write, path_);
    // SQLite would refuse to drop a column that a view names.
    database.execute(
        "pragma writable_schema = on; delete from sqlite_master where type = 'view';"
        "pragma writable_schema = reset");
    for (std::string last; last != first; database.execute("alter table " + table + " drop column " + last)) {
      Statement row(database, "select name from pragma_table_info('" + table + "') order by cid desc");
      ASSERT_TRUE(row.step());
      last = row.text(0);
    }
  }

  ScratchFolder folder_;
  std::string path_ = folder_ / "trace.db";
};

TEST_F(OlderFormat, AColumnThatTheFileLacksIsUnknown) {
  EXPECT_EQ(TraceReader(path_).catalog().sites[SiteId{2}].outer, SiteId{1});
  EXPECT_EQ(TraceReader(path_).all<xferprof::Run>().at(2).iterations, 7);
  drop_columns_from("_runs", "iterations");
  drop_columns_from("_sites", "outer_site");
  const TraceReader trace(path_);
  EXPECT_EQ(trace.catalog().sites[SiteId{2}].outer, SiteId::none);
  EXPECT_EQ(trace.catalog().sites[SiteId{2}].line, 4);
  EXPECT_EQ(trace.all<xferprof::Run>().at(2).iterations, kUnknown);
  EXPECT_EQ(trace.database().scalar("select count(*) from _runs where iterations is null"), 3);
  Cursor<xferprof::Run> second = trace.rows_between<xferprof::Run>(2, 2);
  EXPECT_EQ(second.next()->start_ns, 100);
  Statement plan(trace.database(), "explain query plan select * from _runs where rowid between 2 and 2");
  ASSERT_TRUE(plan.step());
  EXPECT_NE(plan.text(3).find("PRIMARY KEY"), std::string_view::npos);
}

TEST_F(OlderFormat, AnAppendedTableThatTheFileLacksHasNoRows) {
  const Database database(path_, Database::Mode::read, path_);
  stand_in_for_appended(database, tables_sql() + "create table if not exists _later (a int, b int);");
  EXPECT_EQ(database.scalar("select count(b) from _later"), 0);
}

TEST_F(OlderFormat, LackingATableOfTheFirstFormatIsDamage) {
  tamper("drop table _dependencies");
  EXPECT_THROW(TraceReader{path_}, Error);
}

TEST_F(OlderFormat, LackingAColumnBeforeTheLastIsDamage) {
  tamper("alter table _runs drop column allowed_cus");
  EXPECT_THROW(TraceReader{path_}, Error);
}

TEST_F(OlderFormat, SitesThatCallEachOtherAreDamage) {
  tamper("update _sites set outer_site = 2 where id = 1");
  EXPECT_THROW(TraceReader{path_}, Error);
}

}  // namespace
}  // namespace xferprof
