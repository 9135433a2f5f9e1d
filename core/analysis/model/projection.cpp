#include "core/analysis/model/projection.h"
#include "core/analysis/model/disturbance.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "core/analysis/finalise.h"
#include "core/analysis/intervals.h"
#include "core/analysis/model/model.h"
#include "core/analysis/model/saving.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// Of the simulated times, by which a projection may be off before it says so.
constexpr double kNegligibleError = 0.05;

bool has_simulated_time(const Run& run) {
  return known(run.sim_start_ns) && run.sim_end_ns >= run.sim_start_ns;
}

Graph graph_to_project(const TraceReader& trace, const Selection& selection) {
  IdRange ids = selected_ids(trace, selection);
  const bool sampled = ids.size() > kEventsForWhatif;
  if (sampled) {
    ids.first += (ids.size() - kEventsForWhatif) / 2;
    ids.last = ids.first + kEventsForWhatif;
  }
  Graph graph = read_graph(trace, selection, ids);
  graph.sampled = sampled;
  trace_data_flow(trace.catalog(), {&graph});
  find_lengths(unrecorded_time(trace), graph);
  return graph;
}

Obstacle why_not(const TraceReader& trace, const Graph& graph) {
  if (graph.calls.empty() && trace.count<Run>() > 0) return Remark{"declined.no_host"};
  if (graph.runs.empty()) return Remark{"declined.no_run"};
  if (!std::all_of(graph.runs.begin(), graph.runs.end(), has_simulated_time))
    return Remark{"declined.no_simulated_time"};
  if (2 * graph.tasks_without_call > graph.program.tasks.size()) return Remark{"declined.no_calls"};
  return simulate(graph.program) ? Obstacle() : Remark{"declined.contradiction"};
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
      return std::min(step.own_ns, usual::kSetupCallNs);
    case CallRole::registers:
      return std::min(step.own_ns, capped(usual::kRegisterAccessNs * static_cast<double>(std::max<int64_t>(
                                                                         1, graph.calls[step.row].count))));
    default:
      return std::min(step.own_ns, usual::kCallNs);
  }
}

Program on_hardware(const Graph& graph, const LinkModel& link) {
  Program program = graph.program;
  remove_profilers_calls(graph, program);
  for (Step& step : program.steps) {
    step.own_ns = projected_own_ns(graph, step);
    step.wake_ns = step.role == CallRole::transfer ? 0 : capped(usual::kWakeNs.likely);
  }
  for (Task& task : program.tasks) {
    task.issue_ns = std::min(task.issue_ns, program.steps[task.step].own_ns);
    task.lag_ns = task.turnaround_ns = 0;
    if (task.kind == TaskKind::run) {
      const Run& run = graph.runs[task.row];
      task.service_ns = capped(usual::kDispatchNs.likely) +
                        capped(static_cast<double>(run.sim_end_ns) - static_cast<double>(run.sim_start_ns));
    } else if (task.kind == TaskKind::cache) {
      task.service_ns = std::min(task.service_ns, usual::kCallNs);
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
    if (!board.catalog().devices[device.overlap.device].is_timed()) continue;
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
                     [](const Device& device) { return device.is_simulated(); });
}

bool is_projection(const Catalog& catalog) { return catalog.info.count("projection") > 0; }

Remarks projection_assumptions(const Catalog& catalog) {
  if (!is_projection(catalog)) return {};
  Remarks remarks = {{"projection.costs", {{"dispatch_ns", capped(usual::kDispatchNs.likely)}}}};
  const double error = ratio(catalog.info_number("simulated_error_ns"), catalog.info_number("simulated_ns"));
  if (error > kNegligibleError) remarks.push_back({"projection.sampled_times", {{"error_share", error}}});
  return remarks;
}

Obstacle why_not_projectable(const TraceReader& trace, const Selection& selection) {
  if (!is_hardware_emulation(trace.catalog())) return Remark{"declined.not_emulated"};
  return why_not(trace, graph_to_project(trace, selection));
}

TraceReader project(const TraceReader& trace, const LinkModel& link, const Selection& selection) {
  if (!is_hardware_emulation(trace.catalog()))
    fail("cannot project onto hardware: the trace is not of hardware emulation");
  const Graph graph = graph_to_project(trace, selection);
  const Program program = on_hardware(graph, link);
  const std::optional<Schedule> schedule = why_not(trace, graph) ? std::nullopt : simulate(program);
  if (!schedule) fail("cannot project onto hardware: `xferprof report` says why");

  TraceWriter writer(scratch_output(), "predicted");
  ScheduleWriter schedule_writer(trace, true, writer);
  schedule_writer.add(graph, program, *schedule);
  schedule_writer.finish();
  Catalog& catalog = writer.catalog();
  for (Device& device : catalog.devices) device.mode = DeviceMode::hw;
  catalog.info["projection"] = describe(link);
  // What was lost stays true. What was guessed of wall times has no part in a projection.
  std::vector<Diagnostic>& diagnostics = catalog.diagnostics;
  diagnostics.erase(std::remove_if(diagnostics.begin(), diagnostics.end(),
                                   [](const Diagnostic& each) { return each.kind == "bound"; }),
                    diagnostics.end());
  Ns error_ns = 0;
  Ns simulated_ns = 0;
  for (const Run& run : graph.runs) {
    add_capped(error_ns, run.sim_error_ns);
    add_capped(simulated_ns,
               capped(static_cast<double>(run.sim_end_ns) - static_cast<double>(run.sim_start_ns)));
  }
  catalog.info["simulated_ns"] = std::to_string(simulated_ns);
  catalog.info["simulated_error_ns"] = std::to_string(error_ns);
  if (graph.sampled) {
    catalog.info["predicted_from_ns"] = std::to_string(graph.recorded.span.length_ns());
    catalog.info["recorded_span_ns"] = std::to_string(measures_of(trace, selection).span.total_ns());
  }
  finalise(writer, TraceUse::scratch);
  return writer.read();
}

}  // namespace xferprof
