#include "core/analysis/replay/conditions.h"

#include <set>

#include "core/analysis/replay/rewrites.h"
#include "core/analysis/replay/simulation.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr int kMostCus = 1024;
constexpr int64_t kMostChunkedSteps = 3'000'000;
constexpr double kWorstReplayError = 0.1;

bool reorders(const Changes& changes) {
  return changes.pipeline > 0 || changes.chunks > 0 || changes.async_transfers || changes.out_of_order_queues;
}

std::vector<std::string> named_kernels(const Changes& changes) {
  std::vector<std::string> kernels;
  for (const auto& [kernel, count] : changes.cus) kernels.push_back(kernel);
  for (const auto& [kernel, factor] : changes.speedup) kernels.push_back(kernel);
  return kernels;
}

template <class Holds>
bool any_measured_unit(const Recorded& recorded, Holds holds) {
  for (const DeviceMeasures& device : recorded.measures.devices) {
    if (std::any_of(device.units.begin(), device.units.end(), holds)) return true;
  }
  return false;
}

// The runs that may have ended well before their recorded ends.
struct VagueRuns {
  int64_t count = 0;
  int64_t of = 0;  // all that count as work
  Ns error_ns = 0;
};

VagueRuns vague_runs(const Graph& graph) {
  VagueRuns vague;
  for (const Task& task : graph.program.tasks) {
    if (task.pool == kNoIndex) continue;
    ++vague.of;
    const Run& run = graph.runs[task.row];
    if (run.end_timing != Timing::bound || run.end_error_ns <= task.service_ns / 4) continue;
    ++vague.count;
    add_capped(vague.error_ns, std::min(run.end_error_ns, task.service_ns));
  }
  return vague;
}

std::string why_decline_anything(const Recorded& recorded) {
  const Graph& graph = recorded.graph;
  for (const DeviceMeasures& device : recorded.measures.devices) {
    const DeviceMode mode = recorded.catalog.devices[device.overlap.device].mode;
    if (device.processes > 0 && mode != DeviceMode::hw)
      return "in emulation the times are not those of any hardware";
  }
  if (graph.program.tasks.empty()) return "no transfer or run finished";
  if (2 * graph.tasks_without_call > graph.program.tasks.size())
    return "the trace does not say which calls asked for its transfers and runs";
  if (recorded.measures.span.stream_ns > recorded.measures.span.compute_ns) {
    return "data streams through the device, and the host cannot tell the link's time from the core's";
  }
  if (graph.runs.empty() &&
      any_measured_unit(recorded, [](const UnitUse& unit) { return unit.continuous_runs > 0; })) {
    return "the kernel restarts itself, so the host cannot see its work";
  }
  const VagueRuns vague = vague_runs(graph);
  if (!graph.runs.empty() && 2 * vague.count >= vague.of) {
    return "the runs' ends were seen late or never, so their lengths are unknown";
  }
  if (!recorded.replayed) return "the recorded order of calls and operations contradicts itself";
  const double error =
      std::abs(ratio(recorded.replayed->span.length_ns(), graph.recorded.span.length_ns()) - 1);
  if (error > kWorstReplayError)
    return "a replay with no change is already " + format_percent(error) + " off the measured time";
  return "";
}

bool lacks_buffers(const Graph& graph) {
  const auto without =
      std::count_if(graph.uses.begin(), graph.uses.end(), [](const auto& uses) { return uses.empty(); });
  size_t runs_with = 0;
  for (size_t at = 0; at < graph.uses.size(); ++at)
    runs_with += graph.program.tasks[at].kind == TaskKind::run && !graph.uses[at].empty();
  return !graph.transfers.empty() &&
         (2 * static_cast<size_t>(without) > graph.uses.size() || (!graph.runs.empty() && runs_with == 0));
}

std::string why_decline_restructuring(const Recorded& recorded, const Changes& changes) {
  const bool joins_passes = changes.batch > 0 && !recorded.transfer_rows;
  if (!reorders(changes) && !joins_passes) return "";
  if (reorders(changes) && lacks_buffers(recorded.graph))
    return "the trace does not say which buffers the transfers and runs use";
  if (recorded.passes.shared)
    return "one thread transfers what another runs, and their handing over is not recorded";
  const std::vector<Step>& steps = recorded.graph.program.steps;
  if (std::any_of(steps.begin(), steps.end(),
                  [](const Step& step) { return step.role == CallRole::load && step.pass != kNoIndex; })) {
    return "an xclbin is loaded between the runs, and nothing can be in flight across that";
  }
  const bool overlaps_passes = changes.pipeline > 1 || joins_passes || changes.chunks > 0;
  if (recorded.loop && overlaps_passes && !recorded.loop->feedback.empty())
    return "the loop feeds on its own last result: " + recorded.loop->feedback;
  if (!recorded.loop && recorded.passes.count > 1 && changes.chunks == 0 && changes.pipeline > 0)
    return "each thread makes one pass, and what starts the threads is not recorded";
  if (!recorded.loop && changes.chunks == 0 && changes.pipeline > 0)
    return "the host makes a single pass, not a loop: --chunks N cuts it into one";
  if (!recorded.loop && joins_passes) return "the host has no loop and no row of transfers to batch";
  if (changes.chunks > 0 && recorded.graph.runs.empty())
    return "there is no run for the chunks' transfers to overlap with";
  if (int64_t{changes.chunks} * static_cast<int64_t>(recorded.graph.program.steps.size()) >
      kMostChunkedSteps) {
    return "so many chunks are too many to replay: ask for fewer, or select a part of the trace";
  }
  return "";
}

}  // namespace

Recorded::Recorded(const TraceReader& trace, const Selection& selection, Measures measures,
                   uint32_t most_events)
    : trace(trace),
      catalog(trace.catalog()),
      selection(selection),
      measures(std::move(measures)),
      graph(read_graph(trace, selection, most_events)),
      passes(mark_passes(graph)),
      loop(describe_loop(catalog, graph, passes)),
      costs(graph, this->measures),
      transfer_rows(has_transfer_rows(graph)),
      replayed(simulate(graph.program)) {}

void validate(const Recorded& recorded, const Changes& changes) {
  if (std::min({changes.pipeline, changes.chunks, changes.batch}) < 0)
    fail("pipeline, chunks and batch must be at least 1");
  if (!(changes.link_bytes_per_second >= 0)) fail("the link's rate must be above zero");
  for (const auto& [kernel, count] : changes.cus) {
    if (count < 1 || count > kMostCus)
      fail("--cus {}={}: the number must be from 1 to {}", kernel, count, kMostCus);
  }
  for (const auto& [kernel, factor] : changes.speedup) {
    if (!(factor >= 1e-6 && factor <= 1e9))
      fail("--speedup {}={}: the factor must be from 1e-6 to 1e9", kernel, factor);
  }
  std::set<std::string> kernels;
  for (const Run& run : recorded.graph.runs) kernels.insert(recorded.catalog.text(run.kernel));
  for (const DeviceMeasures& device : recorded.measures.devices) {
    for (const UnitUse& unit : device.units) {
      if (unit.runs > 0 || !unit.observed()) kernels.insert(recorded.catalog.text(unit.kernel));
    }
  }
  kernels.erase("");
  for (const std::string& wanted : named_kernels(changes)) {
    if (kernels.count(wanted) > 0) continue;
    std::string choices;
    for (const std::string& kernel : kernels) choices += (choices.empty() ? "" : ", ") + kernel;
    fail("no kernel called '{}' ran: the trace has {}", wanted, choices.empty() ? "none" : choices);
  }
}

std::string why_decline(const Recorded& recorded, const Changes& changes) {
  for (const std::string& kernel : named_kernels(changes)) {
    const auto named = [&](const UnitUse& unit) { return recorded.catalog.text(unit.kernel) == kernel; };
    if (any_measured_unit(recorded, [&](const UnitUse& unit) { return named(unit) && unit.linked; })) {
      return kernel +
             " is joined to other kernels by streams, and the host cannot tell its work from its stalls";
    }
    if (any_measured_unit(recorded, [&](const UnitUse& unit) { return named(unit) && !unit.observed(); })) {
      return "the host did not see how long " + kernel + " works";
    }
  }
  if (std::string reason = why_decline_anything(recorded); !reason.empty()) return reason;
  const auto& devices = recorded.measures.devices;
  const bool unobserved = std::any_of(devices.begin(), devices.end(),
                                      [](const DeviceMeasures& d) { return d.unobserved_buffers > 0; });
  const bool has_link = std::any_of(devices.begin(), devices.end(),
                                    [](const DeviceMeasures& d) { return d.overlap.transfer_ns > 0; });
  if (unobserved && (changes.link_bytes_per_second > 0 || !named_kernels(changes).empty())) {
    return "link traffic not observed: with P2P or host-only buffers, a run's time may be the link's";
  }
  if (!has_link && (changes.link_bytes_per_second > 0 || changes.async_transfers))
    return "no transfer crosses a link";
  return why_decline_restructuring(recorded, changes);
}

std::vector<std::string> assumptions_of(const Recorded& recorded, const Changes& changes) {
  std::vector<std::string> list;
  const auto add_if = [&](bool holds, std::string sentence) {
    if (holds) list.push_back(std::move(sentence));
  };
  const bool has_runs = !recorded.graph.runs.empty();
  const bool resizes = changes.batch > 0 || changes.chunks > 0;
  const int depth = changes.pipeline > 0 ? changes.pipeline : changes.chunks > 0 ? 2 : 0;
  add_if(changes.batch > 0,
         fmt::format("Up to {} {} become one; the host's own work for each stays.", changes.batch,
                     recorded.transfer_rows ? "transfers in a row" : "independent iterations"));
  add_if(changes.chunks > 0, fmt::format("The work is divisible: each of {} chunks needs only its share of "
                                         "every buffer, and takes its share of the time.",
                                         changes.chunks));
  add_if(depth > 1,
         fmt::format(
             "Each thread keeps {0} {1} in flight on {0} sets of buffers, and none needs another's result.",
             depth, changes.chunks > 0 ? "chunks" : "iterations"));
  add_if(recorded.loop && recorded.loop->may_be_paced(),
         "The host works between iterations. If it only waits there for paced input, as from a camera, "
         "nothing is gained.");
  add_if(depth > 1 && !changes.async_transfers,
         "A blocking transfer still occupies its thread; --async-transfers lifts that.");
  add_if(changes.async_transfers,
         "No transfer blocks the host: each starts when its data is ready, and the host waits only for "
         "results.");
  add_if(!changes.cus.empty(),
         "Every run may use any CU of its kernel, and CUs do not slow each other down in memory.");
  add_if(resizes || changes.link_bytes_per_second > 0, recorded.costs.transfer_assumption());
  add_if(has_runs && (resizes || !changes.speedup.empty()), recorded.costs.run_assumption());
  add_if(true,
         "The link carries one transfer each way at a time, and transfers, runs and host work do not slow "
         "each other down.");
  const VagueRuns vague = vague_runs(recorded.graph);
  add_if(ratio(vague.error_ns, recorded.graph.recorded.span.length_ns()) > 0.02,
         fmt::format("{} whose end was noticed late took all of that time; up to {} of it may not be work.",
                     format_count(vague.count, "run"), format_duration(static_cast<double>(vague.error_ns))));
  add_if(!recorded.measures.ranks.empty(), "MPI calls take as long as they did.");
  add_if(recorded.catalog.has_diagnostic("paused"),
         "While the recording was paused, the host only did work of its own.");
  add_if(recorded.selection.windows.size() > 1,
         "The replay covers everything from the first selected region to the last.");
  add_if(recorded.graph.sampled,
         fmt::format("The trace is long: {} from its middle stand for all of it.",
                     format_count(static_cast<int64_t>(recorded.graph.program.tasks.size()), "operation")));
  return list;
}

}  // namespace xferprof
