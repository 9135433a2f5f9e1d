#include "core/store/reader.h"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/store/columns.h"
#include "core/store/older_formats.h"
#include "core/store/schema.h"

namespace xferprof {
namespace {

using columns::Layout;

// Nine years. Bounding what a damaged file may claim keeps every sum and difference of a few times in range.
constexpr Ns kLargestTimeNs = Ns{1} << 58;

constexpr size_t kRowsInBatch = 8192;  // a few ms of work

[[noreturn]] void fail_value() { fail("the trace is damaged: a column holds a value that cannot be"); }

class RowDecoder {
 public:
  RowDecoder(const Statement& statement, uint64_t unread) : statement_(statement), unread_(unread) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    ((skips() ? clear(fields) : read(fields)), ...);
  }
  void anchor(Ns& time_ns) { time_ns = anchor_ns_ = read_time(); }
  template <class... Times>
  void after_anchor(Times&... times) {
    ((times = offset(read_time())), ...);
  }

 private:
  bool skips() {
    const bool unread = (unread_ & 1) != 0;
    unread_ >>= 1;
    return unread;
  }
  static void clear(int64_t& field) { field = kUnknown; }
  template <class Field>
  static void clear(Field& field) {
    field = {};
  }

  Ns read_time() {
    if (skips()) return kUnknown;
    const Ns time_ns = statement_.integer(column_++);
    if (known(time_ns) && std::abs(time_ns) > kLargestTimeNs) fail_value();
    return time_ns;
  }
  Ns offset(Ns delta_ns) const {
    return known(anchor_ns_) && known(delta_ns) ? anchor_ns_ + delta_ns : kUnknown;
  }

  void read(int64_t& field) { field = statement_.integer(column_++); }
  void read(bool& field) { field = statement_.integer(column_++) == 1; }
  void read(std::string& field) { field = valid_utf8(statement_.text(column_++)); }
  void read(std::optional<double>& field) {
    field = statement_.is_null(column_) ? std::nullopt : std::optional(statement_.real(column_));
    ++column_;
  }
  template <class Enum>
  void read(Enum& field) {
    const int64_t value = statement_.integer(column_++);
    if constexpr (!columns::kIsId<Enum>) {
      constexpr unsigned kCount = code_count<Enum>();
      if (known(value) && static_cast<uint64_t>(value) >= kCount) fail_value();
    }
    field = static_cast<Enum>(known(value) ? value : 0);
  }

  const Statement& statement_;
  uint64_t unread_;
  int column_ = 0;
  Ns anchor_ns_ = kUnknown;
};

template <class Row>
void decode(const Statement& statement, Row& row, uint64_t unread = 0) {
  RowDecoder decoder(statement, unread);
  Layout<Row>::visit(decoder, row);
}

template <class Row>
void append(std::vector<Row>& table, const Row& row) {
  table.push_back(row);
}

template <class Row>
void append(IdTable<Row>& table, const Row& row) {
  if (table.add(row) != row.id) fail_dangling_id();
}

std::map<std::string, std::string> read_pairs(const Database& database, const std::string& table) {
  std::map<std::string, std::string> pairs;
  for (Statement row(database, "select key, value from " + table); row.step();) {
    pairs[valid_utf8(row.text(0))] = valid_utf8(row.text(1));
  }
  return pairs;
}

Catalog read_catalog(const Database& database) {
  check_schema(database);
  stand_in_for_appended(database, tables_sql());
  Catalog catalog;
  for (Statement row(database, "select id, text from _texts order by id"); row.step();) {
    if (number(catalog.intern(row.text(1))) != row.integer(0)) fail_dangling_id();
  }
  catalog.info = read_pairs(database, "_info");
  catalog.cache = read_pairs(database, "_cache");
  columns::for_each_table(catalog, [&](auto& table) {
    using Row = typename std::decay_t<decltype(table)>::value_type;
    Row row;
    for (Statement statement(database, fmt::format("select * from {}", Layout<Row>::kTable));
         statement.step();) {
      decode(statement, row);
      append(table, row);
    }
  });
  for (const Site& site : catalog.sites) {
    if (site.outer >= site.id) fail_value();  // a walk outwards might never end
  }
  return catalog;
}

Database open_for_reading(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) fail("cannot read {}: {}", path, std::strerror(errno));
  if (!S_ISREG(file.st_mode)) fail("{} is not an xferprof trace: it is not a regular file", path);
  return {path, Database::Mode::read, path};
}

// What to select, and a bit for each column that it leaves out.
std::pair<std::string, uint64_t> column_list(const Database& database, const char* table,
                                             const std::vector<std::string_view>& unread) {
  if (unread.empty()) return {"*", 0};
  std::pair<std::string, uint64_t> result;
  uint64_t bit = 1;
  for (Statement column(
           database, fmt::format(R"(select name, printf('"%w"', name) from pragma_table_info('{}'))", table));
       column.step(); bit <<= 1) {
    if (std::find(unread.begin(), unread.end(), column.text(0)) != unread.end()) {
      result.second |= bit;
    } else {
      result.first += fmt::format("{}{}", result.first.empty() ? "" : ", ", column.text(1));
    }
  }
  return result;
}

template <class Row>
constexpr bool kIsOperation = std::is_base_of_v<Operation, Row>;
template <class Row>
constexpr bool kHasSpan =
    kIsOperation<Row> || std::is_same_v<Row, Call> || std::is_same_v<Row, Range> ||
    std::is_same_v<Row, StateSpan> || std::is_same_v<Row, HostWait> || std::is_same_v<Row, IdleGap>;
template <class Row>
constexpr bool kHasDevice = kIsOperation<Row> || std::is_base_of_v<KernelActivity, Row> ||
                            std::is_same_v<Row, Buffer> || std::is_same_v<Row, IdleGap>;
template <class Row>
constexpr const char* kKey = std::is_same_v<Row, RunArg>       ? "run"
                             : std::is_same_v<Row, Dependency> ? "after"
                             : std::is_same_v<Row, IdleGap>    ? "cu"
                                                               : "rowid";

template <class Row>
std::string source_of() {
  return std::is_same_v<Row, IdleGap> ? idle_gap_rows() : Layout<Row>::kTable;
}

template <class Row>
bool in_windows(const Selection& selection, const Row& row) {
  if constexpr (kIsOperation<Row>) {
    const Ns start_ns = known(row.start_ns) ? row.start_ns : std::max(row.queued_ns, row.submit_ns);
    return known(start_ns) ? selection.touches(start_ns, row.end_ns)
                           : selection.touches(row.sim_start_ns, row.sim_end_ns);
  } else if constexpr (kHasSpan<Row>) {
    return selection.touches(row.start_ns, row.end_ns);
  } else if constexpr (std::is_same_v<Row, StackSample>) {
    return selection.touches(row.time_ns, row.time_ns);
  } else if constexpr (std::is_same_v<Row, Buffer>) {
    return selection.touches(row.alloc_ns, row.free_ns);
  } else {
    return true;
  }
}

}  // namespace

template <class Row>
bool Cursor<Row>::Source::read(Row& row) {
  while (!finished && statement.step()) {
    decode(statement, row, unread);
    if constexpr (kIsOperation<Row>) {
      if (known(row.end_ns) && row.end_ns < row.start_ns) fail_value();
    }
    if (in_windows(selection, row)) return true;
  }
  finished = true;
  return false;
}

template <class Row>
void Cursor<Row>::Source::read_ahead() {
  ahead.resize(kRowsInBatch);
  size_t count = 0;
  while (count < ahead.size() && read(ahead[count])) ++count;
  ahead.resize(count);
}

// Most cursors are short. Of a trace that is being built, a long one goes on in batches, each read while the
// one before it is used.
template <class Row>
const Row* Cursor<Row>::next() {
  if (taken_ < rows_.size()) return &rows_[taken_++];
  const Database& database = source_->statement.database();
  if (reading_.valid()) {
    std::exchange(reading_, {}).get();
  } else if (!database.is_being_written() || source_->finished || ++taken_ < kRowsInBatch) {
    return source_->read(row_) ? &row_ : nullptr;
  } else {
    source_->read_ahead();
  }
  rows_.swap(source_->ahead);
  if (!source_->finished)
    reading_ = database.in_background([source = source_.get()] { source->read_ahead(); });
  taken_ = 0;
  return rows_.empty() ? nullptr : &rows_[taken_++];
}

TraceReader::TraceReader(const std::string& path)
    : database_(open_for_reading(path)), catalog_(read_catalog(database_)) {}

TraceReader::TraceReader(Database database, Catalog catalog)
    : database_(std::move(database)), catalog_(std::move(catalog)) {
  static std::atomic<uint64_t> editions = 0;
  catalog_edition_ = ++editions;
}

Ns TraceReader::duration_ns() const {
  return std::clamp<Ns>(catalog_.info_number("duration_ns"), 0, kLargestTimeNs);
}

template <class Row>
Cursor<Row> TraceReader::rows(const Selection& selection, Order order, const Narrowing& narrowing) const {
  const auto [list, unread] = column_list(database_, Layout<Row>::kTable, narrowing.unread);
  std::string sql = fmt::format("select {} from {} where ({})", list, source_of<Row>(),
                                narrowing.condition.empty() ? "1" : narrowing.condition);
  if (kHasDevice<Row> && selection.device != DeviceId::none) {
    sql += fmt::format(" and device = {}", number(selection.device));
  }
  // Where the simulator's is the only clock, windows are on that.
  const bool simulated = kIsOperation<Row> && catalog_.info_text("clock") == "simulated";
  if (kHasSpan<Row> && !selection.windows.empty() && !simulated) {
    const Interval hull = selection.hull();
    sql += fmt::format(" and at_ns < {} and (end_dt is null or at_ns + end_dt >= {})", hull.end_ns,
                       hull.start_ns);
  }
  if (std::is_same_v<Row, StackSample> && !selection.windows.empty())
    sql += fmt::format(" and at_ns between {} and {}", selection.hull().start_ns, selection.hull().end_ns);
  const char* start = kHasSpan<Row> || std::is_same_v<Row, StackSample> ? "at_ns, "
                      : std::is_same_v<Row, Buffer>                     ? "alloc_ns, "
                                                                        : "";
  if (kIsOperation<Row> && order == Order::by_sim_start) start = "sim_start_ns, ";
  sql += fmt::format(" order by {}{}", order == Order::stored ? "" : start, kKey<Row>);
  return {Statement(database_, sql), selection, unread};
}

template <class Row>
Cursor<Row> TraceReader::rows_between(uint32_t first, uint32_t last) const {
  return {Statement(database_, fmt::format("select * from {0} where {1} between {2} and {3} order by {1}",
                                           source_of<Row>(), kKey<Row>, first, last)),
          {}};
}

template <class Row>
int64_t TraceReader::count() const {
  return database_.scalar(fmt::format("select count(*) from {}", source_of<Row>()));
}

#define XFERPROF_READABLE(Row)                                                                  \
  template class Cursor<Row>;                                                                   \
  template Cursor<Row> TraceReader::rows<Row>(const Selection&, Order, const Narrowing&) const; \
  template Cursor<Row> TraceReader::rows_between<Row>(uint32_t, uint32_t) const;                \
  template int64_t TraceReader::count<Row>() const
XFERPROF_READABLE(Transfer);
XFERPROF_READABLE(Run);
XFERPROF_READABLE(Call);
XFERPROF_READABLE(RunArg);
XFERPROF_READABLE(Dependency);
XFERPROF_READABLE(Buffer);
XFERPROF_READABLE(Range);
XFERPROF_READABLE(KernelTraffic);
XFERPROF_READABLE(Stall);
XFERPROF_READABLE(StateSpan);
XFERPROF_READABLE(StackSample);
XFERPROF_READABLE(HostWait);
XFERPROF_READABLE(IdleGap);

}  // namespace xferprof
