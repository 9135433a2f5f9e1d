// A run as the host saw it includes its time in the queue. Monitors and the simulator know better.
#include <algorithm>
#include <set>
#include <tuple>

#include "core/common/error.h"
#include "core/import/layers.h"
#include "core/import/monitor_clock.h"

namespace xferprof {
namespace {

using RunGroup = std::vector<VendorKernelRun*>;

auto place_key(const VendorPlace& p) { return std::tuple(p.device, p.card, p.xclbin, p.kernel, p.cu); }

// Whether a CU could have taken a run of which only so much is known.
bool could_run(const VendorPlace& cu, const VendorPlace& run) {
  const auto agree = [](TextId a, TextId b) { return a == TextId::none || b == TextId::none || a == b; };
  return agree(cu.kernel, run.kernel) && agree(cu.device, run.device);
}

// An xclbin that was loaded twice lists its CUs twice. One that is named differently by each file is no
// filter.
std::vector<VendorPlace> candidate_cus(const VendorRun& run, const VendorPlace& place) {
  std::vector<VendorPlace> all;
  std::vector<VendorPlace> in_xclbin;
  for (const VendorPlace& cu : run.compute_units) {
    if (!could_run(cu, place)) continue;
    all.push_back(cu);
    if (cu.xclbin == place.xclbin) in_xclbin.push_back(cu);
  }
  return in_xclbin.empty() ? all : in_xclbin;
}

// With N CUs, the k-th run to be submitted starts no earlier than the (k - N)-th end.
void infer_starts(const RunGroup& runs, const std::vector<VendorPlace>& cus, VendorRun& run) {
  std::vector<Ns> ends_ns;
  for (const VendorKernelRun* r : runs) ends_ns.push_back(r->end_ns);
  std::sort(ends_ns.begin(), ends_ns.end());
  const auto ends_before = [&](Ns time_ns) -> size_t {
    return std::lower_bound(ends_ns.begin(), ends_ns.end(), time_ns) - ends_ns.begin();
  };
  size_t width = std::max<size_t>(cus.size(), 1);
  // A run that overtook others shows that there are more CUs.
  for (size_t k = 0; cus.empty() && k < runs.size(); ++k) {
    width = std::max(width, k + 1 - std::min(k, ends_before(runs[k]->end_ns)));
  }

  const bool alike = std::all_of(cus.begin(), cus.end(), [&](const VendorPlace& cu) {
    return cu.kernel == cus[0].kernel && cu.card == cus[0].card && cu.device == cus[0].device;
  });
  std::vector<Ns> free_ns(cus.size(), kUnknown);
  int64_t queued = 0;
  for (size_t k = 0; k < runs.size(); ++k) {
    VendorKernelRun& r = *runs[k];
    const size_t before = std::min(k + 1 - std::min(k + 1, width), ends_before(r.end_ns));
    if (before > 0 && ends_ns[before - 1] > r.start_ns) {
      r.start_ns = ends_ns[before - 1];
      ++queued;
    }
    if (known(r.end_error_ns)) r.end_error_ns = r.end_ns - r.start_ns;
    if (cus.empty() || !alike) continue;
    auto cu = std::find_if(free_ns.begin(), free_ns.end(), [&](Ns time_ns) { return time_ns <= r.start_ns; });
    if (cu == free_ns.end()) cu = std::min_element(free_ns.begin(), free_ns.end());
    *cu = r.end_ns;
    const TextId device = r.place.device;
    r.place = cus[cu - free_ns.begin()];
    if (r.place.device == TextId::none) r.place.device = device;
    r.cu_source = cus.size() == 1 ? CuSource::exact : CuSource::inferred;
  }
  if (cus.empty()) {
    run.warn("guessed",
             "The files name no CUs: runs in flight together were taken to queue for as few CUs as "
             "their order allows",
             queued);
  }
}

// For each of the device's runs, the host's run that it was; null if there is none. Both are in order of
// time.
RunGroup match_runs(const RunGroup& device, const RunGroup& host, bool same_clock) {
  if (device.size() == host.size()) return host;
  RunGroup matches(device.size());
  if (!same_clock) return matches;
  // XRT lines the device's clock up with the host's to about this.
  constexpr Ns kSlackNs = 100'000;
  size_t next = 0;
  for (size_t i = 0; i < device.size(); ++i) {
    const Ns slack_ns = std::min(kSlackNs, (device[i]->end_ns - device[i]->start_ns) / 2);
    while (next < host.size() && host[next]->end_ns + slack_ns < device[i]->end_ns) ++next;
    if (next < host.size() && host[next]->submit_ns <= device[i]->start_ns + slack_ns) {
      matches[i] = host[next++];
    } else if (next > 0 && host[next - 1]->end_ns + slack_ns >= device[i]->end_ns) {
      matches[i] = host[next - 1];  // a further work group of the same enqueue
    }
  }
  return matches;
}

void take_times(VendorKernelRun& target, const VendorKernelRun& source, bool simulated) {
  const TextId device = target.place.device;
  target.place = source.place;
  if (device != TextId::none && !known(source.place.card)) target.place.device = device;
  target.cu_source = CuSource::exact;
  target.cycles = source.cycles;
  if (simulated) {
    target.sim_start_ns = source.start_ns;
    target.sim_end_ns = source.end_ns;
    return;
  }
  // Where the clocks are a little apart, it keeps its length and starts no earlier than it was submitted.
  target.start_ns = std::max(source.start_ns, target.submit_ns);
  target.end_ns = target.start_ns + (source.end_ns - source.start_ns);
  target.end_error_ns = source.end_error_ns;
  target.start_timing = target.end_timing = Timing::device;
}

// Finished runs by kernel, in order of their ends; all together if `by_kernel` is false.
std::map<TextId, RunGroup> finished_runs(std::vector<VendorKernelRun>& runs, bool by_kernel) {
  std::map<TextId, RunGroup> groups;
  for (VendorKernelRun& r : runs) {
    if (known(r.end_ns)) groups[by_kernel ? r.place.kernel : TextId::none].push_back(&r);
  }
  for (auto& [kernel, group] : groups) {
    std::stable_sort(group.begin(), group.end(), [](auto* a, auto* b) { return a->end_ns < b->end_ns; });
  }
  return groups;
}

bool names_its_kernels(const VendorRun& run) {
  return std::all_of(run.host_runs.begin(), run.host_runs.end(),
                     [](const auto& r) { return r.place.kernel != TextId::none; });
}

// By card. If a kernel has fewer runs on the device, and they do not fit as they are, they are taken for its
// first: a full trace buffer loses the last.
std::map<int64_t, std::vector<TwiceSeenRun>> twice_seen_runs(VendorRun& run) {
  const bool by_kernel = names_its_kernels(run);
  auto host = finished_runs(run.host_runs, by_kernel);
  std::map<int64_t, std::vector<TwiceSeenRun>> cards;
  for (const auto& [kernel, group] : finished_runs(run.monitor_runs, by_kernel)) {
    RunGroup matches = match_runs(group, host[kernel], true);
    if (group.size() < host[kernel].size() && std::count(matches.begin(), matches.end(), nullptr) > 0)
      matches = host[kernel];
    for (size_t i = 0; i < group.size(); ++i) {
      if (matches[i] == nullptr) continue;
      cards[group[i]->place.card].push_back({{matches[i]->submit_ns, matches[i]->end_ns},
                                             {group[i]->start_ns, group[i]->end_ns},
                                             matches[i]->end_timing == Timing::host});
    }
  }
  return cards;
}

// Times that fit no clock would put runs where they cannot have been, so the host's stand.
void correct_monitor_clocks(VendorRun& run) {
  std::vector<VendorKernelRun>& runs = run.monitor_runs;
  for (auto& [card, seen] : twice_seen_runs(run)) {
    const auto elsewhere = [card = card](const VendorKernelRun& r) { return r.place.card != card; };
    const auto first = std::stable_partition(runs.begin(), runs.end(), elsewhere);
    const std::optional<MonitorClock> clock = fit_monitor_clock(std::move(seen));
    if (!clock) {
      run.warn("monitor_clock",
               "The monitors' runs do not fit into the host's at any rate of their clock, and were left out",
               runs.end() - first);
      runs.erase(first, runs.end());
      continue;
    }
    if (!clock->corrects()) continue;
    run.warn("monitor_clock", describe_correction(*clock));
    for (auto r = first; r != runs.end(); ++r) {
      r->start_ns = clock->on_host(r->start_ns);
      r->end_ns = clock->on_host(r->end_ns);
      r->end_error_ns = clock->error_ns;
    }
  }
}

void join_device_runs(VendorRun& run, std::vector<VendorKernelRun>& device_runs, bool simulated) {
  const bool by_kernel = names_its_kernels(run);
  auto host = finished_runs(run.host_runs, by_kernel);
  std::vector<VendorKernelRun> added;
  std::vector<std::pair<VendorKernelRun*, const VendorKernelRun*>> pairs;
  for (const auto& [kernel, group] : finished_runs(device_runs, by_kernel)) {
    const RunGroup matches = match_runs(group, host[kernel], !simulated);
    int64_t unmatched = 0;
    for (size_t i = 0; i < group.size(); ++i) {
      if (matches[i] != nullptr && (i == 0 || matches[i] != matches[i - 1])) {
        pairs.emplace_back(matches[i], group[i]);
      } else if (matches[i] != nullptr || host[kernel].empty()) {
        VendorKernelRun extra = matches[i] != nullptr ? *matches[i] : VendorKernelRun();
        extra.event = extra.end_event = kUnknown;
        if (simulated) extra.start_timing = extra.end_timing = Timing::unknown;
        take_times(extra, *group[i], simulated);
        added.push_back(extra);
      } else {
        ++unmatched;
      }
    }
    run.warn("not_imported", "Runs timed on the device that fit no run of the host were left out", unmatched);
  }
  for (const auto& [target, source] : pairs) take_times(*target, *source, simulated);
  run.host_runs.insert(run.host_runs.end(), added.begin(), added.end());
}

}  // namespace

void settle_runs(VendorRun& run) {
  for (const auto* runs : {&run.monitor_runs, &run.simulated_runs}) {
    for (const VendorKernelRun& r : *runs) run.compute_units.push_back(r.place);
  }
  std::set<decltype(place_key({}))> seen;
  const auto repeated = [&](const VendorPlace& cu) { return !seen.insert(place_key(cu)).second; };
  auto& cus = run.compute_units;
  cus.erase(std::remove_if(cus.begin(), cus.end(), repeated), cus.end());

  std::map<decltype(place_key({})), RunGroup> groups;
  for (VendorKernelRun& r : run.host_runs) {
    r.submit_ns = r.start_ns;
    if (known(r.end_ns)) groups[place_key(r.place)].push_back(&r);
  }
  for (const auto& [key, group] : groups) infer_starts(group, candidate_cus(run, group[0]->place), run);

  if (!run.simulated_runs.empty()) {
    join_device_runs(run, run.simulated_runs, true);
  } else {
    if (run.mode != DeviceMode::hw_emu) correct_monitor_clocks(run);
    join_device_runs(run, run.monitor_runs, run.mode == DeviceMode::hw_emu);
  }
  const auto seen_by_host = [](const VendorKernelRun& r) {
    return r.start_timing == Timing::inferred && !known(r.sim_end_ns);
  };
  run.note("guessed",
           "Runs have no monitor times: they last from submission, or the end of the run before, until "
           "the host learnt of their end, which is longer than the CU worked",
           std::count_if(run.host_runs.begin(), run.host_runs.end(), seen_by_host));
}

}  // namespace xferprof
