// Times the stages of building a trace beside plain SQLite: trace_cost JOURNAL TRACE. It prints JSON, in
// seconds.
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "core/analysis/finalise.h"
#include "core/ingest/ingest.h"
#include "core/journal/clock.h"

namespace {

using namespace xferprof;

constexpr const char* kTables[] = {"_transfers", "_runs", "_calls", "_run_args", "_dependencies"};

template <class Work>
double seconds_for(Work work) {
  const int64_t start_ns = journal::now_ns();
  work();
  return static_cast<double>(journal::now_ns() - start_ns) / 1e9;
}

// As many rows of as many columns, one prepared statement for each table, with no index.
double plain_inserts(const Database& trace, const std::string& path) {
  const OutputFile file(path, Overwrite::yes);
  const Database plain(file.temporary_path(), Database::Mode::write, path);
  plain.execute("pragma journal_mode = off; pragma synchronous = off; begin");
  double seconds = 0;
  for (const char* table : kTables) {
    const int64_t rows = trace.scalar(fmt::format("select count(*) from {}", table));
    const auto columns =
        static_cast<int>(trace.scalar(fmt::format("select count(*) from pragma_table_info('{}')", table)));
    std::string names = "c0";
    std::string marks = "?";
    for (int i = 1; i < columns; ++i) {
      names += fmt::format(", c{}", i);
      marks += ", ?";
    }
    plain.execute(fmt::format("create table {} ({})", table, names));
    Statement insert(plain, fmt::format("insert into {} values ({})", table, marks));
    seconds += seconds_for([&] {
      for (int64_t row = 0; row < rows; ++row) {
        for (int i = 0; i < columns; ++i) insert.bind(i, i < 3 ? row : i);
        insert.step();
      }
    });
  }
  return seconds + seconds_for([&] { plain.execute("commit"); });
}

void scan(const Database& trace) {
  for (const char* table : kTables)
    for (Statement row(trace, fmt::format("select * from {}", table)); row.step();)
      for (int i = 0; i < sqlite3_column_count(row.handle()); ++i) row.integer(i);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return fmt::print(stderr, "usage: trace_cost JOURNAL TRACE\n"), 2;
  TraceWriter writer(OutputFile(argv[2], Overwrite::yes), "captured");
  const double rows = seconds_for([&] { ingest::JournalIngest(argv[1], writer).finish(); });
  const double finalising = seconds_for([&] { finalise(writer); });
  const double committing = seconds_for([&] { writer.commit(); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const TraceReader trace(argv[2]);
  fmt::print(
      R"({{"rows": {}, "finalising": {}, "committing": {}, "peak_kib": {}, "inserts": {}, "scan": {}}})",
      rows, finalising, committing, usage.ru_maxrss,
      plain_inserts(trace.database(), std::string(argv[2]) + ".plain"),
      seconds_for([&] { scan(trace.database()); }));
}
