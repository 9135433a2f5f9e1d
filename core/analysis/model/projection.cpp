#include "core/analysis/model/projection.h"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <utility>

#include "core/analysis/changes/conditions.h"
#include "core/analysis/finalise.h"
#include "core/analysis/intervals.h"
#include "core/analysis/model/banks.h"
#include "core/analysis/model/calibrated_costs.h"
#include "core/analysis/model/disturbance.h"
#include "core/analysis/model/growth.h"
#include "core/analysis/model/saving.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/model/streams.h"
#include "core/analysis/statistics.h"
#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// Of the simulated times, by which a projection may be off before it says so.
constexpr double kNegligibleError = 0.05;
// A range wider than this, for the link alone, leaves open what the limit is.
constexpr double kWidestByTheLink = 1.25;
// A projection of over a year has no use, and a trace cannot hold much more.
constexpr Ns kLongestProjectionNs = Ns{1} << 55;

bool has_simulated_time(const Run& run) {
  return known(run.sim_start_ns) && run.sim_end_ns >= run.sim_start_ns;
}
Ns simulated_length_ns(const Run& run) {
  return capped(static_cast<double>(run.sim_end_ns) - static_cast<double>(run.sim_start_ns));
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
  remove_disturbance(trace.catalog(), graph);
  // Those that are only allocated fill a bank too.
  for (const Call& call : graph.calls) {
    if (call.buffer == BufferId::none || graph.buffers.count(call.buffer) > 0) continue;
    if (const auto buffer = trace.find<Buffer>(call.buffer)) graph.buffers[buffer->id] = *buffer;
  }
  return graph;
}

Obstacle why_not_from_emulation(const TraceReader& trace, const Graph& graph) {
  if (graph.calls.empty() && trace.count<Run>() > 0) return Remark{"declined.no_host"};
  if (graph.runs.empty()) return Remark{"declined.no_run"};
  if (std::all_of(graph.runs.begin(), graph.runs.end(), has_simulated_time)) return {};
  return Remark{trace.catalog().has_diagnostic("no_simulated_clock") ? "declined.no_simulated_clock"
                                                                     : "declined.no_simulated_time"};
}

Obstacle why_not_from_card(const Catalog& catalog, const Graph& graph) {
  const auto& devices = catalog.devices;
  if (!std::all_of(devices.begin(), devices.end(), [](const Device& device) { return device.is_timed(); }))
    return Remark{"declined.emulation"};
  if (graph.program.tasks.empty()) return Remark{"declined.nothing_finished"};
  if (has_wrong_clock(graph)) return Remark{"declined.contradiction"};
  if (is_streaming(graph) && !are_packets(graph)) return Remark{"declined.streams"};
  const VagueRuns vague = vague_runs(graph);
  if (!graph.runs.empty() && 2 * vague.count >= vague.of) return Remark{"declined.late_ends"};
  const auto is_sized = [](const Transfer& row) { return known(row.bytes); };
  return std::all_of(graph.transfers.begin(), graph.transfers.end(), is_sized) ? Obstacle()
                                                                               : Remark{"declined.no_sizes"};
}

Obstacle why_not_project(const TraceReader& trace, const Graph& graph, const Target& target) {
  const Catalog& catalog = trace.catalog();
  if (Obstacle obstacle = is_hardware_emulation(catalog) ? why_not_from_emulation(trace, graph)
                                                         : why_not_from_card(catalog, graph))
    return obstacle;
  if (2 * graph.tasks_without_call > graph.program.tasks.size()) return Remark{"declined.no_calls"};
  const auto shares_memory = [&](const Transfer& row) { return catalog.devices[row.device].shared_memory; };
  if (target.board && !target.board->shared_memory &&
      std::any_of(graph.transfers.begin(), graph.transfers.end(), shares_memory))
    return Remark{"declined.other_kind_of_board", {{"board", target.board->name}}};
  return simulate(graph.program) ? Obstacle() : Remark{"declined.contradiction"};
}

// On a card, what the host's calls take where emulation makes each a round trip to the simulator.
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

// The recording's program as on a card, but for the costs that a platform adds.
Program without_simulator(const Graph& graph) {
  Program program = graph.program;
  // Emulation's scheduler chooses CUs by another rule than the driver.
  program.choose_cus = true;
  for (Step& step : program.steps) step.own_ns = projected_own_ns(graph, step);
  for (Task& task : program.tasks) {
    task.issue_ns = std::min(task.issue_ns, program.steps[task.step].own_ns);
    task.lag_ns = task.turnaround_ns = 0;
    task.service_ns = task.kind == TaskKind::run ? simulated_length_ns(graph.runs[task.row]) : 0;
  }
  return program;
}

bool has_endless_part(const Program& program) {
  const auto endless_task = [](const Task& task) { return task.service_ns >= kLongestGrownNs; };
  const auto endless_step = [](const Step& step) {
    return std::max({step.think_ns, step.handover_ns, step.own_ns}) >= kLongestGrownNs;
  };
  return std::any_of(program.tasks.begin(), program.tasks.end(), endless_task) ||
         std::any_of(program.steps.begin(), program.steps.end(), endless_step);
}

End opposite(End end) { return end == End::low ? End::high : end == End::high ? End::low : end; }

std::string describe(const LinkModel& link) {
  const auto speed = [](const Platform::Link& each) {
    return fmt::format("{} + size at {}", format_duration(each.latency_ns.likely),
                       format_rate(1e9 * each.bytes_per_ns.likely));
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

class Projector {
 public:
  // `smaller` is the graph of the target's smaller trace, or null.
  Projector(const TraceReader& trace, const Target& target, const Graph& graph, const Graph* smaller)
      : trace_(trace),
        target_(target),
        emulated_(is_hardware_emulation(trace.catalog())),
        shares_memory_(target.board && target.board->shared_memory),
        scale_(target.scale.value_or(1)),
        own_platform_(own_platform(graph, smaller)),
        recorded_(sized(trace, graph)),
        growth_(growth_from(smaller)),
        grown_(graph) {
    choose_platform();
    growth_.grow_bytes(scale_, grown_);
    for (Transfer& row : grown_.transfers) {
      if (shares_memory_ && row.kind == TransferKind::dma && row.direction != Direction::d2d)
        row.kind = TransferKind::cache;
    }
  }

  std::variant<Projection, Remark> project(const Selection& selection) const {
    const Program program = program_at(End::likely);
    if (has_endless_part(program)) return Remark{"declined.too_large"};
    const std::optional<Schedule> schedule = simulate(program);
    const std::optional<Schedule> fastest = simulate(program_at(End::low));
    const std::optional<Schedule> slowest = simulate(program_at(End::high));
    if (!schedule || !fastest || !slowest) return Remark{"declined.deadlock"};
    if (schedule->length_ns() > kLongestProjectionNs) return Remark{"declined.too_large"};

    if (turns_on_unknown_rate()) return Remark{"declined.rate_unknown"};

    TraceWriter writer(scratch_output(), "predicted");
    ScheduleWriter schedule_writer(trace_, true, writer);
    schedule_writer.add(grown_, program, *schedule);
    schedule_writer.finish();
    Catalog& catalog = writer.catalog();
    label(catalog);
    catalog.info["projected_min_ns"] = std::to_string(std::min(fastest->length_ns(), schedule->length_ns()));
    catalog.info["projected_max_ns"] = std::to_string(std::max(slowest->length_ns(), schedule->length_ns()));
    if (grown_.sampled) {
      catalog.info["predicted_from_ns"] = std::to_string(grown_.recorded.span.length_ns());
      catalog.info["recorded_span_ns"] = std::to_string(measures_of(trace_, selection).span.total_ns());
    }
    const BankUse banks = target_.board ? bank_use(catalog, grown_.buffers, *target_.board) : BankUse();
    if (!banks.misfits.empty()) catalog.info["projected_misfit"] = "1";
    finalise(writer, TraceUse::scratch);
    return Projection{writer.read(), platform_, banks, assumptions(), emulated_};
  }

 private:
  // Two sizes show a link's latency and its rate apart.
  Platform own_platform(const Graph& graph, const Graph* smaller) const {
    if (emulated_) return fit_platform(trace_.catalog(), {});
    return fit_platform(trace_.catalog(),
                        smaller == nullptr ? std::vector{&graph} : std::vector{&graph, smaller});
  }

  SizedProgram sized(const TraceReader& trace, const Graph& graph) const {
    return {trace, graph, emulated_ ? without_simulator(graph) : program_on(own_platform_, {}, graph),
            emulated_};
  }

  Growth growth_from(const Graph* smaller) const {
    if (smaller == nullptr || !target_.smaller) return {recorded_, nullptr};
    const SizedProgram other = sized(*target_.smaller, *smaller);
    return {recorded_, &other};
  }

  void choose_platform() {
    platform_ = own_platform_;
    if (emulated_) link_ = LinkModel();
    if (const std::optional<Board>& board = target_.board) {
      link_ = board->link;
      platform_.dispatch_ns = board->dispatch_ns.value_or(platform_.dispatch_ns);
      platform_.link_slowdown = board->link_slowdown.value_or(usual::kLinkSlowdown);
    }
    // An emulation has no card of its own, so a calibration is of the one that it is meant for.
    if (const std::optional<Calibration>& card = own_platform_.calibration; card && emulated_) {
      platform_ = own_platform_;
      link_ = {calibrated_link(*card, Direction::h2d), calibrated_link(*card, Direction::d2h),
               "as calibrated"};
    }
    if (target_.link) link_ = target_.link;
    if (!link_) return;
    for (const Device& device : trace_.catalog().devices) {
      platform_.links[{device.id, Direction::h2d}] = platform_.links[{device.id, Direction::d2d}] =
          link_->h2d;
      platform_.links[{device.id, Direction::d2h}] = link_->d2h;
    }
    // Nothing says that the host's memory would be slower to reach.
    platform_.pageable_links = platform_.links;
  }

  // `end` is of the time: at its low end the rates are high.
  void set_transfer(Task& task, End end) const {
    const Transfer& row = grown_.transfers[task.row];
    const int64_t recorded_bytes = std::exchange(task.bytes, std::max<int64_t>(row.bytes, 0));
    if (!emulated_ && !task.crosses_link()) return;
    const bool cleans_cache = task.kind == TaskKind::cache && !shares_memory_;
    const Platform::Link link = cleans_cache ? usual::kCacheSync : platform_.link_of(row, task.pageable);
    const double rate = link.bytes_per_ns.at(opposite(end));
    if (link_) {
      task.fixed_ns = capped(link.latency_ns.at(end));
      task.service_ns = task.fixed_ns + scaled(task.bytes, 1 / rate);
    } else {
      task.service_ns =
          std::max(task.fixed_ns, task.service_ns + scaled(task.bytes - recorded_bytes, 1 / rate));
    }
    task.service_ns = std::min(task.service_ns, kLongestGrownNs);
    if (row.kind != TransferKind::cache) return;
    task.kind = TaskKind::cache;
    task.lane = kNoIndex;
  }

  void set_dispatch(Task& task, End end) const {
    const bool replaced =
        emulated_ || (target_.board && target_.board->dispatch_ns && holds_dispatch(grown_.runs[task.row]));
    if (!replaced) return;
    const Ns dispatch_ns = capped(platform_.dispatch_ns.at(end));
    task.service_ns += dispatch_ns - std::exchange(task.fixed_ns, dispatch_ns);
    task.hidden_ns = scaled(dispatch_ns, 1 - platform_.queued_dispatch_share.at(end));
  }

  // Small transfers are all latency, and do not show what large ones would take on the same link.
  bool turns_on_unknown_rate() const {
    if (link_ || scale_ <= 1) return false;
    const std::optional<Schedule> fast = simulate(program_at(End::likely, End::low));
    const std::optional<Schedule> slow = simulate(program_at(End::likely, End::high));
    return fast && slow && ratio(slow->length_ns(), fast->length_ns()) > kWidestByTheLink;
  }

  Program program_at(End end) const { return program_at(end, end); }
  Program program_at(End end, End of_transfers) const {
    Program program = recorded_.program;
    growth_.grow_times(scale_, end, program);
    for (Task& task : program.tasks)
      task.kind == TaskKind::run ? set_dispatch(task, end) : set_transfer(task, of_transfers);
    if (link_) program.link_slowdown = platform_.link_slowdown.at(end);
    if (!emulated_) return program;
    for (Step& step : program.steps)
      step.wake_ns = step.role == CallRole::transfer ? 0 : capped(platform_.wake_ns.at(end));
    return program;
  }

  void label(Catalog& catalog) const {
    for (Device& device : catalog.devices) {
      device.mode = DeviceMode::hw;
      device.shared_memory = device.shared_memory || shares_memory_;
    }
    const bool has_link =
        !shares_memory_ && std::any_of(grown_.transfers.begin(), grown_.transfers.end(),
                                       [](const Transfer& row) { return row.kind == TransferKind::dma; });
    catalog.info["projection"] = shares_memory_ && link_ ? "none; a cache sync takes " + describe(*link_)
                                 : link_ && (has_link || grown_.transfers.empty()) ? describe(*link_)
                                 : has_link                                        ? "as recorded"
                                                                                   : "none";
    if (target_.scale) catalog.info["projected_scale"] = fmt::format("{:g}", scale_);
    if (target_.board) catalog.info["projected_board"] = target_.board->name;
    // What was lost stays true. What was guessed of wall times has no part in a projection.
    std::vector<Diagnostic>& diagnostics = catalog.diagnostics;
    diagnostics.erase(std::remove_if(diagnostics.begin(), diagnostics.end(),
                                     [](const Diagnostic& each) { return each.kind == "bound"; }),
                      diagnostics.end());
  }

  Remarks assumptions() const {
    Remarks remarks;
    if (emulated_) {
      remarks.push_back({"projection.costs", {{"dispatch_ns", capped(platform_.dispatch_ns.likely)}}});
      Ns error_ns = 0;
      Ns simulated_ns = 0;
      for (const Run& run : grown_.runs) {
        add_capped(error_ns, run.sim_error_ns);
        add_capped(simulated_ns, simulated_length_ns(run));
      }
      if (const double error = ratio(error_ns, simulated_ns); error > kNegligibleError)
        remarks.push_back({"projection.sampled_times", {{"error_share", error}}});
    } else if (target_.board) {
      remarks.push_back({"projection.same_kernels", {{"board", target_.board->name}}});
    }
    if (scale_ == 1) return remarks;
    const Remarks of_growth = growth_.assumptions();
    remarks.insert(remarks.end(), of_growth.begin(), of_growth.end());
    return remarks;
  }

  const TraceReader& trace_;
  const Target& target_;
  const bool emulated_;
  const bool shares_memory_;
  const double scale_;
  const Platform own_platform_;
  const SizedProgram recorded_;
  const Growth growth_;
  Graph grown_;
  Platform platform_;
  std::optional<LinkModel> link_;  // none if the recording's own stays
};

}  // namespace

Platform Projection::exact_platform() const {
  const auto pin = [](Cost& cost) { cost.low = cost.high = cost.likely; };
  Platform exact = platform;
  for (auto* links : {&exact.links, &exact.pageable_links}) {
    for (auto& [key, link] : *links) {
      pin(link.latency_ns);
      pin(link.bytes_per_ns);
    }
  }
  if (emulated) pin(exact.dispatch_ns);
  return exact;
}

bool is_projection(const Catalog& catalog) { return catalog.info.count("projection") > 0; }

std::variant<Projection, Remark> project(const TraceReader& trace, const Target& target,
                                         const Selection& selection) {
  if (!is_projected(trace.catalog(), target)) return Remark{"declined.not_emulated"};
  const Graph graph = graph_to_project(trace, selection);
  if (const Obstacle obstacle = why_not_project(trace, graph, target)) return *obstacle;
  if (!target.smaller) return Projector(trace, target, graph, nullptr).project(selection);

  const TraceReader& smaller = *target.smaller;
  if (is_hardware_emulation(smaller.catalog()) != is_hardware_emulation(trace.catalog()))
    fail("only one of --smaller {} and the other trace is of hardware emulation", smaller.database().label());
  const Graph other = graph_to_project(smaller, {});
  if (const Obstacle obstacle = why_not_project(smaller, other, target))
    return Remark{"declined.smaller", {{"why", Remarks{*obstacle}}}};
  return Projector(trace, target, graph, &other).project(selection);
}

}  // namespace xferprof
