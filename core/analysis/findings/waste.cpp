// Findings about calls and transfers that the host could do without.
#include <fmt/core.h>

#include <set>
#include <unordered_set>

#include "core/analysis/findings/advisor.h"
#include "core/analysis/replay/byte_map.h"
#include "core/analysis/statistics.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// Setting a kernel's arguments takes fewer accesses than this; passing data takes more.
constexpr int64_t kManyAccessesForARun = 64;
// Of a copy in host memory, which an unaligned pointer adds to each transfer.
constexpr double kHostCopyBytesPerNs = 10;

// Calls or transfers that one fix would remove.
struct Waste {
  std::unordered_set<EventId> events;
  int64_t count = 0;
  int64_t bytes = 0;
  Ns total_ns = 0;
  Ns longest_ns = -1;
  Index step = kNoIndex;  // of the longest

  void add(EventId event, Index at, Ns length_ns, int64_t amount = 1) {
    if (!events.insert(event).second) return;
    add_capped(count, amount);
    add_capped(total_ns, length_ns);
    if (length_ns > longest_ns) step = at;
    longest_ns = std::max(longest_ns, length_ns);
  }
  std::string time() const { return format_duration(static_cast<double>(total_ns)); }
  std::string size() const { return format_bytes(static_cast<double>(bytes)); }
};

class WasteSearch {
 public:
  explicit WasteSearch(Advisor& advisor)
      : advisor_(advisor),
        graph_(advisor.graph),
        program_(graph_.program),
        catalog_(advisor.recorded.catalog) {}

  void search() {
    find_setup_in_loop();
    find_register_traffic();
    find_unaligned_pointers();
    find_unused_uploads();
    find_repeated_bytes();
    find_cache_syncs();
  }

 private:
  void add_call(Waste& waste, Index step) const {
    const Call& call = graph_.calls[program_.steps[step].row];
    waste.add(call.id, step, program_.steps[step].own_ns, call.count);
  }
  void add_transfer(Waste& waste, Index at) const {
    const Task& task = program_.tasks[at];
    if (waste.events.count(graph_.operation(task).id) == 0) add_capped(waste.bytes, task.bytes);
    waste.add(graph_.operation(task).id, task.step, task.service_ns);
  }

  void price(const Waste& waste, const Changes& changes, Finding finding, const Fix& fix,
             double share = Advisor::kWorthAnEdit) {
    if (!advisor_.might_be_worth(waste.total_ns)) return;
    finding.saving_ns = advisor_.saving_ns(changes);
    if (graph_.sampled) finding.evidence = "in a sample, " + finding.evidence;
    if (advisor_.worth(finding.saving_ns, share)) advisor_.add(std::move(finding), fix, changes, waste.step);
  }
  static Changes without(const Waste& waste) {
    Changes changes;
    changes.keep_of_call = [&waste](const Call& row) { return waste.events.count(row.id) > 0 ? 0.0 : 1.0; };
    changes.keep_of_transfer = [&waste](const Transfer& row) {
      return waste.events.count(row.id) > 0 ? 0.0 : 1.0;
    };
    return changes;
  }

  // Only what comes back in most iterations: filling a ring of buffers on the first lap is no fault.
  Waste calls_in_loop(std::initializer_list<CallRole> roles) const {
    Waste waste;
    std::set<Index> passes;
    for (Index at = 0; at < program_.steps.size(); ++at) {
      const Step& step = program_.steps[at];
      if (step.pass == kNoIndex || step.row == kNoIndex ||
          std::find(roles.begin(), roles.end(), step.role) == roles.end())
        continue;
      if (!advisor_.recorded.passes.looped[step.pass] || !step.issues.empty()) continue;
      add_call(waste, at);
      passes.insert(step.pass);
    }
    const int64_t iterations = advisor_.recorded.loop ? advisor_.recorded.loop->iterations : 0;
    return passes.size() >= 3 && 2 * static_cast<int64_t>(passes.size()) > iterations ? waste : Waste{};
  }

  void find_setup_in_loop() {
    const Waste buffers = calls_in_loop({CallRole::alloc, CallRole::free});
    price(buffers, without(buffers),
          {"allocation_in_loop", "Allocation in the loop",
           fmt::format("{} to make and release buffers take {}.", format_count(buffers.count, "call"),
                       buffers.time())},
          {"Make each xrt::bo once, before the loop, and reuse it.",
           "Call clCreateBuffer once, before the loop, and reuse the buffers.",
           "Call pynq.allocate() once, before the loop, and fill the buffers in place."});
    const Waste opens = calls_in_loop({CallRole::setup});
    price(opens, without(opens),
          {"setup_in_loop", "Set-up in the loop",
           fmt::format("{} to open kernels, queues or devices take {}.", format_count(opens.count, "call"),
                       opens.time())},
          {"Make each xrt::kernel and xrt::run once, before the loop.",
           "Create the kernels and queues once, before the loop.",
           "Look up the overlay's kernels once, before the loop."});
    const Waste loads = calls_in_loop({CallRole::load});
    std::set<TextId> xclbins;
    for (const XclbinLoad& load : catalog_.xclbin_loads) xclbins.insert(load.xclbin_uuid);
    const Fix once = {"Call load_xclbin once, before the loop.",
                      "Create and build the program once, before the loop.",
                      "Make the Overlay once, before the loop."};
    price(loads, without(loads),
          {"load_in_loop", "xclbin load in the loop",
           fmt::format("{} take {}.", format_count(loads.count, "load"), loads.time())},
          xclbins.size() > 1 ? Fix{"Link the kernels into one xclbin, or do all the work for one xclbin "
                                   "before loading the next."}
                             : once);
  }

  void find_register_traffic() {
    Waste waste;
    for (Index at = 0; at < program_.steps.size(); ++at) {
      if (program_.steps[at].role == CallRole::registers) add_call(waste, at);
    }
    const auto runs = std::max<int64_t>(1, static_cast<int64_t>(graph_.runs.size()));
    if (waste.count < kManyAccessesForARun * runs) return;
    const Finding finding = {
        "register_traffic", "Data passed through registers",
        fmt::format("{} register accesses take {}.", format_count(waste.count), waste.time())};
    const Fix fix = {
        "Put the data in an xrt::bo, and pass its address to an m_axi port of the kernel.", "",
        "Put the data in a pynq.allocate() buffer, and pass its address to an m_axi port or send it by DMA."};
    // Accesses before the first run or after the last lie outside the span, where a replay does not count
    // them.
    Ns saving_ns = advisor_.saving_ns(without(waste));
    const Interval span = graph_.recorded.span;
    for (Index at = 0; !graph_.sampled && at < program_.steps.size(); ++at) {
      const Interval time = graph_.recorded.steps[at];
      if (program_.steps[at].role == CallRole::registers &&
          (time.end_ns <= span.start_ns || time.start_ns >= span.end_ns))
        add_capped(saving_ns, time.length_ns());
    }
    if (!advisor_.worth(saving_ns, Advisor::kWorthAnEdit)) return;
    advisor_.add({finding.kind, finding.title, finding.evidence, {}, {}, saving_ns}, fix, without(waste),
                 waste.step);
  }

  void find_unaligned_pointers() {
    Waste waste;
    for (Index at = 0; at < program_.tasks.size(); ++at) {
      if (program_.tasks[at].kind > TaskKind::download || graph_.uses[at].empty()) continue;
      const auto buffer = graph_.buffers.find(graph_.uses[at].front().root);
      if (buffer != graph_.buffers.end() && buffer->second.unaligned) add_transfer(waste, at);
    }
    Changes changes;
    changes.keep_of_transfer = [&](const Transfer& row) {
      if (waste.events.count(row.id) == 0) return 1.0;
      return std::max(0.5, 1 - ratio(row.bytes, row.end_ns - row.start_ns) / kHostCopyBytesPerNs);
    };
    price(
        waste, changes,
        {"unaligned_pointer", "Unaligned host pointer",
         fmt::format("the runtime copies {} once more in host memory; the saving assumes 10 GB/s for that.",
                     waste.size())},
        {"Align the memory to 4096 bytes (std::aligned_alloc), or let the xrt::bo allocate it and map() it.",
         "Align the memory given with CL_MEM_USE_HOST_PTR to 4096 bytes, or let the runtime allocate it and "
         "map it."});
  }

  // An upload is unused if no run, copy or download touches its bytes before they are replaced.
  void find_unused_uploads() {
    const std::vector<Task>& tasks = program_.tasks;
    for (const DeviceMeasures& device : advisor_.recorded.measures.devices) {
      const auto unseen = [](const UnitUse& unit) { return !unit.observed(); };
      if (device.unfinished + device.failed > 0 ||
          std::any_of(device.units.begin(), device.units.end(), unseen))
        return;
    }
    std::set<BufferId> passed;
    for (Index at = 0; at < tasks.size(); ++at) {
      if (tasks[at].kind != TaskKind::run) continue;
      if (graph_.uses[at].empty()) return;
      for (const Use& use : graph_.uses[at]) passed.insert(use.root);
    }
    if (graph_.runs.empty()) return;
    const bool sees_the_end = !graph_.sampled && advisor_.recorded.selection.windows.empty();
    enum class Fate { none, used, replaced };
    ByteMap<Fate> fates;
    Waste waste;
    for (auto at = static_cast<Index>(tasks.size()); at-- > 0;) {
      for (const Use& use : graph_.uses[at]) {
        bool used = tasks[at].kind != TaskKind::upload;
        // A kernel may reach a buffer that is no argument, through an address that it was given as a number.
        const bool open_end =
            !sees_the_end || (passed.count(use.root) == 0 && graph_.operation(tasks[at]).api == Api::pynq);
        if (!used)
          fates.for_each(
              use, [&](Fate fate) { used = used || fate == Fate::used || (fate == Fate::none && open_end); });
        if (!used) add_transfer(waste, at);
        fates.assign(use, tasks[at].kind == TaskKind::upload ? Fate::replaced : Fate::used);
      }
    }
    price(
        waste, without(waste),
        {"unused_upload", "Uploads that no kernel used",
         fmt::format("{} in {} reached no run's arguments, or was overwritten first.", waste.size(),
                     format_count(waste.count, "transfer"))},
        {"Leave them out, unless a kernel reaches the buffer by an address that it was given as a number."});
  }

  // With `run --hash`: bytes that the device had already.
  void find_repeated_bytes() {
    std::map<std::tuple<BufferId, int64_t, int64_t>, int64_t>
        held;  // the hash of what was last uploaded there
    std::map<std::pair<DeviceId, int64_t>, Index> downloads;
    std::set<int64_t> uploaded;
    Waste unchanged;
    Waste returned;
    for (Index at = 0; at < program_.tasks.size(); ++at) {
      const Task& task = program_.tasks[at];
      const bool hashed = task.kind <= TaskKind::download && known(graph_.transfers[task.row].hash);
      for (const Use& use : graph_.uses[at]) {
        if (!hashed) {
          if (use.access != Access::read)
            held.erase(held.lower_bound({use.root, 0, 0}), held.upper_bound({use.root, INT64_MAX, 0}));
          continue;
        }
        const Transfer& row = graph_.transfers[task.row];
        if (task.kind == TaskKind::download) {
          if (uploaded.count(row.hash) == 0) downloads[{row.device, row.hash}] = at;
          continue;
        }
        const auto [last, first_time] = held.try_emplace({use.root, use.begin, use.end}, row.hash);
        if (!first_time && last->second == row.hash) {
          add_transfer(unchanged, at);
        } else if (downloads.erase({row.device, row.hash}) > 0) {
          add_transfer(returned, at);
        }
        last->second = row.hash;
        uploaded.insert(row.hash);
      }
    }
    price(unchanged, without(unchanged),
          {"unchanged_upload", "Unchanged data uploaded again",
           fmt::format("{} in {} was what the buffer already held.", unchanged.size(),
                       format_count(unchanged.count, "transfer"))},
          {"Sync that buffer once, before the loop.", "Write or migrate that buffer once, before the loop.",
           "Call sync_to_device() on that buffer once, before the loop."});
    price(returned, without(returned),
          {"round_trip", "Round trip through the host",
           fmt::format("{} in {} went back to the device just as it came.", returned.size(),
                       format_count(returned.count, "transfer"))},
          {"Leave the data on the device: pass the same xrt::bo to the next run, or use bo.copy(). The "
           "download may then go too.",
           "Leave the data on the device: pass the same cl_mem to the next kernel, or use "
           "clEnqueueCopyBuffer. The read may then go too.",
           "Leave the data on the device: pass the same buffer to the next kernel. The sync from it may then "
           "go too."});
  }

  void find_cache_syncs() {
    Waste waste;
    for (Index at = 0; at < program_.tasks.size(); ++at) {
      const Task& task = program_.tasks[at];
      if (task.kind == TaskKind::cache && catalog_.devices[graph_.operation(task).device].shared_memory)
        add_transfer(waste, at);
    }
    price(
        waste, without(waste),
        {"cache_syncs", "Cache maintenance",
         fmt::format("{} of shared memory take {}; the saving is for doing without them.",
                     format_count(waste.count, "sync"), waste.time())},
        {"Sync only the bytes that changed, or connect the kernel to a cache-coherent port (HPC or ACP).", "",
         "Flush and invalidate only the buffers that changed, or connect the core to a cache-coherent port "
         "(HPC or ACP)."},
        Advisor::kWorthARewrite);
  }

  Advisor& advisor_;
  const Graph& graph_;
  const Program& program_;
  const Catalog& catalog_;
};

}  // namespace

void advise_on_waste(Advisor& advisor) { WasteSearch(advisor).search(); }

}  // namespace xferprof
