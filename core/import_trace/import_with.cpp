#include "core/import_trace/import_with.h"

#include <algorithm>

#include "core/common/error.h"
#include "core/common/units.h"
#include "core/import/monitor_clock.h"
#include "core/merge/copy.h"

namespace xferprof {
namespace {

// What must be added to the files' times to get the trace's lies within these.
struct OffsetBounds {
  Ns least_ns = -(Ns{1} << 60);
  Ns most_ns = Ns{1} << 60;

  // `inner`, in the files' time, happened within `outer`, in the trace's.
  void enclose(Interval outer, Interval inner) {
    least_ns = std::max(least_ns, outer.start_ns - inner.start_ns);
    most_ns = std::min(most_ns, outer.end_ns - inner.end_ns);
  }
  Ns width_ns() const { return most_ns - least_ns; }
};

using RunPairs = std::vector<std::pair<Run, const VendorKernelRun*>>;

ProcessId process_of_files(const TraceReader& trace, const VendorRun& vendor) {
  if (!known(vendor.pid)) return ProcessId::none;
  for (const Process& process : trace.catalog().processes) {
    if (process.pid == vendor.pid) return process.id;
  }
  fail("the files are of PID {}, which {} does not hold: --with needs both to be of the same run", vendor.pid,
       trace.database().label());
}

// The k-th run of a kernel on the device is the k-th that was submitted. A full trace buffer loses the last.
RunPairs pair_with_device_runs(const TraceReader& trace, ProcessId process, const VendorRun& vendor,
                               const std::vector<VendorKernelRun>& device_runs) {
  std::map<std::string, std::vector<const VendorKernelRun*>> theirs;
  for (const VendorKernelRun& run : device_runs) {
    if (known(run.end_ns)) theirs[vendor.catalog.text(run.place.kernel)].push_back(&run);
  }
  std::map<std::string, std::vector<Run>> ours;
  trace.for_each<Run>({}, Order::by_start, [&](const Run& run) {
    if (run.status != Status::ok || !known(run.end_ns)) return;
    if (process == ProcessId::none || run.process == process)
      ours[trace.catalog().text(run.kernel)].push_back(run);
  });
  RunPairs pairs;
  for (auto& [kernel, runs] : theirs) {
    const std::vector<Run>& captured = ours[kernel];
    // The simulator loses none, and has no clock in common that would show a wrong pair.
    if (runs.size() > captured.size() || (!vendor.simulated_runs.empty() && runs.size() != captured.size())) {
      fail("the files have {} of {}, and {} has {}: --with needs both to hold the whole of the same run",
           format_count(runs.size(), "run"), kernel, trace.database().label(), captured.size());
    }
    std::stable_sort(runs.begin(), runs.end(), [](auto* a, auto* b) { return a->start_ns < b->start_ns; });
    for (size_t i = 0; i < runs.size(); ++i) pairs.emplace_back(captured[i], runs[i]);
  }
  return pairs;
}

// Our hooks stand round XRT's own, so each of its calls lies within ours. Empty without a call in common.
std::optional<OffsetBounds> bounds_from_calls(const TraceReader& trace, ProcessId process,
                                              const VendorRun& vendor) {
  std::map<std::string, std::vector<Interval>> theirs;
  for (const VendorCall& call : vendor.calls) {
    if (known(call.end_ns)) theirs[vendor.catalog.text(call.name)].push_back({call.start_ns, call.end_ns});
  }
  std::map<std::string, std::vector<Interval>> ours;
  trace.for_each<Call>({}, Order::by_start, [&](const Call& call) {
    if (call.process != process || !known(call.end_ns)) return;
    const Function& function = trace.catalog().functions[call.function];
    if (function.role != CallRole::start && function.role != CallRole::transfer) return;
    ours[trace.catalog().text(function.name)].push_back({call.start_ns, call.end_ns});
  });
  std::optional<OffsetBounds> bounds;
  for (const auto& [name, outer] : ours) {
    std::vector<Interval>& inner = theirs[name];
    if (inner.size() != outer.size()) continue;
    std::sort(inner.begin(), inner.end(), [](Interval a, Interval b) { return a.start_ns < b.start_ns; });
    if (!bounds) bounds.emplace();
    for (size_t i = 0; i < inner.size(); ++i) bounds->enclose(outer[i], inner[i]);
  }
  return bounds && bounds->width_ns() >= 0 ? bounds : std::nullopt;
}

MonitorClock line_up_monitors(const TraceReader& trace, ProcessId process, const VendorRun& vendor,
                              const RunPairs& pairs) {
  OffsetBounds bounds;
  std::vector<TwiceSeenRun> seen;
  for (const auto& [ours, theirs] : pairs) {
    const Ns error_ns = ours.end_timing == Timing::bound ? 0 : std::max<Ns>(ours.end_error_ns, 0);
    const Ns submit_ns = known(ours.submit_ns) ? ours.submit_ns : ours.start_ns;
    bounds.enclose({submit_ns, ours.end_ns + error_ns}, {theirs->start_ns, theirs->end_ns});
    seen.push_back({{submit_ns, ours.end_ns + error_ns},
                    {theirs->start_ns, theirs->end_ns},
                    ours.end_timing != Timing::bound});
  }
  if (const auto clock = fit_monitor_clock(std::move(seen)); clock && clock->has_wrong_rate()) return *clock;
  // XRT's fit of the device's clock to the host's drifts by about 100 parts in a million.
  const Ns slack_ns = 200'000 + trace.duration_ns() / 10'000;
  if (bounds.width_ns() < -slack_ns) {
    fail("the monitors' runs do not fit into those of {} (by {}): --with needs both to be of the same run",
         trace.database().label(), format_duration(-bounds.width_ns()));
  }
  const auto by_calls = bounds_from_calls(trace, process, vendor);
  if (by_calls && by_calls->least_ns <= bounds.most_ns && by_calls->most_ns >= bounds.least_ns) {
    bounds = {std::max(bounds.least_ns, by_calls->least_ns), std::min(bounds.most_ns, by_calls->most_ns)};
  }
  return {1, bounds.least_ns + bounds.width_ns() / 2, (std::abs(bounds.width_ns()) + 1) / 2};
}

// The CU of that name in the xclbin that the run used.
CuId monitored_cu(const Catalog& catalog, const Run& run, const std::string& name) {
  for (const ComputeUnit& cu : catalog.compute_units) {
    if (cu.device != run.device || cu.kernel != run.kernel || catalog.text(cu.name) != name) continue;
    if (run.cu == CuId::none || catalog.compute_units[run.cu].xclbin_uuid == cu.xclbin_uuid) return cu.id;
  }
  return CuId::none;
}

}  // namespace

void write_with_device_times(const TraceReader& trace, const VendorRun& vendor, TraceWriter& writer) {
  const Catalog& catalog = trace.catalog();
  const ProcessId process = process_of_files(trace, vendor);
  const bool simulated = vendor.mode == DeviceMode::hw_emu;
  const RunPairs pairs = pair_with_device_runs(
      trace, process, vendor, vendor.simulated_runs.empty() ? vendor.monitor_runs : vendor.simulated_runs);
  if (pairs.empty()) {
    fail(
        "the files have no runs timed on the device: --with needs a device_trace_N.csv from an xclbin linked "
        "with v++ --profile.exec, or a timeline_kernels.csv");
  }
  if (simulated != catalog.devices[pairs[0].first.device].is_simulated()) {
    fail("only one of the files and {} is of hardware emulation: --with needs both to be of the same run",
         trace.database().label());
  }
  const MonitorClock clock = simulated ? MonitorClock() : line_up_monitors(trace, process, vendor, pairs);

  std::map<EventId, const VendorKernelRun*> times;
  for (const auto& [ours, theirs] : pairs) times[ours.id] = theirs;
  const auto edit = [&](Run& run) {
    const auto found = times.find(run.id);
    if (found == times.end()) return;
    const VendorKernelRun& theirs = *found->second;
    if (const CuId cu = monitored_cu(catalog, run, vendor.catalog.text(theirs.place.cu)); cu != CuId::none) {
      run.cu = cu;
      run.cu_source = CuSource::exact;
    }
    if (known(theirs.cycles)) run.cycles = theirs.cycles;
    if (simulated) {
      run.sim_start_ns = theirs.start_ns;
      run.sim_end_ns = theirs.end_ns;
      run.sim_error_ns = 0;
      return;
    }
    // Where the clocks drifted, a run keeps its length and starts no earlier than it was submitted.
    run.start_ns = std::max(clock.on_host(theirs.start_ns), run.submit_ns);
    run.end_ns = run.start_ns + (clock.on_host(theirs.end_ns) - clock.on_host(theirs.start_ns));
    run.end_error_ns = clock.error_ns;
    run.start_timing = run.end_timing = Timing::device;
    if (run.kind == RunKind::spacing) run.kind = RunKind::single;
  };
  copy_traces({{&trace, 0, edit, !has_activity(vendor.inside_cus)}}, writer);
  write_kernel_records(vendor.inside_cus, writer);

  Catalog& joined = writer.catalog();
  const std::string version = joined.info["version"];
  joined.info = catalog.info;
  joined.info["version"] = version;
  joined.info["imported_from"] = vendor.catalog.info.at("imported_from");
  joined.diagnose(Severity::info, "joined",
                  simulated
                      ? "Runs have the simulator's exact times"
                      : fmt::format("Runs have the monitors' times, placed on the host's clock to within {}",
                                    format_duration(clock.error_ns)),
                  pairs.size());
  if (clock.has_wrong_rate()) joined.diagnose(Severity::warning, "monitor_clock", describe_correction(clock));
  if (const int64_t others = trace.count<Run>() - static_cast<int64_t>(pairs.size()); others > 0) {
    joined.diagnose(Severity::warning, "joined", "Runs that the device did not time keep the host's times",
                    others);
  }
  for (const Diagnostic& d : vendor.catalog.diagnostics) {
    if (d.severity != Severity::info) joined.diagnose(d.severity, d.kind, d.message, d.count);
  }
}

}  // namespace xferprof
