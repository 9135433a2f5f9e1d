#include "core/store/sql_macros.h"

#include <fmt/core.h>

#include <map>
#include <sstream>

#include "core/store/codes.h"
#include "core/store/packed_tables.h"

namespace xferprof {
namespace {

constexpr std::string_view kCommonColumns =
    "o.id, o.process as process_id, o.thread as thread_id, o.device as device_id, o.call as call_id, "
    "@Api(o.api) as api, o.at_ns + o.queued_dt as queued_ns, o.at_ns + o.submit_dt as submit_ns, "
    "o.at_ns + o.start_dt as start_ns, o.at_ns + o.end_dt as end_ns, @Timing(o.start_timing) as "
    "start_timing, "
    "@Timing(o.end_timing) as end_timing, o.end_error_ns, o.sim_start_ns, o.sim_end_ns, "
    "@Status(o.status) as status";

std::string decode_sql(std::string_view code, std::string_view column) {
#define XFERPROF_ENTRY(Code) \
  { #Code, kCodeNames < Code> }
  static const std::map<std::string_view, std::string_view> lists = {
      XFERPROF_ENTRY(Api),           XFERPROF_ENTRY(Status),         XFERPROF_ENTRY(Timing),
      XFERPROF_ENTRY(TransferKind),  XFERPROF_ENTRY(Direction),      XFERPROF_ENTRY(CuSource),
      XFERPROF_ENTRY(Access),        XFERPROF_ENTRY(AccessSource),   XFERPROF_ENTRY(DeviceMode),
      XFERPROF_ENTRY(Severity),      XFERPROF_ENTRY(MemoryKind),     XFERPROF_ENTRY(RunKind),
      XFERPROF_ENTRY(CallRole),      XFERPROF_ENTRY(DependencyKind), XFERPROF_ENTRY(IdleCause),
      XFERPROF_ENTRY(PortDirection), XFERPROF_ENTRY(StallKind),      XFERPROF_ENTRY(StallSource),
      XFERPROF_ENTRY(HostState)};
#undef XFERPROF_ENTRY
  std::string sql = fmt::format("case {}", column);
  std::string_view name;
  for (unsigned index = 0; !(name = code_name(lists.at(code), index)).empty(); ++index) {
    if (name != "unknown") sql += fmt::format(" when {} then '{}'", index, name);
  }
  return sql + " end";
}

// A mode other than 0 is an emulation, whose wall times are no durations.
constexpr std::string_view kDerivedColumns =
    "case when coalesce(o.device, 0) not in (select id from _devices where mode <> 0) then o.end_dt - "
    "o.start_dt end "
    "as duration_ns, @marked(_iteration_marks o.id) as iteration_id, "
    "@marked(_range_marks o.id) as range_id, @unpacked(_overlaps o.id) as overlap_ns";

// The pattern for each number below `count`, which takes the place of its {0}.
std::string for_each_slot(int count, const std::string& pattern, std::string_view separator = " ") {
  std::string sql;
  for (int slot = 0; slot < count; ++slot)
    sql += fmt::format("{}{}", slot == 0 ? "" : separator, fmt::format(fmt::runtime(pattern), slot));
  return sql;
}

// What @MACRO(WORDS) stands for. It may hold more macros.
std::string macro_sql(const std::string& macro, const std::string& words) {
  const std::string first = words.substr(0, words.find(' '));
  const std::string second = words.substr(words.find(' ') + 1);
  // The columns that transfers and runs share.
  if (macro == "common") return std::string(kCommonColumns);
  if (macro == "derived") return std::string(kDerivedColumns);
  if (macro == "text") return fmt::format("(select t.text from _texts t where t.id = {})", words);

  // The columns of a StripTable with these values; its rows, one for each stretch; and their columns.
  if (macro == "strip") {
    std::string pattern = "end{0} int";
    std::istringstream list(words);
    for (std::string value; list >> value;) pattern += ", " + value + "{0} int";
    return "lane int, first int, at_ns int, " + for_each_slot(kStretchesInRow, pattern, ", ");
  }
  if (macro == "stretches") {
    // The limit keeps SQLite from scanning the table once for each slot.
    return fmt::format(
        "{} s cross join (select column1 as n from (values {}) limit {}) k where @slot(end) not null", words,
        for_each_slot(kStretchesInRow, "({0})", ", "), kStretchesInRow);
  }
  if (macro == "slot")
    return "case k.n " + for_each_slot(kStretchesInRow, "when {0} then s." + words + "{0}") + " end";
  if (macro == "stretch_times") {
    return fmt::format(
        "s.at_ns + case k.n - 1 when -1 then 0 {} end as start_ns, s.at_ns + @slot(end) as end_ns",
        for_each_slot(kStretchesInRow - 1, "when {0} then s.end{0}"));
  }

  // The rows of _idle_gaps, however the file holds them.
  if (macro == "gaps") {
    return fmt::format(
        "(select * from _idle_gaps union all select device, cu, call, cause, start_ns, end_ns - start_ns "
        "from "
        "(select s.lane % {0} as device, nullif(s.lane / {0}, 0) as cu, @slot(call) as call, "
        "@slot(cause) as cause, @stretch_times() from @stretches(_gaps)))",
        kLanesOfACu);
  }

  // The columns of a PackedColumn's table, and the value that TABLE has for ID.
  if (macro == "packed")
    return "block integer primary key, " + for_each_slot(kIdsInRow, "value{0} int", ", ");
  if (macro == "unpacked") {
    return fmt::format("(select case {1} % {2} {3} end from {0} p where p.block = {1} / {2})", first, second,
                       kIdsInRow, for_each_slot(kIdsInRow, "when {0} then p.value{0}"));
  }
  // The same for a MarkedColumn.
  if (macro == "marked")
    return fmt::format("(select m.value from {} m where m.event <= {} order by m.event desc limit 1)", first,
                       second);

  // The name of a code in codes.h.
  return decode_sql(macro, words);
}

}  // namespace

std::string expand_macros(std::string sql) {
  for (size_t at = 0; (at = sql.find('@', at)) != std::string::npos;) {
    const size_t open = sql.find('(', at);
    const size_t close = sql.find(')', open);
    sql.replace(at, close + 1 - at,
                macro_sql(sql.substr(at + 1, open - at - 1), sql.substr(open + 1, close - open - 1)));
  }
  return sql;
}

}  // namespace xferprof
