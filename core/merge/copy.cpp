#include "core/merge/copy.h"

#include <algorithm>
#include <queue>
#include <tuple>

#include "core/common/progress.h"

namespace xferprof {
namespace {

// From one trace's ids to the output's. An id without a row becomes `none`.
template <class Id>
class IdTranslation {
 public:
  // In rising order of `from`.
  void add(Id from, Id to) { pairs.emplace_back(from, to); }

  Id operator[](Id from) const {
    const size_t guess = number(from) - size_t{1};
    if (guess < pairs.size() && pairs[guess].first == from) return pairs[guess].second;
    const auto found = std::lower_bound(pairs.begin(), pairs.end(), std::pair(from, Id::none));
    return found != pairs.end() && found->first == from ? found->second : Id::none;
  }

  std::vector<std::pair<Id, Id>> pairs;
};

// A trace's calls, transfers and runs by id, each with the joint time at which the host asked for it.
class EventsInOrder {
 public:
  explicit EventsInOrder(const CopiedTrace& source)
      : rows_(source.trace->database(),
              "select id, at_ns from _calls union all "
              "select id, at_ns + coalesce(queued_dt, submit_dt, start_dt) from _transfers union all "
              "select id, at_ns + coalesce(queued_dt, submit_dt, start_dt) from _runs order by 1"),
        shift_ns_(source.shift_ns) {}

  bool next() { return rows_.step(); }
  EventId id() const { return static_cast<EventId>(rows_.integer(0)); }
  Ns time_ns() const {
    constexpr Ns kFarNs = Ns{1} << 60;  // a damaged time must not overflow
    return std::clamp(rows_.integer(1), -kFarNs, kFarNs) + shift_ns_;
  }

 private:
  Statement rows_;
  Ns shift_ns_;
};

class TraceCopier {
 public:
  TraceCopier(const CopiedTrace& source, TraceWriter& writer)
      : source_(source),
        trace_(*source.trace),
        from_(trace_.catalog()),
        writer_(writer),
        to_(writer.catalog()) {}

  template <class Id>
  IdTranslation<Id>& ids() {
    return std::get<IdTranslation<Id>>(ids_);
  }

  void copy(Progress& progress) {
    copy_catalog();
    trace_.for_each<Buffer>({}, Order::stored,
                            [&](const Buffer& b) { ids<BufferId>().add(b.id, writer_.new_buffer_id()); });
    trace_.for_each<Range>({}, Order::stored,
                           [&](const Range& r) { ids<RangeId>().add(r.id, writer_.new_range_id()); });
    copy_rows<Call>(progress, [&](Call& r) {
      translate(r.id, r.process, r.function, r.site, r.buffer, r.detail);
      shift(r.start_ns, r.end_ns);
    });
    copy_rows<Transfer>(progress, [&](Transfer& r) {
      move_operation(r);
      translate(r.buffer, r.bank, r.src_device, r.src_buffer, r.src_bank);
    });
    copy_rows<Run>(progress, [&](Run& r) {
      if (source_.edit_run) source_.edit_run(r);
      move_operation(r);
      translate(r.kernel, r.cu, r.allowed_cus);
    });
    copy_rows<Buffer>(progress, [&](Buffer& r) {
      translate(r.id, r.device, r.name, r.bank, r.parent, r.call);
      shift(r.alloc_ns, r.free_ns);
    });
    copy_rows<Range>(progress, [&](Range& r) {
      translate(r.id, r.parent, r.process, r.name);
      shift(r.start_ns, r.end_ns);
    });
    copy_rows<StateSpan>(progress, [&](StateSpan& r) {
      translate(r.process);
      shift(r.start_ns, r.end_ns);
    });
    copy_rows<StackSample>(progress, [&](StackSample& r) {
      translate(r.process, r.stack);
      shift(r.time_ns);
    });
    copy_rows<RunArg>(progress, [&](RunArg& r) { translate(r.run, r.parameter, r.buffer); });
    copy_rows<Dependency>(progress, [&](Dependency& r) { translate(r.before, r.after); });
    if (source_.with_kernel_activity) {
      copy_rows<KernelTraffic>(progress, [&](KernelTraffic& r) {
        move_activity(r);
        translate(r.port, r.bank);
      });
      copy_rows<Stall>(progress, [&](Stall& r) { move_activity(r); });
    }
    writer_.extend_to(trace_.duration_ns() + source_.shift_ns);
  }

 private:
  template <class... Ids>
  void translate(Ids&... fields) {
    ((fields = ids<Ids>()[fields]), ...);
  }
  template <class... Times>
  void shift(Times&... times_ns) const {
    ((times_ns += known(times_ns) ? source_.shift_ns : 0), ...);
  }

  void move_operation(Operation& r) {
    translate(r.id, r.process, r.device, r.call, r.queue);
    shift(r.queued_ns, r.submit_ns, r.start_ns, r.end_ns);
  }

  void move_activity(KernelActivity& r) {
    translate(r.device, r.cu, r.run);
    shift(r.start_ns, r.end_ns);
  }

  template <class Row, class Change>
  void copy_rows(Progress& progress, Change change) {
    trace_.for_each<Row>({}, Order::stored, [&](Row row) {
      change(row);
      writer_.add(row);
      progress.advance();
    });
  }

  // Adds the table's rows, but for those that `same` finds among the rows of earlier traces.
  template <class Row, class Change, class Same>
  void copy_table(const IdTable<Row>& from, IdTable<Row>& to, Change change, Same same) {
    const size_t earlier = to.size();
    for (Row row : from) {
      change(row);
      const auto end = to.begin() + earlier;
      const auto twin = std::find_if(to.begin(), end, [&](const Row& other) { return same(row, other); });
      ids<decltype(Row::id)>().add(row.id, twin != end ? twin->id : to.add(row));
    }
  }

  // Each process has an emulated device to itself.
  static bool same_card(const Device& a, const Device& b) {
    if (!a.is_timed() || !b.is_timed() || a.host == TextId::none || a.host != b.host) return false;
    if (a.pci_address != TextId::none || b.pci_address != TextId::none) return a.pci_address == b.pci_address;
    return known(a.index) && a.index == b.index && a.name == b.name;
  }

  void copy_catalog() {
    for (const std::string& text : from_.texts()) {
      ids<TextId>().add(static_cast<TextId>(ids<TextId>().pairs.size() + 1), to_.intern(text));
    }
    const auto never = [](const auto&, const auto&) { return false; };
    copy_table(
        from_.processes, to_.processes, [&](Process& r) { translate(r.host, r.command); }, never);
    copy_table(
        from_.devices, to_.devices, [&](Device& r) { translate(r.name, r.host, r.pci_address); }, same_card);
    copy_table(
        from_.compute_units, to_.compute_units,
        [&](ComputeUnit& r) { translate(r.device, r.xclbin_uuid, r.kernel, r.name, r.protocol); },
        [](const ComputeUnit& a, const ComputeUnit& b) {
          return std::tie(a.device, a.xclbin_uuid, a.kernel, a.name) ==
                 std::tie(b.device, b.xclbin_uuid, b.kernel, b.name);
        });
    copy_table(
        from_.queues, to_.queues, [&](Queue& r) { translate(r.device); }, never);
    copy_table(
        from_.functions, to_.functions, [&](Function& r) { translate(r.name); },
        [](const Function& a, const Function& b) {
          return a.name == b.name && a.api == b.api && a.role == b.role;
        });
    for (Site site : from_.sites) {
      translate(site.file, site.function, site.outer);
      ids<SiteId>().add(site.id, to_.intern_site(site));
    }
    copy_table(
        from_.parameters, to_.parameters, [&](Parameter& r) { translate(r.name); }, never);

    std::map<CuSetId, std::vector<CuId>> sets;
    for (const CuSetMember& member : from_.cu_set_members) sets[member.set].push_back(ids<CuId>()[member.cu]);
    for (const auto& [set, cus] : sets) ids<CuSetId>().add(set, to_.intern_cu_set(cus));
    for (Stream stream : from_.streams) {
      translate(stream.from, stream.to);
      const auto same = [&](const Stream& s) { return s.from == stream.from && s.to == stream.to; };
      if (std::none_of(to_.streams.begin(), to_.streams.end(), same)) to_.streams.push_back(stream);
    }
    for (XclbinLoad load : from_.xclbin_loads) {
      translate(load.device, load.xclbin_uuid, load.path);
      shift(load.start_ns, load.end_ns);
      to_.xclbin_loads.push_back(load);
    }
    for (const Diagnostic& d : from_.diagnostics) to_.diagnose(d.severity, d.kind, d.message, d.count);
  }

  const CopiedTrace& source_;
  const TraceReader& trace_;
  const Catalog& from_;
  TraceWriter& writer_;
  Catalog& to_;
  template <class... Ids>
  using Translations = std::tuple<IdTranslation<Ids>...>;
  Translations<EventId, BufferId, RangeId, TextId, ProcessId, DeviceId, CuId, CuSetId, QueueId, FunctionId,
               SiteId, ParameterId>
      ids_;
};

// Events get their ids in order of time, and those of one trace keep their order.
void interleave_events(const std::vector<CopiedTrace>& traces, std::vector<TraceCopier>& copiers,
                       TraceWriter& writer) {
  std::vector<EventsInOrder> events(traces.begin(), traces.end());
  using Next = std::pair<Ns, size_t>;  // the time and the trace
  std::priority_queue<Next, std::vector<Next>, std::greater<>> heads;
  for (size_t at = 0; at < traces.size(); ++at) {
    const TraceReader& trace = *traces[at].trace;
    copiers[at].ids<EventId>().pairs.reserve(trace.count<Call>() + trace.count<Transfer>() +
                                             trace.count<Run>());
    if (events[at].next()) heads.emplace(events[at].time_ns(), at);
  }
  while (!heads.empty()) {
    const size_t at = heads.top().second;
    heads.pop();
    copiers[at].ids<EventId>().add(events[at].id(), writer.new_event_id());
    if (events[at].next()) heads.emplace(events[at].time_ns(), at);
  }
}

}  // namespace

void copy_traces(const std::vector<CopiedTrace>& traces, TraceWriter& writer) {
  std::vector<TraceCopier> copiers;
  copiers.reserve(traces.size());
  for (const CopiedTrace& trace : traces) copiers.emplace_back(trace, writer);
  interleave_events(traces, copiers, writer);
  Progress progress("Copying", 0);
  for (TraceCopier& copier : copiers) copier.copy(progress);
}

}  // namespace xferprof
