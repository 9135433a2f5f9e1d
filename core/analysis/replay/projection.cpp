#include "core/analysis/replay/projection.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "core/analysis/finalise.h"
#include "core/analysis/intervals.h"
#include "core/analysis/replay/replay.h"
#include "core/analysis/replay/saving.h"
#include "core/analysis/replay/simulation.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// In emulation each of these is a round trip to the simulator. On a card they cost about this much.
constexpr Ns kProjectedCallNs = 5'000;
constexpr Ns kProjectedSetupNs = 50'000;
constexpr Ns kProjectedRegisterNs = 1'000;
constexpr Ns kProjectedDispatchNs = 20'000;
constexpr Ns kProjectedWakeNs = 10'000;

bool has_simulated_time(const Run& run) {
  return known(run.sim_start_ns) && run.sim_end_ns >= run.sim_start_ns;
}

std::string why_not(const TraceReader& trace, const Graph& graph) {
  if (graph.calls.empty() && trace.count<Run>() > 0)
    return "the trace has the simulator's times, but nothing of the host";
  if (graph.runs.empty()) return "no run finished";
  if (!std::all_of(graph.runs.begin(), graph.runs.end(), has_simulated_time))
    return "some runs have no simulated time";
  if (2 * graph.tasks_without_call > graph.program.tasks.size())
    return "the trace does not say which calls asked for its transfers and runs";
  return "";
}

Ns projected_own_ns(const Graph& graph, const Step& step) {
  switch (step.role) {
    case CallRole::host_write:
    case CallRole::host_read:
    case CallRole::mpi:
      return step.own_ns;
    case CallRole::setup:
    case CallRole::load:
    case CallRole::alloc:
    case CallRole::free:
      return std::min(step.own_ns, kProjectedSetupNs);
    case CallRole::registers:
      return std::min(step.own_ns, capped(kProjectedRegisterNs * static_cast<double>(std::max<int64_t>(
                                                                     1, graph.calls[step.row].count))));
    default:
      return std::min(step.own_ns, kProjectedCallNs);
  }
}

void remove_profilers_time(const Graph& graph, Program& program) {
  std::map<std::pair<ProcessId, ThreadId>, IntervalSet> sampling;
  for (const Call& call : graph.profilers_calls)
    sampling[{call.process, call.thread}].append({call.start_ns, call.end_ns});
  for (size_t at = 0; at < program.steps.size(); ++at) {
    Step& step = program.steps[at];
    if (step.row == kNoIndex) continue;
    const IntervalSet& own = sampling[{graph.calls[step.row].process, graph.calls[step.row].thread}];
    const Ns start_ns = graph.recorded.steps[at].start_ns;
    for (Ns* before_ns : {&step.think_ns, &step.handover_ns})
      *before_ns -= own.length_within_ns({start_ns - *before_ns, start_ns});
  }
}

Program on_hardware(const Graph& graph, const LinkModel& link) {
  Program program = graph.program;
  remove_profilers_time(graph, program);
  for (Step& step : program.steps) {
    step.own_ns = projected_own_ns(graph, step);
    step.wake_ns = step.role == CallRole::transfer ? 0 : kProjectedWakeNs;
  }
  for (Task& task : program.tasks) {
    task.issue_ns = std::min(task.issue_ns, program.steps[task.step].own_ns);
    task.lag_ns = task.turnaround_ns = 0;
    if (task.kind == TaskKind::run) {
      const Run& run = graph.runs[task.row];
      task.service_ns = kProjectedDispatchNs +
                        capped(static_cast<double>(run.sim_end_ns) - static_cast<double>(run.sim_start_ns));
    } else if (task.kind == TaskKind::cache) {
      task.service_ns = std::min(task.service_ns, kProjectedCallNs);
    } else {
      const LinkSpeed& speed = graph.goes(task, Direction::d2h) ? link.d2h : link.h2d;
      task.service_ns =
          speed.latency_ns + capped(1e9 * static_cast<double>(task.bytes) / speed.bytes_per_second);
    }
  }
  return program;
}

std::string describe(const LinkModel& link) {
  const auto speed = [](const LinkSpeed& each) {
    return fmt::format("{} + size at {}", format_duration(static_cast<double>(each.latency_ns)),
                       format_rate(each.bytes_per_second));
  };
  const std::string up = speed(link.h2d);
  const std::string down = speed(link.d2h);
  return fmt::format("{} ({})", up == down ? up + " each way" : "h2d " + up + ", d2h " + down, link.source);
}

// The file never gets its name, and lives only as long as a reader has it open.
OutputFile scratch_output() {
  static std::atomic<int> count = 0;
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) fail("a projection needs a temporary folder: {}", error.message());
  return {folder / fmt::format("xferprof-projection-{}-{}.db", getpid(), count++), Overwrite::no};
}

}  // namespace

LinkModel stated_link(double bytes_per_second) {
  LinkModel link;
  link.h2d.bytes_per_second = link.d2h.bytes_per_second = bytes_per_second;
  link.source = "as stated";
  return link;
}

LinkModel fitted_link(const TraceReader& board, const std::string& name) {
  for (const DeviceMeasures& device : measures_of(board).devices) {
    if (board.catalog().devices[device.overlap.device].mode != DeviceMode::hw) continue;
    std::map<Direction, LinkSpeed> speeds;
    for (const Traffic& traffic : device.directions) {
      if (traffic.kind != TransferKind::dma || traffic.direction == Direction::d2d ||
          traffic.bytes_per_second() <= 0)
        continue;
      // Transfers of one size do not show their latency: take the usual one, as far as it fits.
      const Ns latency_ns = std::min(LinkSpeed().latency_ns, traffic.busy_ns / traffic.count / 2);
      speeds[traffic.direction] = {latency_ns,
                                   1e9 * ratio(traffic.bytes, traffic.busy_ns - traffic.count * latency_ns)};
    }
    for (const LinkFit& fit : device.fits) speeds[fit.direction] = {fit.latency_ns, fit.bytes_per_second};
    if (!speeds.empty()) return {speeds.begin()->second, speeds.rbegin()->second, "fitted from " + name};
  }
  fail("{} has no transfers over a real link to fit", name);
}

bool is_hardware_emulation(const Catalog& catalog) {
  return std::any_of(catalog.devices.begin(), catalog.devices.end(),
                     [](const Device& device) { return device.mode == DeviceMode::hw_emu; });
}

bool is_projection(const Catalog& catalog) { return catalog.info.count("projection") > 0; }

std::string why_not_projectable(const TraceReader& trace, const Selection& selection) {
  if (!is_hardware_emulation(trace.catalog())) return "the trace is not of hardware emulation";
  return why_not(trace, read_graph(trace, selection, kEventsForWhatif));
}

TraceReader project(const TraceReader& trace, const LinkModel& link, const Selection& selection) {
  if (!is_hardware_emulation(trace.catalog()))
    fail("cannot project onto hardware: the trace is not of hardware emulation");
  const Graph graph = read_graph(trace, selection, kEventsForWhatif);
  if (const std::string reason = why_not(trace, graph); !reason.empty())
    fail("cannot project onto hardware: {}", reason);
  const Program program = on_hardware(graph, link);
  const std::optional<Schedule> schedule = simulate(program);
  if (!schedule)
    fail("cannot project onto hardware: the recorded order of calls and operations contradicts itself");

  TraceWriter writer(scratch_output(), "predicted");
  save_schedule(trace, graph, program, *schedule, true, writer);
  Catalog& catalog = writer.catalog();
  for (Device& device : catalog.devices) device.mode = DeviceMode::hw;
  catalog.info["projection"] = describe(link);
  // What was lost stays true. What was guessed of wall times has no part in a projection.
  std::vector<Diagnostic>& diagnostics = catalog.diagnostics;
  diagnostics.erase(std::remove_if(diagnostics.begin(), diagnostics.end(),
                                   [](const Diagnostic& each) { return each.kind == "bound"; }),
                    diagnostics.end());
  catalog.diagnose(Severity::info, "projection",
                   fmt::format("The projection gives each run its simulated time and {} of dispatch, and "
                               "each call its usual cost on a card. "
                               "The host's own code takes as long as it did.",
                               format_duration(kProjectedDispatchNs)));
  std::rotate(diagnostics.begin(), diagnostics.end() - 1, diagnostics.end());
  double error_ns = 0;
  double simulated_ns = 0;
  for (const Run& run : graph.runs) {
    error_ns += static_cast<double>(std::max<Ns>(0, run.sim_error_ns));
    simulated_ns += static_cast<double>(run.sim_end_ns) - static_cast<double>(run.sim_start_ns);
  }
  if (simulated_ns > 0 && error_ns > 0.05 * simulated_ns) {
    catalog.diagnose(Severity::warning, "projection",
                     "The simulated times were sampled, and may be off by " +
                         format_percent(error_ns / simulated_ns) + ".");
  }
  if (graph.sampled)
    catalog.diagnose(Severity::warning, "projection", "The trace is long: only its middle was projected.");
  finalise(writer);
  return writer.read();
}

}  // namespace xferprof
