// Writes the derived tables that have a value for every operation. A row of SQLite costs more than such a
// value does, so these put several into one row, or store only changes. schema.cpp has the SQL that unpacks.
#pragma once

#include <initializer_list>
#include <map>
#include <vector>

#include "core/store/database.h"
#include "core/store/ids.h"

namespace xferprof {

inline constexpr int kStretchesInRow = 8;
inline constexpr int kIdsInRow = 16;
// In _gaps, a lane is the number of a device, plus this times that of a CU.
inline constexpr int64_t kLanesOfACu = 1 << 20;

// An insert of that many rows. With `may_repeat`, a row whose key is taken is dropped.
std::string insert_sql(std::string_view table, size_t columns, size_t rows, bool may_repeat = false);

// Empties a table of integers and fills it, many rows to a statement, which is several times faster than one
// by one. kUnknown is NULL.
class IntegerTable {
 public:
  IntegerTable(const Database& database, const std::string& table, bool may_repeat = false);
  IntegerTable(const IntegerTable&) = delete;
  IntegerTable& operator=(const IntegerTable&) = delete;

  // The next column.
  void put(int64_t value) {
    gathered_.push_back(value);
    if (gathered_.size() == values_in_batch_) send();
  }
  template <class Row = std::initializer_list<int64_t>>
  void add(const Row& row) {
    for (const int64_t value : row) put(value);
  }
  void flush();
  size_t columns() const { return columns_; }

 private:
  void take_gathered();
  void send();
  void insert_batch();

  size_t columns_;
  std::vector<int64_t> bound_;  // to many_
  size_t values_in_batch_;
  std::vector<int64_t> gathered_;
  std::vector<int64_t> batch_;
  std::shared_future<void> inserted_;
  // Their end waits for the job that uses all of the above.
  Statement many_;
  Statement one_;
};

// Stretches of time with a few values each; those that follow one another share a row. See @strip.
class StripTable {
 public:
  StripTable(const Database& database, const std::string& table) : table_(database, table) {}

  // Each lane is a strip of its own, whose stretches come in order of time.
  void add(int64_t lane, Interval time, std::initializer_list<int64_t> values);
  void finish();

 private:
  struct Lane {
    std::vector<int64_t> row;  // not yet written
    int64_t count = 0;
    Ns end_ns = 0;
  };

  void write(std::vector<int64_t>& row);

  IntegerTable table_;
  std::map<int64_t, Lane> lanes_;
};

// A value for some events, which come in order of id. See @packed.
class PackedColumn {
 public:
  PackedColumn(const Database& database, const std::string& table) : table_(database, table) {}

  void add(EventId id, int64_t value);
  void finish();

 private:
  IntegerTable table_;
  std::vector<int64_t> row_;
};

// An id for every event, stored where it changes. Events come in order of id. See @marked.
class MarkedColumn {
 public:
  MarkedColumn(const Database& database, const std::string& table) : table_(database, table) {}

  // 0 is NULL.
  void add(uint32_t event, uint32_t value);
  void finish() { table_.flush(); }

 private:
  IntegerTable table_;
  uint32_t event_ = 0;
  uint32_t value_ = 0;
};

}  // namespace xferprof
