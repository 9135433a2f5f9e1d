#include "core/waveform/run_pairs.h"

#include <algorithm>
#include <list>

#include "core/common/error.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

// The simulator's own log and the waveform may count a run's edges differently, by a few cycles.
constexpr Ns kEdgeSlackNs = 100;

// A run of the trace, and what is certain of its simulated times.
struct ExpectedRun {
  Run run;
  std::vector<CuId> cus;
  Ns earliest_ns = 0;
  Ns latest_ns = std::numeric_limits<Ns>::max();

  bool must_end() const { return run.status == Status::ok && run.kind != RunKind::continuous; }
  bool fits(const WaveformRun& seen) const {
    if (std::count(cus.begin(), cus.end(), seen.cu) == 0 || seen.time.start_ns < earliest_ns) return false;
    return known(seen.time.end_ns) ? seen.time.end_ns <= latest_ns : !must_end();
  }
};

std::vector<CuId> possible_cus(const Catalog& catalog, const Run& run) {
  if (run.cu_source == CuSource::exact) return {run.cu};
  std::vector<CuId> cus = catalog.cus_in(run.allowed_cus);
  if (!cus.empty()) return cus;
  for (const ComputeUnit& unit : catalog.compute_units) {
    if (unit.device == run.device && unit.kernel == run.kernel) cus.push_back(unit.id);
  }
  return cus;
}

ExpectedRun expect(const Catalog& catalog, const SimulatedClock& clock, const Run& run) {
  constexpr Ns kFarNs = Ns{1} << 56;  // a damaged trace's times must not overflow
  const auto bounded = [&](Ns time_ns) { return std::clamp<Ns>(time_ns, 0, kFarNs); };
  ExpectedRun expected{run, possible_cus(catalog, run)};
  // A sampled start is inferred, and wrong if the CU was. Only the asking is sure to come first.
  const Ns asked_ns = known(run.queued_ns) ? run.queued_ns : run.submit_ns;
  const Ns earliest_ns = run.sim_error_ns == 0 ? bounded(run.sim_start_ns) : clock.at_least_ns(asked_ns);
  expected.earliest_ns = earliest_ns - kEdgeSlackNs;
  if (known(run.sim_end_ns) && expected.must_end())
    expected.latest_ns = bounded(run.sim_end_ns) + bounded(run.sim_error_ns) + kEdgeSlackNs;
  return expected;
}

std::string at_time(Ns time_ns) { return format_duration(static_cast<double>(std::max<Ns>(time_ns, 0))); }

[[noreturn]] void fail_missing(const TraceReader& trace, const Waveform& waveform,
                               const ExpectedRun& missing) {
  const std::string what = fmt::format("run {} of {} ({})", number(missing.run.id), trace.database().label(),
                                       trace.catalog().text(missing.run.kernel));
  if (waveform.end_ns < missing.latest_ns) {
    fail("{} ends at {}, before {} does: it is cut short, or of another run of the program", waveform.path,
         at_time(waveform.end_ns), what);
  }
  fail("{} lacks {}, which lies between {} and {}: it is of another run of the program, or began too late",
       waveform.path, what, at_time(missing.earliest_ns), at_time(missing.latest_ns));
}

}  // namespace

WaveformRuns pair_with_waveform(const TraceReader& trace, const SimulatedClock& clock,
                                const Waveform& waveform) {
  const Catalog& catalog = trace.catalog();
  std::list<ExpectedRun> unpaired;  // in the order in which the host asked
  trace.for_each<Run>({}, Order::stored,
                      [&](const Run& run) { unpaired.push_back(expect(catalog, clock, run)); });

  WaveformRuns pairs;
  const WaveformRun* stranger = nullptr;
  for (const WaveformRun& seen : waveform.runs) {
    const auto match = std::find_if(unpaired.begin(), unpaired.end(),
                                    [&](const ExpectedRun& expected) { return expected.fits(seen); });
    if (match != unpaired.end()) {
      pairs[match->run.id] = &seen;
      unpaired.erase(match);
    } else if (known(seen.time.end_ns)) {
      stranger = &seen;
      break;
    }
  }
  if (stranger != nullptr) {
    fail(
        "{} has a run of {} from {} to {} that fits none in {}: it is of another run of the program, or the "
        "recording left that part out",
        waveform.path, catalog.text(catalog.compute_units[stranger->cu].name),
        at_time(stranger->time.start_ns), at_time(stranger->time.end_ns), trace.database().label());
  }
  for (const ExpectedRun& expected : unpaired) {
    const auto is_shown = [&](CuId cu) { return waveform.shows_runs_of(cu); };
    if (expected.must_end() && !expected.cus.empty() &&
        std::all_of(expected.cus.begin(), expected.cus.end(), is_shown))
      fail_missing(trace, waveform, expected);
  }
  return pairs;
}

void take_from_waveform(Run& run, const WaveformRun& seen) {
  run.cu = seen.cu;
  run.cu_source = CuSource::exact;
  // One start of a kernel that restarts itself has many ends.
  if (run.kind == RunKind::continuous) return;
  run.sim_start_ns = seen.time.start_ns;
  run.sim_end_ns = seen.time.end_ns;
  run.sim_error_ns = 0;
  run.cycles = seen.cycles;
}

}  // namespace xferprof
