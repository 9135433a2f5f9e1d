#include "core/import_trace/import_waveform.h"

#include <algorithm>
#include <set>

#include "core/common/error.h"
#include "core/import/sources.h"
#include "core/merge/copy.h"
#include "core/waveform/run_pairs.h"

namespace xferprof {
namespace {

// A waveform does not name banks. If all of a run's buffers lie in one, every port leads there.
TextId only_bank(const TraceReader& trace, EventId run) {
  std::set<TextId> banks;
  Cursor<RunArg> args = trace.rows_between<RunArg>(number(run), number(run));
  while (const RunArg* arg = args.next()) {
    const std::optional<Buffer> buffer = trace.find<Buffer>(arg->buffer);
    banks.insert(buffer ? buffer->bank : TextId::none);
  }
  return banks.size() == 1 ? *banks.begin() : TextId::none;
}

// `names` is the catalog in which the rows' texts stand.
void write_kernel_rows(const KernelRows& rows, EventId run, TextId bank, const Catalog& names,
                       TraceWriter& writer) {
  for (KernelTraffic row : rows.traffic) {
    row.run = run;
    row.port = writer.catalog().intern(names.text(row.port));
    row.bank = writer.catalog().intern(names.text(bank));
    writer.add(row);
  }
  for (Stall row : rows.stalls) {
    row.run = run;
    writer.add(row);
  }
}

void require_control_signals(const Waveform& waveform, const Catalog& catalog) {
  if (std::any_of(waveform.units.begin(), waveform.units.end(),
                  [](const UnitSignals& unit) { return unit.shows_runs(); }))
    return;
  fail(
      "{} lacks ap_clk, ap_start or ap_done in the scope of {}, and so shows no runs: have the simulator "
      "dump "
      "them, as xsim/open_vcd.tcl does",
      waveform.path, catalog.text(catalog.compute_units[waveform.units.front().cu].name));
}

}  // namespace

void write_with_waveform(const TraceReader& trace, const std::string& path, TraceWriter& writer) {
  const SimulatedClock clock(trace);
  Catalog found = trace.catalog();
  const Waveform waveform = read_waveform(path, found);
  require_control_signals(waveform, found);
  const WaveformRuns pairs = pair_with_waveform(trace, clock, waveform);

  std::vector<EventId> old_ids;
  bool has_simulated_times = false;
  const auto edit = [&](Run& run) {
    has_simulated_times |= known(run.sim_start_ns);
    old_ids.push_back(run.id);
    if (const auto pair = pairs.find(run.id); pair != pairs.end()) take_from_waveform(run, *pair->second);
  };
  copy_traces({{&trace, 0, edit, false}}, writer);
  // A copy of one trace keeps the order of its runs, and the ids of its devices and CUs.
  const std::vector<Run> copies = writer.read().all<Run>();
  for (size_t at = 0; at < copies.size(); ++at) {
    if (const auto pair = pairs.find(old_ids[at]); pair != pairs.end())
      write_kernel_rows(pair->second->rows, copies[at].id, only_bank(trace, old_ids[at]), found, writer);
  }
  write_kernel_rows(waveform.outside_runs, EventId::none, TextId::none, found, writer);

  Catalog& joined = writer.catalog();
  const std::string version = joined.info["version"];
  joined.info = found.info;
  joined.info["version"] = version;
  joined.info["waveform"] = source_name(path);
  const auto is_settled = [&](const Diagnostic& each) {
    const bool is_guess = each.kind == "sampled_simulated_time" || each.kind == "inferred_cu";
    return each.kind == "joined" || (is_guess && pairs.size() == copies.size());
  };
  joined.diagnostics.clear();
  std::remove_copy_if(found.diagnostics.begin(), found.diagnostics.end(),
                      std::back_inserter(joined.diagnostics), is_settled);
  if (!pairs.empty())
    joined.diagnose(Severity::info, "joined", "Runs have the waveform's times and cycles", pairs.size());
  if (!has_simulated_times) {
    joined.diagnose(
        Severity::warning, "joined",
        "The trace had no simulated times, so only the number of runs shows that the waveform is its own");
  }
  if (pairs.size() < copies.size()) {
    joined.diagnose(Severity::warning, "joined",
                    "Runs that the waveform does not show keep the times they had",
                    copies.size() - pairs.size());
  }
}

}  // namespace xferprof
