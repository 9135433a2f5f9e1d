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

// Merges the tables by id, which is the order in which the host asked.
class BufferEventWalk {
 public:
  BufferEventWalk(const TraceReader& trace, const BufferLife& life, const Selection& selection,
                  const std::function<void(const BufferEvent&)>& action)
      : trace_(trace),
        catalog_(trace.catalog()),
        windows_{selection.windows},
        action_(action),
        family_(life.parts) {
    family_.push_back(life.buffer.id);
    std::sort(family_.begin(), family_.end());
  }

  void walk() {
    note_asking_calls();
    Cursor<Call> calls = trace_.rows<Call>();
    Cursor<Transfer> transfers = trace_.rows<Transfer>(windows_);
    Cursor<Run> runs = trace_.rows<Run>(windows_);
    Cursor<RunArg> args = trace_.rows<RunArg>();
    const Call* call = calls.next();
    const Transfer* transfer = transfers.next();
    const Run* run = runs.next();
    const RunArg* arg = args.next();
    const auto position = [](const auto* row) { return row != nullptr ? number(row->id) : UINT64_MAX; };
    while (call != nullptr || transfer != nullptr || run != nullptr) {
      if (position(call) <= std::min(position(transfer), position(run))) {
        visit(*call);
        call = calls.next();
      } else if (position(transfer) <= position(run)) {
        visit(*transfer);
        transfer = transfers.next();
      } else {
        for (; arg != nullptr && arg->run <= run->id; arg = args.next()) {
          if (arg->run == run->id) visit(*run, *arg);
        }
        run = runs.next();
      }
    }
  }

 private:
  bool is_ours(BufferId buffer) const { return std::binary_search(family_.begin(), family_.end(), buffer); }

  // A call that asked for a transfer is shown as that transfer's place, not as an event of its own.
  void note_asking_calls() {
    trace_.for_each<Transfer>(windows_, Order::stored, [&](const Transfer& row) {
      if (!is_ours(row.buffer) && !is_ours(row.src_buffer)) return;
      if (number(row.call) >= asked_.size()) asked_.resize(size_t{number(row.call)} + 1);
      asked_[number(row.call)] = true;
    });
  }

  BufferEvent event_of(const Operation& row, std::string what, BufferId buffer, int64_t offset_bytes,
                       int64_t bytes) const {
    BufferEvent event = {row.id,     std::move(what), "",
                         buffer,     row.status,      known(row.start_ns) ? row.start_ns : row.queued_ns,
                         row.end_ns, offset_bytes,    bytes};
    const Call& recent = recent_calls_[number(row.call) % recent_calls_.size()];
    if (row.call != EventId::none) event.call = recent.id == row.call ? recent : trace_.find<Call>(row.call);
    return event;
  }

  // A run's bytes are the size of its argument, whatever part of the run is chosen.
  void give(BufferEvent event, bool moves_bytes) const {
    if (!windows_.windows.empty() && known(event.start_ns) && event.end_ns > event.start_ns) {
      const Interval whole = {event.start_ns, event.end_ns};
      const std::vector<Interval> pieces = windows_.clip(whole);
      if (pieces.empty()) return;
      event.start_ns = pieces.front().start_ns;
      event.end_ns = pieces.back().end_ns;
      if (moves_bytes) event.bytes = bytes_in_piece(event.bytes, {event.start_ns, event.end_ns}, whole);
    }
    action_(event);
  }

  void visit(const Call& call) {
    recent_calls_[number(call.id) % recent_calls_.size()] = call;
    const bool asked = number(call.id) < asked_.size() && asked_[number(call.id)];
    if (asked || !is_ours(call.buffer) || call.function == FunctionId::none ||
        !windows_.touches(call.start_ns, call.end_ns))
      return;
    give({call.id, std::string(name_of(catalog_.functions[call.function].role)), "", call.buffer, call.status,
          call.start_ns, call.end_ns, kUnknown, call.bytes, call},
         true);
  }

  void visit(const Transfer& row) const {
    const bool target = is_ours(row.buffer);
    if (!target && !is_ours(row.src_buffer)) return;
    BufferEvent event =
        event_of(row, std::string(name_of(row.direction)), target ? row.buffer : row.src_buffer,
                 target ? row.offset_bytes : kUnknown, row.bytes);
    if (row.kind != TransferKind::dma) event.detail = name_of(row.kind);
    if (row.implicit) event.detail = "by the runtime";
    if (row.src_buffer != BufferId::none)
      event.detail =
          fmt::format("{} buffer {}", target ? "from" : "to", number(target ? row.src_buffer : row.buffer));
    give(std::move(event), true);
  }

  void visit(const Run& run, const RunArg& arg) const {
    if (!is_ours(arg.buffer)) return;
    BufferEvent event = event_of(run, "run", arg.buffer, arg.offset_bytes, arg.bytes);
    event.detail = catalog_.text(run.cu == CuId::none ? run.kernel : catalog_.compute_units[run.cu].name);
    if (arg.parameter != ParameterId::none) {
      const Parameter& parameter = catalog_.parameters[arg.parameter];
      event.detail += " " + (parameter.name != TextId::none ? catalog_.text(parameter.name)
                                                            : fmt::format("argument {}", parameter.index));
      if (parameter.access != Access::unknown)
        event.detail += fmt::format(" ({})", name_of(parameter.access));
    }
    give(std::move(event), false);
  }

  const TraceReader& trace_;
  const Catalog& catalog_;
  Selection windows_;  // a buffer's copies may be on another device
  const std::function<void(const BufferEvent&)>& action_;
  std::vector<BufferId> family_;
  std::vector<bool> asked_;  // by the call's id
  // An operation nearly always follows its call closely, which saves a look-up in the file.
  std::vector<Call> recent_calls_ = std::vector<Call>(4096);
};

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
  return life;
}

void for_each_buffer_event(const TraceReader& trace, const BufferLife& life, const Selection& selection,
                           const std::function<void(const BufferEvent&)>& action) {
  BufferEventWalk(trace, life, selection, action).walk();
}

}  // namespace xferprof
