#include "core/ingest/simulated_time.h"

#include <deque>

namespace xferprof::ingest {

void SimulatedTime::sample(ProcessId process, DeviceId device, Interval wall, Ns simulated_ns) {
  if (simulated_ns > 0 && simulated_ns < Ns{1} << 56 && wall.length_ns() >= 0)
    samples_[{process, device}].push_back({wall, simulated_ns});
}

// Interpolates at wall_ns. The truth lies between the last sample that is surely before `possible` and the
// first that is surely after it.
SimulatedTime::Estimate SimulatedTime::estimate(const std::vector<Sample>& samples, Ns wall_ns,
                                                Interval possible) {
  const auto middle_ns = [](const Sample& sample) { return (sample.wall.start_ns + sample.wall.end_ns) / 2; };
  const auto next = std::partition_point(samples.begin(), samples.end(),
                                         [&](const Sample& s) { return middle_ns(s) <= wall_ns; });
  auto before = next;
  auto after = next;
  while (before != samples.begin() && before[-1].wall.end_ns > possible.start_ns) --before;
  while (after != samples.end() && after->wall.start_ns < possible.end_ns) ++after;
  if (before == samples.begin() || after == samples.end()) return {};
  const Sample& earlier = next[-1];
  const Ns low_ns = before[-1].simulated_ns;
  const Ns high_ns = after->simulated_ns;
  if (high_ns < low_ns) return {};  // another xclbin was loaded, and the simulator began again
  const double part = static_cast<double>(wall_ns - middle_ns(earlier)) /
                      static_cast<double>(middle_ns(*next) - middle_ns(earlier));
  const Ns time_ns =
      std::clamp(earlier.simulated_ns +
                     static_cast<Ns>(part * static_cast<double>(next->simulated_ns - earlier.simulated_ns)),
                 low_ns, high_ns);
  return {time_ns, std::max(time_ns - low_ns, high_ns - time_ns)};
}

// Nothing samples the clock after the last download, which may be over before the last run's end was seen.
void SimulatedTime::sample_beyond(const Run& run) {
  constexpr Ns kFarthestBeyondNs = 100'000'000;
  std::vector<Sample>& samples = samples_[{run.process, run.device}];
  if (samples.size() < 2 || !known(run.end_ns)) return;
  const Sample first = samples.front();
  const Sample last = samples.back();
  const Ns wall_ns = run.end_ns + std::max<Ns>(run.end_error_ns, 0) + 1;
  const Ns beyond_ns = wall_ns - last.wall.start_ns;
  if (beyond_ns <= 0 || beyond_ns > kFarthestBeyondNs || last.simulated_ns <= first.simulated_ns ||
      last.wall.start_ns <= first.wall.start_ns)
    return;
  const double rate = static_cast<double>(last.simulated_ns - first.simulated_ns) /
                      static_cast<double>(last.wall.start_ns - first.wall.start_ns);
  const Ns at_ns = std::max(wall_ns, last.wall.end_ns);
  samples.push_back(
      {{at_ns, at_ns},
       last.simulated_ns +
           static_cast<Ns>(std::min(rate * static_cast<double>(at_ns - last.wall.start_ns), 0x1p56))});
}

void SimulatedTime::place(Operation& operation) {
  if (!known(operation.start_ns)) return;
  const std::vector<Sample>& samples = samples_[{operation.process, operation.device}];
  const Estimate start = estimate(samples, operation.start_ns, {operation.start_ns, operation.start_ns});
  operation.sim_start_ns = start.time_ns;
  operation.sim_error_ns = start.error_ns;
  if (!known(operation.end_ns) || !known(start.time_ns)) return;
  const Ns error_ns = std::max<Ns>(operation.end_error_ns, 0);
  const Ns latest_ns = operation.end_ns + (operation.end_timing == Timing::bound ? 0 : error_ns);
  const Estimate end = estimate(samples, operation.end_ns, {operation.end_ns - error_ns, latest_ns});
  if (!known(end.time_ns) || end.time_ns < start.time_ns) return;
  operation.sim_end_ns = end.time_ns;
  operation.sim_error_ns = std::max(start.error_ns, end.error_ns);
}

// The simulator's log has no names for runs, so a kernel's are matched in order, and only if none is missing.
void SimulatedTime::replace_with(std::vector<ExactRun> exact_runs) {
  Catalog& catalog = context_.catalog;
  std::stable_sort(exact_runs.begin(), exact_runs.end(),
                   [](const auto& a, const auto& b) { return a.end_ns < b.end_ns; });
  std::map<std::string, std::pair<std::vector<Run*>, std::deque<const ExactRun*>>> by_kernel;
  for (Run& run : runs_)
    if (known(run.end_ns)) by_kernel[catalog.text(run.kernel)].first.push_back(&run);
  for (const ExactRun& exact : exact_runs) by_kernel[exact.kernel].second.push_back(&exact);
  int64_t sampled = 0;
  for (auto& [kernel, both] : by_kernel) {
    auto& [ours, exact] = both;
    if (ours.size() != exact.size()) {
      sampled += static_cast<int64_t>(ours.size());
      continue;
    }
    std::stable_sort(ours.begin(), ours.end(),
                     [](const Run* a, const Run* b) { return a->end_ns < b->end_ns; });
    // Those whose CU is certain take their own CU's entries first.
    std::stable_partition(ours.begin(), ours.end(),
                          [](const Run* run) { return run->cu_source == CuSource::exact; });
    for (Run* run : ours) {
      const auto is_named = [&](CuId cu, const ExactRun* entry) {
        return catalog.text(catalog.compute_units[cu].name) == entry->cu;
      };
      auto match = std::find_if(exact.begin(), exact.end(), [&](const ExactRun* entry) {
        return run->cu_source != CuSource::exact || is_named(run->cu, entry);
      });
      if (match == exact.end()) match = exact.begin();
      for (const CuId cu : catalog.cus_in(run->allowed_cus))
        if (is_named(cu, *match)) run->cu = cu;
      run->sim_start_ns = (*match)->start_ns;
      run->sim_end_ns = (*match)->end_ns;
      run->sim_error_ns = 0;
      exact.erase(match);
    }
  }
  const bool has_clock = std::any_of(samples_.begin(), samples_.end(),
                                     [](const auto& source) { return !source.second.empty(); });
  if (sampled != 0 && !has_clock)
    catalog.diagnose(
        Severity::warning, "no_simulated_clock",
        "this emulation has no clock that the host can read, as on Zynq and Versal, so runs have no "
        "simulated times; `xferprof import timeline_kernels.csv --with TRACE` adds the simulator's own",
        sampled);
  if (sampled != 0 && has_clock)
    catalog.diagnose(Severity::info, "sampled_simulated_time",
                     "simulated times were sampled while running; for exact ones set debug_mode=batch under "
                     "[Emulation] in xrt.ini",
                     sampled);
}

void SimulatedTime::finish(std::vector<ExactRun> exact_runs) {
  for (auto& [source, samples] : samples_)
    std::sort(samples.begin(), samples.end(), [](const Sample& a, const Sample& b) {
      return a.wall.start_ns + a.wall.end_ns < b.wall.start_ns + b.wall.end_ns;
    });
  for (const Run& run : runs_) sample_beyond(run);
  for (Run& run : runs_) place(run);
  replace_with(std::move(exact_runs));
  for (const Run& run : runs_) context_.writer.add(run);
  for (Transfer& transfer : transfers_) {
    place(transfer);
    context_.writer.add(transfer);
  }
}

}  // namespace xferprof::ingest
