#include "core/analysis/advice/transfer_history.h"

#include <set>
#include <tuple>

#include "core/analysis/model/byte_map.h"

namespace xferprof {
namespace {

struct Item {
  const Graph* graph;
  Index task;

  const Task& own() const { return graph->program.tasks[task]; }
  const std::vector<Use>& uses() const { return graph->uses[task]; }
  const Transfer& transfer() const { return graph->transfers[own().row]; }
};

// Tasks in a row with nothing unknown between them: no pause, no gap between samples, no run whose buffers
// the trace does not name.
std::vector<std::vector<Item>> unbroken_stretches(const Model& model) {
  std::vector<std::vector<Item>> stretches(1);
  Ns last_ns = kUnknown;
  for (const Piece& piece : model.pieces) {
    const Graph& graph = piece.graph;
    if (graph.sampled) stretches.emplace_back();
    for (Index at = 0; at < graph.program.tasks.size(); ++at) {
      const Ns asked_ns = graph.recorded.tasks[at].issued_ns;
      const bool opaque = graph.program.tasks[at].kind == TaskKind::run && graph.uses[at].empty();
      if (opaque || (known(last_ns) && model.holes.length_within_ns({last_ns, asked_ns}) > 0))
        stretches.emplace_back();
      last_ns = std::max(last_ns, asked_ns);
      if (!opaque) stretches.back().push_back({&graph, at});
    }
    if (graph.sampled) stretches.emplace_back();
  }
  return stretches;
}

class RepeatSearch {
 public:
  RepeatSearch(const Catalog& catalog, TransferHistory& history) : catalog_(catalog), history_(history) {}

  void add(const Item& item) {
    for (const Use& use : item.uses()) {
      if (item.own().kind == TaskKind::upload) {
        upload(item, use);
      } else if (item.own().kind == TaskKind::download) {
        download(item, use);
      } else if (use.access != Access::read) {
        held_.assign(use, {});
        written_.insert(use.root);
      } else if (use.parameter != ParameterId::none &&
                 !is_declared_input(catalog_.parameters[use.parameter])) {
        held_.for_each(use, [](Held& held) { held.surely_as_sent = false; });
      }
    }
  }

 private:
  // What the last upload left in some bytes.
  struct Held {
    int64_t hash = kUnknown;
    int64_t begin = 0;
    int64_t end = 0;
    bool surely_as_sent = false;
  };
  using Contents = std::tuple<DeviceId, int64_t, int64_t>;  // with their hash and size

  static bool is_declared_input(const Parameter& parameter) {
    return parameter.access == Access::read && parameter.access_source == AccessSource::declared;
  }

  void upload(const Item& item, const Use& use) {
    const Transfer& row = item.transfer();
    bool unchanged = known(row.hash) && use.begin < use.end;
    held_.for_each(use, [&](const Held& held) {
      unchanged = unchanged && held.hash == row.hash && held.begin == use.begin && held.end == use.end;
    });
    if (unchanged) {
      if (!row.implicit) history_[row.id] = Needless::unchanged;
      return;
    }
    held_.assign(use, {row.hash, use.begin, use.end, true});
    const bool first = uploaded_roots_.insert(use.root).second;
    if (!first) written_.insert(use.root);
    if (!known(row.hash)) return;
    const Contents contents = {row.device, row.hash, row.bytes};
    if (downloaded_.erase(contents) > 0) history_[row.id] = Needless::round_trip;
    uploaded_.insert(contents);
    const auto buffer = item.graph->buffers.find(use.root);
    if (!first || buffer == item.graph->buffers.end()) return;
    std::multimap<Ns, BufferId>& released = released_[contents];
    while (!released.empty() && written_.count(released.begin()->second) > 0)
      released.erase(released.begin());
    if (!released.empty() && released.begin()->first <= row.start_ns) {
      history_[row.id] = Needless::made_anew;
      released.erase(released.begin());
    }
    if (known(buffer->second.free_ns)) released.emplace(buffer->second.free_ns, use.root);
  }

  void download(const Item& item, const Use& use) {
    const Transfer& row = item.transfer();
    bool unwritten = use.begin < use.end && !item.graph->runs.empty();
    held_.for_each(use, [&](const Held& held) { unwritten = unwritten && held.surely_as_sent; });
    if (unwritten) history_[row.id] = Needless::unwritten;
    const Contents contents = {row.device, row.hash, row.bytes};
    // Bytes that were uploaded before they were first downloaded only passed through.
    if (known(row.hash) && uploaded_.count(contents) == 0) downloaded_.insert(contents);
  }

  const Catalog& catalog_;
  TransferHistory& history_;
  ByteMap<Held> held_;
  std::set<BufferId> uploaded_roots_;
  std::set<BufferId> written_;  // since their first upload
  std::set<Contents> uploaded_;
  std::set<Contents> downloaded_;
  std::map<Contents, std::multimap<Ns, BufferId>> released_;
};

// Backwards: an upload is unused if nothing touches its bytes before they are replaced. One that is to be
// left out for another reason replaces nothing, or following both findings would leave the buffer empty.
// What the runtime uploads by itself, the user has no call to leave out.
void find_unused(const std::vector<Item>& items, bool sees_the_end, TransferHistory& history) {
  std::set<BufferId> passed;
  for (const Item& item : items) {
    for (const Use& use : item.uses()) {
      if (item.own().kind == TaskKind::run) passed.insert(use.root);
    }
  }
  if (passed.empty()) return;
  enum class Fate { none, used, replaced };
  ByteMap<Fate> fates;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    const bool uploads = item->own().kind == TaskKind::upload;
    if (uploads && history.count(item->transfer().id) > 0) continue;
    for (const Use& use : item->uses()) {
      // A kernel may reach a buffer that is no argument, through an address that it was given as a number.
      const bool open_end = !sees_the_end || (passed.count(use.root) == 0 &&
                                              item->graph->operation(item->own()).api == Api::pynq);
      bool used = !uploads;
      if (uploads)
        fates.for_each(
            use, [&](Fate fate) { used = used || fate == Fate::used || (fate == Fate::none && open_end); });
      if (!used && !item->transfer().implicit) history[item->transfer().id] = Needless::unused;
      fates.assign(use, uploads ? Fate::replaced : Fate::used);
    }
  }
}

}  // namespace

TransferHistory read_transfer_history(const Model& model) {
  TransferHistory history;
  const Measures& measures = model.measures;
  // What these do to the bytes is not in the graphs.
  if (measures.any_device(
          [](const DeviceMeasures& device) { return device.unfinished + device.failed > 0; }) ||
      measures.any_unit([](const UnitUse& unit) { return unit.continuous_runs > 0; }) ||
      (model.selection.device != DeviceId::none && model.catalog.devices.size() > 1) ||
      model.trust.find(DoubtKind::escaped) != nullptr || model.trust.find(DoubtKind::unrecorded) != nullptr)
    return history;
  const std::vector<std::vector<Item>> stretches = unbroken_stretches(model);
  const bool all_seen = !measures.any_unit([](const UnitUse& unit) { return !unit.observed(); });
  for (const std::vector<Item>& items : stretches) {
    RepeatSearch search(model.catalog, history);
    for (const Item& item : items) search.add(item);
    const bool sees_the_end = &items == &stretches.back() && model.selection.windows.empty() &&
                              model.trust.fault() == nullptr &&
                              model.trust.find(DoubtKind::windowed) == nullptr && model.holes.empty();
    if (all_seen) find_unused(items, sees_the_end, history);
  }
  return history;
}

}  // namespace xferprof
