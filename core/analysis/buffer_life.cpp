#include "core/analysis/buffer_life.h"

#include <algorithm>
#include <set>

#include "core/common/error.h"
#include "core/common/text.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr size_t kMostNamesOffered = 8;

void find_buffer(const TraceReader& trace, const std::string& wanted, const Selection& selection,
                 BufferLife& life) {
  const std::string stored_name = valid_utf8(wanted);
  std::optional<Buffer> by_id;
  std::optional<Buffer> by_name;
  std::set<std::string> names;
  int64_t count = 0;
  trace.for_each<Buffer>({{}, selection.device}, Order::stored, [&](const Buffer& row) {
    ++count;
    const std::string& name = trace.catalog().text(row.name);
    if (!name.empty() && names.size() < kMostNamesOffered) names.insert(name);
    if (wanted == std::to_string(number(row.id))) by_id = row;
    if (name.empty() || name != stored_name) return;
    if (by_name) life.namesakes.push_back(by_name->id);
    by_name = row;
  });
  if (by_id) life.namesakes.clear();
  if (const std::optional<Buffer> found = by_id ? by_id : by_name) {
    life.buffer = *found;
    return;
  }
  std::string offered;
  for (const std::string& name : names)
    offered += (offered.empty() ? ", among them " : ", ") + printable(name);
  fail("no buffer has the name or id '{}': the `buffers` view has {}{}", printable(wanted),
       format_count(count, "buffer"), offered);
}

std::string region_round(const TraceReader& trace, const Call& call) {
  std::string path;
  trace.for_each<Range>({{{call.start_ns, call.start_ns + 1}}}, Order::by_start, [&](const Range& range) {
    if (range.process != call.process || range.thread != call.thread || range.end_ns == range.start_ns)
      return;
    path += (path.empty() ? "" : " > ") + trace.catalog().text(range.name);
  });
  return path;
}

BufferEvent event_of(const Operation& row, std::string what, BufferId buffer, int64_t offset_bytes,
                     int64_t bytes) {
  BufferEvent event = {row.id,     std::move(what), "",
                       buffer,     row.status,      known(row.start_ns) ? row.start_ns : row.queued_ns,
                       row.end_ns, offset_bytes,    bytes};
  event.place.call = row.call;
  return event;
}

void add_transfers(const TraceReader& trace, const Selection& selection, const std::set<BufferId>& family,
                   BufferLife& life) {
  trace.for_each<Transfer>({selection.windows}, Order::stored, [&](const Transfer& row) {
    const bool target = family.count(row.buffer) > 0;
    if (!target && family.count(row.src_buffer) == 0) return;
    BufferEvent& event = life.events.emplace_back(event_of(row, std::string(name_of(row.direction)),
                                                           target ? row.buffer : row.src_buffer,
                                                           target ? row.offset_bytes : kUnknown, row.bytes));
    if (row.kind != TransferKind::dma) event.detail = name_of(row.kind);
    if (row.implicit) event.detail = "by the runtime";
    if (row.src_buffer != BufferId::none)
      event.detail =
          fmt::format("{} buffer {}", target ? "from" : "to", number(target ? row.src_buffer : row.buffer));
  });
}

void add_runs(const TraceReader& trace, const Selection& selection, const std::set<BufferId>& family,
              BufferLife& life) {
  const Catalog& catalog = trace.catalog();
  Cursor<Run> runs = trace.rows<Run>({selection.windows});
  const Run* run = runs.next();
  trace.for_each<RunArg>({}, Order::stored, [&](const RunArg& arg) {
    if (family.count(arg.buffer) == 0) return;
    while (run != nullptr && run->id < arg.run) run = runs.next();
    if (run == nullptr || run->id != arg.run) return;
    BufferEvent& event =
        life.events.emplace_back(event_of(*run, "run", arg.buffer, arg.offset_bytes, arg.bytes));
    event.detail = catalog.text(run->cu == CuId::none ? run->kernel : catalog.compute_units[run->cu].name);
    if (arg.parameter == ParameterId::none) return;
    const Parameter& parameter = catalog.parameters[arg.parameter];
    event.detail += " " + (parameter.name != TextId::none ? catalog.text(parameter.name)
                                                          : fmt::format("argument {}", parameter.index));
    if (parameter.access != Access::unknown) event.detail += fmt::format(" ({})", name_of(parameter.access));
  });
}

// One pass over the calls adds those that name the buffer, and gives the other events their places.
void add_calls(const TraceReader& trace, const Selection& selection, const std::set<BufferId>& family,
               BufferLife& life) {
  const Catalog& catalog = trace.catalog();
  std::multimap<EventId, size_t> asking;
  for (size_t at = 0; at < life.events.size(); ++at) asking.emplace(life.events[at].place.call, at);
  trace.for_each<Call>({}, Order::stored, [&](const Call& call) {
    const auto [first, last] = asking.equal_range(call.id);
    for (auto at = first; at != last; ++at) life.events[at->second].place = place_of(catalog, call);
    if (first != last || family.count(call.buffer) == 0 || call.function == FunctionId::none ||
        !selection.touches(call.start_ns, call.end_ns))
      return;
    life.events.push_back({call.id, std::string(name_of(catalog.functions[call.function].role)), "",
                           call.buffer, call.status, call.start_ns, call.end_ns, kUnknown, call.bytes,
                           place_of(catalog, call)});
  });
}

}  // namespace

BufferLife buffer_life(const TraceReader& trace, const std::string& name_or_id, const Selection& selection) {
  BufferLife life;
  find_buffer(trace, name_or_id, selection, life);
  std::set<BufferId> family = {life.buffer.id};
  trace.for_each<Buffer>({}, Order::stored, [&](const Buffer& row) {
    if (family.count(row.parent) > 0 && family.insert(row.id).second) life.parts.push_back(row.id);
  });
  if (const std::optional<Call> call =
          life.buffer.call == EventId::none ? std::nullopt : trace.find<Call>(life.buffer.call)) {
    life.allocated_at = place_of(trace.catalog(), *call);
    if (known(call->start_ns)) life.region = region_round(trace, *call);
  }
  add_transfers(trace, selection, family, life);
  add_runs(trace, selection, family, life);
  add_calls(trace, selection, family, life);
  std::stable_sort(life.events.begin(), life.events.end(),
                   [](const BufferEvent& a, const BufferEvent& b) { return a.id < b.id; });
  return life;
}

}  // namespace xferprof
