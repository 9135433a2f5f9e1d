#include "core/store/writer.h"

#include <algorithm>
#include <tuple>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/version.h"
#include "core/store/columns.h"
#include "core/store/older_formats.h"
#include "core/store/schema.h"

namespace xferprof {
namespace {

using columns::Layout;

// Hands each column of a row to `sink`, ids and codes as integers.
template <class Sink>
class RowEncoder {
 public:
  explicit RowEncoder(Sink sink) : sink_(sink) {}

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (write(fields), ...);
  }
  void anchor(Ns time_ns) { sink_(anchor_ns_ = time_ns); }
  template <class... Times>
  void after_anchor(Times... times) {
    (sink_(known(times) ? times - anchor_ns_ : kUnknown), ...);
  }

 private:
  template <class Field>
  void write(const Field& field) {
    if constexpr (columns::kIsId<Field>) {
      sink_(field == Field::none ? kUnknown : int64_t{number(field)});
    } else if constexpr (std::is_scalar_v<Field>) {
      sink_(static_cast<int64_t>(field));
    } else {
      sink_(field);
    }
  }

  Sink sink_;
  Ns anchor_ns_ = 0;
};

template <class Row, class Sink>
void encode(const Row& row, Sink sink) {
  RowEncoder<Sink> encoder(sink);
  Layout<Row>::visit(encoder, row);
}

template <class Row>
size_t column_count() {
  size_t count = 0;
  encode(Row{}, [&](const auto&) { ++count; });
  return count;
}

std::string insert_sql(std::string_view table, size_t columns, size_t rows) {
  std::string values = "(?";
  for (size_t i = 1; i < columns; ++i) values += ",?";
  // Without "or ignore" or "or fail", SQLite keeps an undo log for each statement of several rows.
  const bool may_repeat = table == Layout<RunArg>::kTable || table == Layout<Dependency>::kTable;
  std::string sql =
      fmt::format("insert or {} into {} values {})", may_repeat ? "ignore" : "fail", table, values);
  for (size_t i = 1; i < rows; ++i) sql += "," + values + ")";
  return sql;
}

void bind_any(Statement& statement, int at, int64_t value) { statement.bind(at, value); }

void bind_any(Statement& statement, int at, const std::string& value) {
  statement.bind_text(at, valid_utf8(value));
}

void bind_any(Statement& statement, int at, const std::optional<double>& value) {
  value ? statement.bind_real(at, *value) : statement.bind(at, kUnknown);
}

void write_pairs(const Database& database, const std::string& table,
                 const std::map<std::string, std::string>& pairs) {
  Statement insert(database, insert_sql(table, 2, 1));
  for (const auto& [key, value] : pairs) {
    bind_any(insert, 0, key);
    bind_any(insert, 1, value);
    insert.step();
  }
}

// `schema` is "main." or "temp.".
void write_catalog(const Database& database, const std::string& schema, const Catalog& catalog) {
  Statement insert_text(database, "insert into " + schema + "_texts (text) values (?)");
  for (const std::string& text : catalog.texts()) {
    insert_text.bind_text(0, text);
    insert_text.step();
  }
  write_pairs(database, schema + "_info", catalog.info);
  write_pairs(database, schema + "_cache", catalog.cache);
  columns::for_each_table(catalog, [&](const auto& table) {
    using Row = typename std::decay_t<decltype(table)>::value_type;
    Statement insert(database, insert_sql(schema + Layout<Row>::kTable, column_count<Row>(), 1));
    for (const Row& row : table) {
      int at = 0;
      encode(row, [&](const auto& value) { bind_any(insert, at++, value); });
      insert.step();
    }
  });
}

using StreamedRows =
    std::tuple<Transfer, Run, Call, RunArg, Dependency, Buffer, Range, KernelTraffic, Stall, IdleGap>;

template <class Row, size_t index = 0>
constexpr size_t batch_index() {
  if constexpr (std::is_same_v<Row, std::tuple_element_t<index, StreamedRows>>) {
    return index;
  } else {
    return batch_index<Row, index + 1>();
  }
}

template <class Row>
Ns latest_time_ns(const Row& row) {
  if constexpr (std::is_base_of_v<Operation, Row>) {
    return std::max({row.queued_ns, row.submit_ns, row.start_ns, row.end_ns});
  } else if constexpr (std::is_same_v<Row, Call> || std::is_same_v<Row, Range>) {
    return std::max(row.start_ns, row.end_ns);
  } else {
    return 0;
  }
}

}  // namespace

// Inserts the rows of one table many to a statement, which is several times faster than one by one.
class TraceWriter::Batch {
 public:
  Batch(const Database& database, const char* table, size_t columns)
      : many_(database, insert_sql(table, columns, kRows)),
        one_(database, insert_sql(table, columns, 1)),
        columns_(columns),
        values_(columns * kRows, kUnknown) {}

  // Most columns repeat from one statement to the next, and a parameter stays bound.
  void put(int64_t value) {
    if (values_[used_] != value) many_.bind(static_cast<int>(used_), values_[used_] = value);
    if (++used_ < values_.size()) return;
    used_ = 0;
    many_.step();
  }

  void flush() {
    for (size_t at = 0; at < used_; ++at) {
      one_.bind(static_cast<int>(at % columns_), values_[at]);
      if ((at + 1) % columns_ == 0) one_.step();
    }
    used_ = 0;
  }

 private:
  static constexpr size_t kRows = 30;  // SQLite 3.31 allows 999 parameters
  Statement many_;
  Statement one_;
  size_t columns_;
  std::vector<int64_t> values_;
  size_t used_ = 0;
};

TraceWriter::TraceWriter(OutputFile output, std::string_view origin)
    : output_(std::move(output)), database_(output_.temporary_path(), Database::Mode::write, output_.path()) {
  // No rollback journal and no syncs: the file is thrown away unless it is committed, which syncs it.
  database_.execute("pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -32768; begin");
  create_schema(database_);
  const auto add_batch = [&](auto row) {
    using Row = decltype(row);
    batches_.push_back(std::make_unique<Batch>(database_, Layout<Row>::kTable, column_count<Row>()));
  };
  std::apply([&](auto... rows) { (add_batch(rows), ...); }, StreamedRows{});
  catalog_.info = {{"version", version()}, {"origin", std::string(origin)}};
}

TraceWriter::~TraceWriter() = default;

template <class Row>
void TraceWriter::add(const Row& row) {
  extend_to(latest_time_ns(row));
  Batch& batch = *batches_[batch_index<Row>()];
  encode(row, [&](int64_t value) { batch.put(value); });
}

void TraceWriter::extend_to(Ns end_ns) { duration_ns_ = std::max(duration_ns_, end_ns); }

void TraceWriter::flush() {
  for (const auto& batch : batches_) batch->flush();
  catalog_.info["duration_ns"] = std::to_string(duration_ns_);
}

TraceReader TraceWriter::read() {
  flush();
  return {database_, catalog_};
}

void TraceWriter::commit() {
  flush();
  write_catalog(database_, "main.", catalog_);
  database_.execute("commit");
  output_.commit();
}

void show_catalog_to_sql(const TraceReader& trace) {
  std::vector<std::string> tables = {"_texts", "_info", "_cache"};
  columns::for_each_table(trace.catalog(), [&](const auto& table) {
    tables.emplace_back(Layout<typename std::decay_t<decltype(table)>::value_type>::kTable);
  });
  const bool own = trace.catalog_edition() != 0;
  for (const std::string& table : tables) {
    drop_stand_in(trace.database(), table);
    if (own) trace.database().execute("create temp table " + table_definition(table));
  }
  if (own) write_catalog(trace.database(), "temp.", trace.catalog());
  stand_in_for_appended(trace.database(), tables_sql());
}

template void TraceWriter::add(const Transfer&);
template void TraceWriter::add(const Run&);
template void TraceWriter::add(const Call&);
template void TraceWriter::add(const RunArg&);
template void TraceWriter::add(const Dependency&);
template void TraceWriter::add(const Buffer&);
template void TraceWriter::add(const Range&);
template void TraceWriter::add(const KernelTraffic&);
template void TraceWriter::add(const Stall&);
template void TraceWriter::add(const IdleGap&);

}  // namespace xferprof
