#include "viewer_export/exports/merged_vcd.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "core/common/units.h"
#include "core/store/own_calls.h"
#include "core/waveform/run_pairs.h"
#include "viewer_export/exports/gtkwave_save.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/timeline/output_stream.h"

namespace xferprof::timeline {
namespace {

// All that the host did while the simulator ran, in simulated time and in order. An emulation has little.
std::vector<Slice> simulated_slices(const TraceReader& trace, const Selection& selection,
                                    SimulatedClock clock, const Waveform& waveform) {
  const WaveformRuns pairs = pair_with_waveform(trace, clock, waveform);
  std::vector<Slice> slices;
  std::vector<std::pair<Ns, Ns>> ends_ns;  // so that no wait seems to return before its run has ended
  for_each_slice(trace, selection, Clock::simulated, "Placing operations", [&](Slice slice) {
    const Run* run = slice.as<Run>();
    if (const auto pair = pairs.find(run == nullptr ? EventId::none : run->id); pair != pairs.end()) {
      const WaveformRun& seen = *pair->second;
      slice.lane.cu = seen.cu;
      if (known(run->end_ns)) ends_ns.emplace_back(run->end_ns, seen.time.end_ns);
      if (run->kind != RunKind::continuous) {
        slice.unfinished = !known(seen.time.end_ns);
        slice.time = {seen.time.start_ns, slice.unfinished ? waveform.end_ns : seen.time.end_ns};
      }
    }
    slices.push_back(slice);
  });
  clock.reached(ends_ns);
  const Interval readings = clock.readings();
  for_each_slice(trace, selection, Clock::wall, "Placing calls", [&](Slice slice) {
    if (!slice.lane.on_host() || slice_name(trace.catalog(), slice) == kSimulatorClockCall) return;
    if (slice.time.end_ns < readings.start_ns || slice.time.start_ns > readings.end_ns) return;
    slice.time = {clock.estimate_ns(slice.time.start_ns), clock.estimate_ns(slice.time.end_ns)};
    slices.push_back(slice);
  });
  std::stable_sort(slices.begin(), slices.end(),
                   [](const Slice& a, const Slice& b) { return a.time.start_ns < b.time.start_ns; });
  return slices;
}

// Where the waveform has no runs to compare, that it lasts as long as they do is all that can be checked.
void require_runs_covered(const std::vector<Slice>& slices, const Waveform& waveform) {
  for (const Slice& slice : slices) {
    if (slice.as<Run>() == nullptr || slice.time.start_ns <= waveform.end_ns) continue;
    fail(
        "{} ends at {}, before the trace's last run starts: it is cut short, or of another run of the "
        "program",
        waveform.path, format_duration(static_cast<double>(waveform.end_ns)));
  }
}

// Copies a waveform word for word, and puts further changes in where they are due.
class WaveformCopier {
 public:
  WaveformCopier(const std::string& path, std::ostream& out)
      : vcd_(path, "Copying the waveform"), out_(out) {}

  // All but $enddefinitions. Returns a prefix that none of its signals' codes has.
  std::string copy_header() {
    size_t longest_code = 0;
    while (const VcdDeclaration* declaration = vcd_.next_declaration()) {
      const auto& [keyword, words] = *declaration;
      if (vcd_.scope().size() == 1 && vcd_.scope().front() == kOwnVcdScope)
        fail("{} has the host's signals already: give the simulator's own waveform", vcd_.path());
      if (keyword == "$var") longest_code = std::max(longest_code, words[2].size());
      const std::string text = fmt::format("{}", fmt::join(words, " "));
      out_ << (keyword == "$version" ? vcd_comment("simulated by " + text)
                                     : fmt::format("{} {} $end\n", keyword, text));
    }
    for (size_t open = vcd_.scope().size(); open > 0; --open) out_ << "$upscope $end\n";
    return std::string(longest_code, '!');
  }

  // In order of time.
  void add(Ns at_ns, const std::string& line) { added_.emplace_back(vcd_.timescale().to_ticks(at_ns), line); }

  void copy_changes() {
    constexpr size_t kBlockBytes = size_t{1} << 16;
    while (const VcdChange* change = vcd_.next_change()) {
      if (change->kind == VcdChange::Kind::time) {
        write_added_before(vcd_.now());
        move_to(vcd_.now());
        continue;
      }
      if (change->kind == VcdChange::Kind::keyword) in_dump_ = change->text != "$end";
      block_ += change->text;
      if (change->kind == VcdChange::Kind::value && change->text.size() > 1) block_ += ' ';
      block_ += change->code;
      block_ += '\n';
      if (block_.size() >= kBlockBytes) out_ << std::exchange(block_, {});
    }
    if (in_dump_) block_ += "$end\n";
    write_added_before(std::numeric_limits<Ticks>::max());
    out_ << block_;
  }

 private:
  void write_added_before(Ticks limit) {
    for (; !added_.empty() && added_.front().first < limit; added_.pop_front()) {
      move_to(added_.front().first);
      block_ += added_.front().second;
    }
  }

  void move_to(Ticks time) {
    if (std::exchange(now_, time) != time) fmt::format_to(std::back_inserter(block_), "#{}\n", time);
  }

  VcdReader vcd_;
  std::ostream& out_;
  std::deque<std::pair<Ticks, std::string>> added_;
  std::string block_;
  Ticks now_ = 0;
  bool in_dump_ = false;  // between $dumpvars, or the like, and its $end
};

}  // namespace

std::vector<std::string> write_merged_vcd(const TraceReader& trace, const Selection& selection,
                                          const std::string& waveform_path, const std::string& path,
                                          Overwrite overwrite) {
  const SimulatedClock clock(trace);
  if (!clock.was_read()) {
    fail(
        "{} has no readings of the simulator's clock, so the host cannot be placed in a waveform: it was "
        "imported, or is of a Zynq's emulation",
        trace.database().label());
  }
  OutputFile output(path, overwrite, {"a vcd export of xferprof", is_our_vcd});
  GtkwaveSave save(path, overwrite);
  Catalog catalog = trace.catalog();
  const Waveform waveform = read_waveform(waveform_path, catalog);
  const std::vector<Slice> slices = simulated_slices(trace, selection, clock, waveform);
  require_runs_covered(slices, waveform);

  fill(output, [&](std::ostream& out) {
    out << vcd_opening(trust_of(trace, catalog));
    WaveformCopier copier(waveform_path, out);
    VcdSignals signals(catalog, Clock::simulated, copier.copy_header(),
                       [&](Ns at_ns, const std::string& line) { copier.add(at_ns, line); });
    for (const Slice& slice : slices) signals.discover(slice);
    out << signals.declare() << "$enddefinitions $end\n#0\n";
    out << signals.initial_values();
    for (const Slice& slice : slices) signals.add(slice);
    signals.finish();
    copier.copy_changes();
    save.write(catalog, waveform, signals.busy_wires());
  });
  output.commit();

  std::vector<std::string> remarks;
  if (std::none_of(waveform.units.begin(), waveform.units.end(), std::mem_fn(&UnitSignals::shows_runs))) {
    remarks.push_back(fmt::format(
        "warning: {} lacks the kernels' ap_clk, ap_start or ap_done, so nothing shows that it is of this run",
        waveform_path));
  }
  if (!save.commit()) remarks.push_back(fmt::format("kept {}, which xferprof did not write", save.path()));
  remarks.push_back(fmt::format("wrote {0}. Next: gtkwave {0} {1}", path, save.path()));
  return remarks;
}

}  // namespace xferprof::timeline
