#include "core/analysis/verdict.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "core/analysis/statistics.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// Starting any process takes some tens of ms.
constexpr Ns kNoticeableNs = 250'000'000;

constexpr Ns kBriefSpanNs = 3'000'000;
constexpr int64_t kFewestTinyRuns = 8;

std::string time_text(Ns ns) { return format_duration(static_cast<double>(ns)); }

class Judge {
 public:
  explicit Judge(const Summary& summary)
      : summary_(summary),
        catalog_(summary.catalog),
        measures_(summary.measures),
        span_ns_(measures_.span.total_ns()) {}

  Verdict verdict() {
    if (emulated(summary_)) {
      judge_emulation();
    } else if (span_ns_ == 0) {
      judge_nothing();
    } else {
      judge_limit();
      note_gaps();
      if (too_brief(summary_))
        note("So brief a span is mostly first uses and jitter: record more work before you act on it.");
      note_outside_span();
      note_ranks();
    }
    note_designs();
    return verdict_;
  }

 private:
  DeviceMode mode(const DeviceMeasures& device) const { return catalog_.devices[device.overlap.device].mode; }
  template <class Holds>
  bool any_device(Holds holds) const {
    return std::any_of(measures_.devices.begin(), measures_.devices.end(), holds);
  }
  template <class Holds>
  bool any_unit(Holds holds) const {
    return any_device(
        [&](const DeviceMeasures& d) { return std::any_of(d.units.begin(), d.units.end(), holds); });
  }
  bool continuous() const {
    return any_unit([](const UnitUse& unit) { return unit.continuous_runs > 0; });
  }
  bool traffic_unobserved() const {
    return any_device([](const DeviceMeasures& device) { return device.unobserved_buffers > 0; });
  }
  std::string share(Ns ns) const {
    return fmt::format("{} of the {} span ({})", time_text(ns), time_text(span_ns_),
                       format_percent(ratio(ns, span_ns_)));
  }
  void note(std::string sentence) { verdict_.notes.push_back(std::move(sentence)); }

  void judge_emulation() {
    const bool hardware = any_device([&](const DeviceMeasures& d) { return mode(d) == DeviceMode::hw_emu; });
    verdict_.headline =
        hardware
            ? "Hardware emulation: the wall clock measures the simulator, so only bytes, order and simulated "
              "times hold."
            : "Software emulation: the kernels ran on the host's processor, so only bytes and order hold.";
    if (!summary_.no_projection.empty()) note("No projection onto hardware: " + summary_.no_projection + ".");
  }

  void judge_nothing() {
    verdict_.headline = "No transfer or run finished.";
    if (!summary_.selection.whole())
      verdict_.headline = "No transfer or run finished in the selected part of the trace.";
    if (continuous())
      verdict_.headline = "The kernel restarts itself, so the host cannot see how busy it is.";
    for (const Diagnostic& diagnostic : catalog_.diagnostics) {
      if (diagnostic.kind == "empty") verdict_.headline = "Nothing was recorded: " + diagnostic.message;
    }
    const CallTotal& registers = measures_.calls[static_cast<size_t>(CallRole::registers)];
    if (registers.count > 0) {
      note(fmt::format("{} register accesses took {}.", format_count(registers.count),
                       time_text(registers.total_ns)));
    }
  }

  struct Stakes {
    Ns link_ns = 0;
    Ns compute_ns = 0;
    Ns launch_ns = 0;
    Ns host_ns = 0;
  };

  // The critical path also sees a host that is the slowest stage while the device is mostly busy.
  Stakes stakes() const {
    const TimeSplit& span = measures_.span;
    const CriticalPath& path = summary_.critical_path;
    Stakes stakes;
    if (path.length_ns() > 0) {
      const auto on_path = [&](PathKind kind) {
        return capped(ratio(path.total_ns[static_cast<size_t>(kind)], path.length_ns()) *
                      static_cast<double>(span_ns_));
      };
      const bool has_link =
          any_device([](const DeviceMeasures& d) { return d.overlap.transfer_ns + d.copy_ns > 0; });
      const Ns moving_ns = on_path(PathKind::upload) + on_path(PathKind::download) + on_path(PathKind::copy);
      stakes.link_ns = has_link ? moving_ns : 0;
      stakes.compute_ns = on_path(PathKind::compute);
      stakes.launch_ns = on_path(PathKind::latency);
      stakes.host_ns =
          on_path(PathKind::host) + on_path(PathKind::call) + (has_link ? 0 : on_path(PathKind::copy));
      stakes.host_ns = std::max<Ns>(0, stakes.host_ns - span.mpi_ns);
    } else {
      for (const DeviceMeasures& device : measures_.devices) {
        stakes.link_ns = std::max({stakes.link_ns, device.overlap.transfer_ns, device.copy_ns});
        stakes.launch_ns =
            std::max(stakes.launch_ns, device.idle[static_cast<size_t>(IdleCause::launch)].total_ns);
      }
      stakes.link_ns = std::max(stakes.link_ns, span.exposed_transfer_ns);
      stakes.compute_ns = span.compute_ns;
      stakes.launch_ns = std::min(stakes.launch_ns, span.host_ns);
      stakes.host_ns = span.host_ns - stakes.launch_ns + span.setup_ns + span.cache_ns;
    }
    stakes.host_ns = std::max<Ns>(0, stakes.host_ns - summary_.paused_ns);
    // In a nearly perfect pipeline the path crosses every stage, but only the slowest is worth working on.
    const std::optional<Loop>& loop = summary_.loop;
    if (loop && loop->stages[loop->limiting_stage].kind == StageKind::compute &&
        ratio(loop->perfect_period_ns(), loop->period_ns) >= 0.85) {
      stakes.compute_ns = std::max(stakes.compute_ns, span.compute_ns);
      stakes.link_ns = std::min(stakes.link_ns, span.exposed_transfer_ns);
    }
    if (any_device(runs_are_tiny)) stakes.launch_ns += std::exchange(stakes.compute_ns, 0);
    return stakes;
  }

  Ns surely_streaming_ns() const {
    Ns sure_ns = 0;
    for (const DeviceMeasures& device : measures_.devices) {
      for (const Traffic& traffic : device.directions) {
        if (traffic.kind == TransferKind::stream) add_capped(sure_ns, traffic.busy_ns - traffic.unsure_ns);
      }
    }
    return sure_ns;
  }

  void judge_limit() {
    const TimeSplit& span = measures_.span;
    if (work_unseen(measures_)) {
      verdict_.headline =
          fmt::format("The kernels' work was not seen, so the limit is unknown: transfers take {}.",
                      share(span.exposed_transfer_ns + span.cache_ns));
      return;
    }
    // Accesses before the first run lie outside the span, however long they take.
    const CallTotal& registers = measures_.calls[static_cast<size_t>(CallRole::registers)];
    if (2 * registers.total_ns > span_ns_ && registers.total_ns > span.compute_ns) {
      verdict_ = {Limit::host, registers.total_ns,
                  fmt::format("Limited by the host: {} register accesses take {}, for {} of compute.",
                              format_count(registers.count), time_text(registers.total_ns),
                              time_text(span.compute_ns))};
      return;
    }
    const Stakes s = stakes();
    const std::pair<Ns, Limit> candidates[] = {
        {s.compute_ns, Limit::compute},  {s.link_ns, Limit::link},  {s.launch_ns, Limit::launch},
        {span.stream_ns, Limit::stream}, {span.mpi_ns, Limit::mpi}, {s.host_ns, Limit::host}};
    std::tie(verdict_.at_stake_ns, verdict_.limit) =
        *std::max_element(std::begin(candidates), std::end(candidates),
                          [](const auto& a, const auto& b) { return a.first < b.first; });
    Ns unsure_ns = 0;
    for (const DeviceMeasures& device : measures_.devices)
      unsure_ns = std::max(unsure_ns, device.unsure_compute_ns);
    if ((verdict_.limit == Limit::host || verdict_.limit == Limit::compute) && 3 * unsure_ns > span_ns_ &&
        2 * unsure_ns > span.compute_ns && !traffic_unobserved()) {
      verdict_ = {
          Limit::unknown, unsure_ns,
          "Runs' ends were noticed late, so " + share(unsure_ns) + " may be compute or the host's delay."};
      return;
    }
    if (verdict_.limit == Limit::stream && 2 * surely_streaming_ns() < span.stream_ns) {
      verdict_.limit = Limit::unknown;
      verdict_.headline = "Streams' ends were noticed late, so " + share(span.stream_ns) +
                          " may be data in flight or the host's delay.";
      return;
    }
    verdict_.headline = headline(verdict_.limit, share(verdict_.at_stake_ns));
    const bool hides = any_device(
        [](const DeviceMeasures& d) { return ratio(d.overlap.overlap_ns, d.overlap.transfer_ns) >= 0.005; });
    if (span.compute_ns > 0 && verdict_.limit == Limit::link && !hides) {
      note("None of that is hidden behind compute.");
    } else if (span.compute_ns > 0 && ratio(span.exposed_transfer_ns, span_ns_) >= 0.1) {
      note(fmt::format("Transfers are exposed, with no kernel running, for {} ({}).",
                       time_text(span.exposed_transfer_ns),
                       format_percent(ratio(span.exposed_transfer_ns, span_ns_))));
    }
    if (span.cache_ns > 0 && span.exposed_transfer_ns + span.stream_ns == 0 && !traffic_unobserved()) {
      note(fmt::format("Host and kernels share memory: syncs only clean caches, and take {} ({}).",
                       time_text(span.cache_ns), format_percent(ratio(span.cache_ns, span_ns_))));
    }
  }

  std::string headline(Limit limit, const std::string& stake) {
    switch (limit) {
      case Limit::link:
        return "Limited by the link: transfers decide " + stake + ".";
      case Limit::compute:
        if (!traffic_unobserved()) return "Limited by the compute units: runs decide " + stake + ".";
        // Such a kernel may be waiting for the link all the while.
        verdict_.limit = Limit::unknown;
        return "Runs decide " + stake + ", with link traffic not observed: either may be the limit.";
      case Limit::launch:
        if (any_device(runs_are_tiny))
          note(
              "Runs are about as short as a dispatch, so a busy CU is not a working one, and more CUs will "
              "not help.");
        if (measures_.span.compute_ns == 0)
          return "Limited by latency: dispatch and wake-up decide " + stake + ".";
        return "Launch-bound: dispatch and wake-up decide " + stake + ".";
      case Limit::stream:
        return "Limited by the stream: data is in flight for " + stake + ".";
      case Limit::mpi:
        return "Limited by MPI: the devices wait for it for " + stake + ".";
      default:
        if (2 * measures_.span.setup_ns > verdict_.at_stake_ns) {
          note("Set-up between the operations, such as allocation and loading, takes " +
               time_text(measures_.span.setup_ns) + ".");
        }
        return "Limited by the host: its work and calls decide " + stake + ".";
    }
  }

  void note_gaps() {
    if (!summary_.has_gaps) return;
    note(summary_.paused_ns > 0
             ? "The recording was paused for " + share(summary_.paused_ns) +
                   ", which counts as host work below. No loop or advice is given across pauses."
             : "No loop or advice is given across the gaps between regions: choose one stretch with --from "
               "and --to.");
  }

  void note_outside_span() {
    const Ns recording_ns = measures_.recording.total_ns();
    if (recording_ns - span_ns_ <
        std::max(span_ns_, std::min(kNoticeableNs, 10 * std::min(span_ns_, kNoticeableNs))))
      return;
    const Ns setup_ns = measures_.recording.setup_ns - measures_.span.setup_ns;
    note(fmt::format(
        "The span is only {} of the recording: most of the rest is {}.",
        format_percent(ratio(span_ns_, recording_ns)),
        2 * setup_ns > recording_ns - span_ns_ ? "set-up" : "the host's work before and after it"));
  }

  void note_ranks() {
    const RankUse* slowest = straggler(measures_);
    if (slowest == nullptr) return;
    Ns most_ns = 0;
    for (const RankUse& rank : measures_.ranks) most_ns = std::max(most_ns, rank.mpi_ns);
    const Process& process = catalog_.processes[slowest->process];
    note(fmt::format("The straggler is {} {} on {}: the others wait up to {} longer in MPI than it does.",
                     known(process.rank) ? "rank" : "process",
                     known(process.rank) ? process.rank : process.pid, catalog_.text(process.host),
                     time_text(most_ns - slowest->mpi_ns)));
  }

  void note_designs() {
    if (measures_.span.stream_ns > 0 && measures_.span.compute_ns == 0) {
      note(
          "A stream's time, from armed to done, includes the core's work: the host cannot tell the two "
          "apart.");
    }
    if (traffic_unobserved() && verdict_.headline.find("not observed") == std::string::npos) {
      note(
          "P2P or host-only buffers are in use: link traffic not observed for them, and no figure includes "
          "it.");
    }
    if (any_unit([](const UnitUse& unit) { return unit.linked && unit.runs > 0; })) {
      note("CUs joined by streams are one stage: each one's runs include its stalls for the others.");
    }
    if (span_ns_ > 0 && continuous())
      note("A kernel that restarts itself is left out of utilisation and overlap.");
    if (any_device([](const DeviceMeasures& device) { return device.processes > 1; })) {
      note("Several processes share a device: the figures cover the recorded processes only.");
    }
  }

  const Summary& summary_;
  const Catalog& catalog_;
  const Measures& measures_;
  Ns span_ns_;
  Verdict verdict_;
};

}  // namespace

const char* name_of(Limit limit) {
  constexpr const char* kNames[] = {"unknown", "link", "compute", "launch", "host", "stream", "mpi"};
  return kNames[static_cast<size_t>(limit)];
}

bool runs_are_tiny(const DeviceMeasures& device) {
  double tiny_ns = 0;
  double all_ns = 0;
  int64_t runs = 0;
  for (const UnitUse& unit : device.units) {
    add_capped(runs, unit.runs);
    const auto busy_ns = static_cast<double>(unit.busy_ns);
    all_ns += busy_ns;
    // A few long runs among many short ones still make the CU's time real work.
    const bool tiny =
        unit.median_ns <= kLaunchBoundRunNs && ratio(unit.busy_ns, unit.runs) <= 4 * kLaunchBoundRunNs;
    if (tiny) tiny_ns += busy_ns;
  }
  return runs >= kFewestTinyRuns && 2 * tiny_ns > all_ns;
}

bool too_brief(const Summary& summary) {
  return summary.catalog.info_text("origin") == "captured" && summary.selection.whole() &&
         summary.measures.span.total_ns() < kBriefSpanNs;
}

bool work_unseen(const Measures& measures) {
  if (measures.span.compute_ns > 0 || measures.span.stream_ns > 0) return false;
  return std::any_of(measures.devices.begin(), measures.devices.end(), [](const DeviceMeasures& device) {
    return std::any_of(device.units.begin(), device.units.end(),
                       [](const UnitUse& unit) { return !unit.observed(); });
  });
}

const RankUse* straggler(const Measures& measures) {
  if (measures.ranks.size() < 2) return nullptr;
  const auto [least, most] =
      std::minmax_element(measures.ranks.begin(), measures.ranks.end(),
                          [](const RankUse& a, const RankUse& b) { return a.mpi_ns < b.mpi_ns; });
  return ratio(most->mpi_ns - least->mpi_ns, measures.span.total_ns()) >= 0.05 ? &*least : nullptr;
}

Verdict judge(const Summary& summary) { return Judge(summary).verdict(); }

}  // namespace xferprof
