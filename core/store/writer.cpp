#include "core/store/writer.h"

#include <algorithm>
#include <tuple>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/version.h"
#include "core/store/columns.h"
#include "core/store/older_formats.h"
#include "core/store/packed_tables.h"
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

using StreamedRows = std::tuple<Transfer, Run, Call, RunArg, Dependency, Buffer, Range, KernelTraffic, Stall,
                                StateSpan, StackSample, HostWait>;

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

class TraceWriter::Batch : public IntegerTable {
  using IntegerTable::IntegerTable;
};

TraceWriter::TraceWriter(OutputFile output, std::string_view origin)
    : output_(std::move(output)), database_(output_.temporary_path(), Database::Mode::write, output_.path()) {
  // No rollback journal and no syncs: the file is thrown away unless it is committed, which syncs it.
  database_.execute("pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -32768; begin");
  create_schema(database_);
  const auto add_batch = [&](auto row) {
    using Row = decltype(row);
    constexpr bool kMayRepeat = std::is_same_v<Row, RunArg> || std::is_same_v<Row, Dependency>;
    batches_.push_back(std::make_unique<Batch>(database_, Layout<Row>::kTable, kMayRepeat));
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
template void TraceWriter::add(const StateSpan&);
template void TraceWriter::add(const StackSample&);
template void TraceWriter::add(const HostWait&);

}  // namespace xferprof
