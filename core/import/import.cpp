// Sorts the files into runs, and reads the one that has something in it.
#include "core/import/import.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "core/common/error.h"
#include "core/import/call_roles.h"
#include "core/import/formats.h"
#include "core/import/kernel_timeline.h"
#include "core/import/kernel_totals.h"

namespace xferprof {
namespace {

struct CandidateRun {
  std::vector<Source> sources;
  VendorRun run;

  // A native trace's runs are still calls.
  bool did_work() const {
    const std::vector<CallRole> roles = roles_of_names(run.catalog);
    const auto starts = [&](const VendorCall& call) { return roles[number(call.name)] == CallRole::start; };
    return !run.transfers.empty() || !run.host_runs.empty() || !run.monitor_runs.empty() ||
           !run.simulated_runs.empty() || std::any_of(run.calls.begin(), run.calls.end(), starts);
  }
  std::string names() const {
    std::string text;
    for (const Source& source : sources) text += (text.empty() ? "" : ", ") + source_name(source.path);
    return text;
  }
  std::string origin() const {
    const Source& first = sources[0];
    return fmt::format("{}:{} is of {}", first.path, first.run_line,
                       first.run.empty() ? "an emulation" : first.run);
  }
};

// A summary has no PID, and one from an earlier run may still lie there. It is written at exit.
bool is_summary_of(const Source& summary, const CandidateRun& candidate) {
  constexpr int64_t kSlackS = 600;
  const Source& trace = candidate.sources[0];
  if (summary.mode && candidate.run.mode && summary.mode != candidate.run.mode) return false;
  if (!known(summary.written_s) || !known(trace.written_s)) return true;
  Ns length_ns = 0;
  for (const VendorCall& call : candidate.run.calls) length_ns = std::max(length_ns, call.end_ns);
  const int64_t later_s = summary.written_s - trace.written_s;
  return later_s >= -2 && later_s <= length_ns / 1'000'000'000 + kSlackS;
}

void read_host_files(CandidateRun& candidate, const std::vector<Source>& all) {
  for (const Source& source : candidate.sources) {
    if (source.mode) candidate.run.mode = source.mode;
  }
  candidate.run.pid = candidate.sources[0].pid;
  if (candidate.sources[0].format == SourceFormat::sectioned) {
    read_sectioned_traces(candidate.sources, candidate.run);
  } else {
    // Any further file is a copy, perhaps a cut one.
    for (const Source& source : candidate.sources) {
      candidate.run = {};
      read_timeline_trace(source, candidate.run);
      if (!candidate.run.cut) break;
    }
  }
  for (const Source& source : all) {
    if (source.format != SourceFormat::summary || !is_summary_of(source, candidate)) continue;
    read_profile_summary(source, candidate.run);
    read_kernel_summary(source.path, candidate.run.inside_cus);
    candidate.sources.push_back(source);
    break;
  }
}

// It has neither a PID nor a date. It belongs to the only other run, unless that was on hardware.
void read_simulated_file(const Source& source, std::list<CandidateRun>& candidates) {
  const KernelTimeline timeline = read_kernel_timeline(source.path);
  const auto same_times = [](const SimulatedRun& a, const VendorKernelRun& b) {
    return a.start_ns == b.start_ns && a.end_ns == b.end_ns;
  };
  std::vector<CandidateRun*> owners;
  for (CandidateRun& candidate : candidates) {
    const auto& known_runs = candidate.run.simulated_runs;
    if (known_runs.empty()) {
      if (candidate.did_work() && candidate.run.mode.value_or(DeviceMode::hw_emu) == DeviceMode::hw_emu) {
        owners.push_back(&candidate);
      }
    } else if (std::equal(timeline.runs.begin(), timeline.runs.end(), known_runs.begin(), known_runs.end(),
                          same_times)) {
      return;
    }
  }
  CandidateRun& owner = owners.size() == 1 && !timeline.runs.empty() ? *owners[0] : candidates.emplace_back();
  VendorRun& run = owner.run;
  if (!owner.sources.empty() && !run.mode) {
    run.warn("guessed",
             fmt::format("{} was taken to be of the same run as the host's trace", source_name(source.path)));
  }
  owner.sources.push_back(source);
  run.mode = DeviceMode::hw_emu;
  if (timeline.cut_line != 0) warn_of_cut(run, source.path, timeline.cut_line);
  for (const SimulatedRun& simulated : timeline.runs) {
    VendorKernelRun& row = run.simulated_runs.emplace_back();
    row.place = {run.catalog.intern(simulated.device), kUnknown, run.catalog.intern(simulated.binary),
                 run.catalog.intern(simulated.kernel), run.catalog.intern(simulated.cu)};
    row.start_ns = simulated.start_ns;
    row.end_ns = simulated.end_ns;
  }
}

void read_kernel_profiles(const std::vector<Source>& all, CandidateRun& candidate) {
  VendorRun& run = candidate.run;
  std::map<std::string, double> running_ns;
  for (const VendorKernelRun& r : run.simulated_runs.empty() ? run.monitor_runs : run.simulated_runs) {
    if (known(r.end_ns))
      running_ns[run.catalog.text(r.place.cu)] += static_cast<double>(r.end_ns - r.start_ns);
  }
  for (const Source& source : all) {
    if (source.format != SourceFormat::kernel_profile) continue;
    if (read_kernel_profile(source.path, running_ns, run.inside_cus)) continue;
    run.warn("other_run", fmt::format("{} was left out: its CUs' times are not those of the imported runs",
                                      source_name(source.path)));
  }
}

// While the runs have the device's own times, which XRT made from its cycles.
void count_cycles(VendorRun& run) {
  if (run.mode == DeviceMode::sw_emu) return;
  for (auto* runs : {&run.monitor_runs, &run.simulated_runs}) {
    for (VendorKernelRun& r : *runs) {
      const auto unit = run.inside_cus.find(run.catalog.text(r.place.cu));
      if (unit == run.inside_cus.end() || !known(r.end_ns)) continue;
      if (runs == &run.monitor_runs) unit->second.runs.push_back({r.start_ns, r.end_ns});
      const double cycles = static_cast<double>(r.end_ns - r.start_ns) * unit->second.cycles_per_ns;
      if (cycles > 0 && cycles < 0x1p62) r.cycles = std::llround(cycles);
    }
  }
}

// Some files add "-0", the card's number, to its name, and some do not. Unless it tells cards apart, it goes.
void unify_device_names(VendorRun& run) {
  const auto split_off_number = [&](TextId name) {
    const std::string text = run.catalog.text(name);
    const size_t dash = text.rfind('-');
    const bool numbered = dash != std::string::npos && dash + 1 < text.size() &&
                          text.find_first_not_of("0123456789", dash + 1) == std::string::npos;
    return numbered ? run.catalog.intern(text.substr(0, dash)) : name;
  };
  std::vector<TextId*> uses = {&run.device};
  for (auto* runs : {&run.host_runs, &run.monitor_runs, &run.simulated_runs}) {
    for (VendorKernelRun& r : *runs) uses.push_back(&r.place.device);
  }
  for (VendorPlace& cu : run.compute_units) uses.push_back(&cu.device);
  std::map<TextId, TextId> plain_names;
  std::map<TextId, int> numbered_forms;
  for (const TextId* name : uses) {
    if (plain_names.count(*name) > 0) continue;
    const TextId plain = plain_names[*name] = split_off_number(*name);
    if (plain != *name) ++numbered_forms[plain];
  }
  for (TextId* name : uses) {
    if (numbered_forms[plain_names[*name]] == 1) *name = plain_names[*name];
  }
}

}  // namespace

VendorRun read_vendor_run(const std::vector<std::string>& paths) {
  const Sources sources = find_sources(paths);
  std::list<CandidateRun> candidates;
  for (const Source& source : sources.files) {
    if (source.format != SourceFormat::sectioned && source.format != SourceFormat::timeline) continue;
    const auto same = std::find_if(candidates.begin(), candidates.end(), [&](const CandidateRun& candidate) {
      return candidate.sources[0].format == source.format && candidate.sources[0].run == source.run;
    });
    (same == candidates.end() ? candidates.emplace_back() : *same).sources.push_back(source);
  }
  for (CandidateRun& candidate : candidates) read_host_files(candidate, sources.files);
  for (const Source& source : sources.files) {
    if (source.format == SourceFormat::kernel_timeline) read_simulated_file(source, candidates);
  }

  CandidateRun* chosen = nullptr;
  for (CandidateRun& candidate : candidates) {
    if (!candidate.did_work()) continue;
    if (chosen != nullptr) {
      fail("these files are of several runs ({}, and {}): name the files of one, such as {}",
           chosen->origin(), candidate.origin(), chosen->names());
    }
    chosen = &candidate;
  }
  if (chosen == nullptr) {
    const CandidateRun& first = candidates.front();
    const auto& found = first.run.catalog.diagnostics;
    const auto cut = std::find_if(found.begin(), found.end(), [](const auto& d) { return d.kind == "cut"; });
    fail("nothing to import: there are no transfers and no runs in {}{}", first.names(),
         cut != found.end() ? " (" + cut->message.substr(0, cut->message.find(';')) + ")"
         : first.run.calls.empty() && !first.run.compute_units.empty()
             ? " (a device trace needs monitors, from v++ --profile.exec)"
             : "");
  }

  VendorRun& run = chosen->run;
  for (const CandidateRun& other : candidates) {
    if (&other == chosen) continue;
    run.warn("other_run", fmt::format("Left out, as of another run that did no work: {}", other.names()));
  }
  read_kernel_profiles(sources.files, *chosen);
  count_cycles(run);
  for (const std::string& remark : sources.remarks) run.warn("files", remark);
  run.catalog.info["imported_from"] = chosen->names();
  unify_device_names(run);
  return std::move(run);
}

}  // namespace xferprof
