// Reads a trace: the catalog at once, the large tables as streams.
#pragma once

#include <optional>

#include "core/store/catalog.h"
#include "core/store/database.h"
#include "core/store/rows.h"
#include "core/store/selection.h"

namespace xferprof {

// `stored` is by id; for run arguments by run, and for dependencies by their later event.
// `by_sim_start` is for transfers and runs.
enum class Order { stored, by_start, by_sim_start };

// Less of a table, for a pass over millions of rows: fetching columns is most of what reading costs.
struct Narrowing {
  std::vector<std::string_view> unread;  // columns of tables.sql; their fields come back as if NULL or 0
  std::string condition;                 // SQL that the rows must also meet
};

// The rows of one table, one at a time. Row is any struct of rows.h.
template <class Row>
class Cursor {
 public:
  // The row is valid until the next call; null after the last.
  const Row* next();

 private:
  friend class TraceReader;
  Cursor(Statement statement, Selection selection, uint64_t unread = 0)
      : source_(new Source{std::move(selection), unread, false, {}, std::move(statement)}) {}

  struct Source {
    bool read(Row& row);
    void read_ahead();

    Selection selection;
    uint64_t unread;  // a bit for each column
    bool finished;
    std::vector<Row> ahead;
    Statement statement;  // its end waits for the job that uses all of the above
  };

  std::unique_ptr<Source> source_;
  std::shared_future<void> reading_;
  std::vector<Row> rows_;
  size_t taken_ = 0;  // of those; or, while there are none, of the rows that were read one by one
  Row row_;
};

class TraceReader {
 public:
  // Throws Error, naming the file, if it is missing, no trace, damaged or from a later version.
  explicit TraceReader(const std::string& path);
  // The rows of the database, with another catalog than the one that it holds.
  TraceReader(Database database, Catalog catalog);

  const Catalog& catalog() const { return catalog_; }
  const Database& database() const { return database_; }
  // 0 if the catalog is the file's. Otherwise only copies of this reader have the same number.
  uint64_t catalog_edition() const { return catalog_edition_; }
  // The length of the whole recording, set-up included.
  Ns duration_ns() const;

  // The rows that touch the selection, unclipped. A device selects operations, buffers and idle gaps; windows
  // select rows that have times. Order::by_start sorts on disk, in constant memory.
  template <class Row>
  Cursor<Row> rows(const Selection& selection = {}, Order order = Order::stored,
                   const Narrowing& narrowing = {}) const;

  // The rows whose stored order's key lies in [first, last]; found by index.
  template <class Row>
  Cursor<Row> rows_between(uint32_t first, uint32_t last) const;

  template <class Row>
  int64_t count() const;

  template <class Row, class Action>
  void for_each(const Selection& selection, Order order, Action&& action) const {
    Cursor<Row> cursor = rows<Row>(selection, order);
    while (const Row* row = cursor.next()) action(*row);
  }

  template <class Row>
  std::vector<Row> all(const Selection& selection = {}, Order order = Order::stored) const {
    std::vector<Row> result;
    for_each<Row>(selection, order, [&](const Row& row) { result.push_back(row); });
    return result;
  }

  template <class Row>
  std::optional<Row> find(decltype(Row::id) id) const {
    Cursor<Row> cursor = rows_between<Row>(number(id), number(id));
    const Row* row = cursor.next();
    return row == nullptr ? std::nullopt : std::optional<Row>(*row);
  }

 private:
  Database database_;
  Catalog catalog_;
  uint64_t catalog_edition_ = 0;
};

}  // namespace xferprof
