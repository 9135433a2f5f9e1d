#include "core/store/packed_tables.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <utility>

namespace xferprof {
namespace {

constexpr size_t kMostParameters = 999;     // of SQLite 3.31
constexpr size_t kMostRowsAtOnce = 30;      // more gain nothing
constexpr size_t kValuesInBatch = 1 << 16;  // a few ms of work
constexpr size_t kStripHead = 3;            // lane, first, at_ns

size_t count_columns(const Database& database, const std::string& table) {
  return sqlite3_column_count(Statement(database, "select * from " + table).handle());
}

}  // namespace

std::string insert_sql(std::string_view table, size_t columns, size_t rows, bool may_repeat) {
  std::string values = "(?";
  for (size_t at = 1; at < columns; ++at) values += ",?";
  // Without "or ignore" or "or fail", SQLite keeps an undo log for each statement of several rows.
  std::string sql =
      fmt::format("insert or {} into {} values {})", may_repeat ? "ignore" : "fail", table, values);
  for (size_t at = 1; at < rows; ++at) sql += "," + values + ")";
  return sql;
}

IntegerTable::IntegerTable(const Database& database, const std::string& table, bool may_repeat)
    : columns_(count_columns(database, table)),
      bound_(std::min(kMostParameters / columns_, kMostRowsAtOnce) * columns_, kUnknown),
      values_in_batch_(kValuesInBatch / bound_.size() * bound_.size()),
      many_(database, insert_sql(table, columns_, bound_.size() / columns_, may_repeat)),
      one_(database, insert_sql(table, columns_, 1, may_repeat)) {
  database.execute("delete from " + table);
}

void IntegerTable::take_gathered() {
  if (inserted_.valid()) std::exchange(inserted_, {}).get();
  batch_.swap(gathered_);
  gathered_.clear();
}

void IntegerTable::send() {
  take_gathered();
  if (!many_.database().is_being_written()) return insert_batch();
  inserted_ = many_.database().in_background([this] { insert_batch(); });
}

void IntegerTable::flush() {
  take_gathered();
  insert_batch();
}

void IntegerTable::insert_batch() {
  auto value = batch_.begin();
  while (static_cast<size_t>(batch_.end() - value) >= bound_.size()) {
    // Most values repeat from one statement to the next, and a parameter stays bound.
    for (size_t at = 0; at < bound_.size(); ++at, ++value) {
      if (bound_[at] != *value) many_.bind(static_cast<int>(at), bound_[at] = *value);
    }
    many_.step();
  }
  while (value != batch_.end()) {
    for (size_t at = 0; at < columns_; ++at) one_.bind(static_cast<int>(at), *value++);
    one_.step();
  }
}

void StripTable::add(int64_t lane, Interval time, std::initializer_list<int64_t> values) {
  Lane& open = lanes_[lane];
  if (open.row.size() == table_.columns() || open.end_ns != time.start_ns) write(open.row);
  if (open.row.empty()) open.row = {lane, open.count, time.start_ns};
  open.row.push_back(time.end_ns - open.row[kStripHead - 1]);
  open.row.insert(open.row.end(), values);
  open.end_ns = time.end_ns;
  ++open.count;
}

void StripTable::write(std::vector<int64_t>& row) {
  if (row.empty()) return;
  row.resize(table_.columns(), kUnknown);
  table_.add(row);
  row.clear();
}

void StripTable::finish() {
  for (auto& [lane, open] : lanes_) write(open.row);
  table_.flush();
}

void PackedColumn::add(EventId id, int64_t value) {
  const int64_t block = number(id) / kIdsInRow;
  if (row_.empty() || row_.front() != block) {
    if (!row_.empty()) table_.add(row_);
    row_.assign(1 + kIdsInRow, kUnknown);
    row_.front() = block;
  }
  row_[1 + number(id) % kIdsInRow] = value;
}

void PackedColumn::finish() {
  if (!row_.empty()) table_.add(row_);
  table_.flush();
}

void MarkedColumn::add(uint32_t event, uint32_t value) {
  if (value == value_ || event <= event_) return;
  table_.add({event_ = event, (value_ = value) == 0 ? kUnknown : int64_t{value}});
}

}  // namespace xferprof
