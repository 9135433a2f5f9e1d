#include "core/analysis/measure/trust.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "core/analysis/statistics.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// A process's status is this plus the signal that ended it.
constexpr int64_t kStatusOfSignals = 128;

std::string signal_name(int64_t signal) {
  static const std::map<int64_t, const char*> names = {
      {SIGHUP, "HUP"},   {SIGINT, "INT"},   {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},   {SIGTRAP, "TRAP"},
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"},
      {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"}, {SIGTERM, "TERM"}, {SIGXCPU, "XCPU"}, {SIGXFSZ, "XFSZ"}};
  const auto found = names.find(signal);
  return found == names.end() ? "" : std::string("SIG") + found->second;
}

std::optional<DoubtKind> doubt_from(const Diagnostic& diagnostic) {
  static const std::map<std::string_view, DoubtKind> kinds = {
      {"empty", DoubtKind::empty},           {"lost", DoubtKind::lost},
      {"damaged", DoubtKind::lost},          {"cut", DoubtKind::cut_short},
      {"snapshot", DoubtKind::cut_short},    {"outlived", DoubtKind::cut_short},
      {"recovered", DoubtKind::cut_short},   {"escaped", DoubtKind::escaped},
      {"window", DoubtKind::windowed},       {"unknown_packet", DoubtKind::unrecorded},
      {"unrecorded", DoubtKind::unrecorded}, {"python_hooks", DoubtKind::unrecorded}};
  const auto found = kinds.find(diagnostic.kind);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

bool has_status(const Process& process) { return known(process.exit_status); }

// The last thing that a process asked of a device, and how often that line had asked by then.
Remarks last_words(const TraceReader& trace, const Catalog& catalog, ProcessId process) {
  const std::string asking = functions_where(catalog, asks);
  const int64_t id = trace.database().scalar(
      fmt::format("select id from _calls where process = {} and function in ({}) order by id desc limit 1",
                  number(process), asking));
  const std::optional<Call> call = known(id) ? trace.find<Call>(static_cast<EventId>(id)) : std::nullopt;
  if (!call) return {};
  return {
      {"doubt.last_call", {{"place", place_of(catalog, *call)}, {"iteration", repetition_of(trace, *call)}}}};
}

void add_failures(const TraceReader& trace, const Catalog& catalog, Trust& trust) {
  std::vector<const Process*> failed;
  for (const Process& process : catalog.processes) {
    if (known(process.exit_status) && process.exit_status != 0) failed.push_back(&process);
  }
  // A child that was killed leaves no status, but often a call that never returned.
  const bool ended = trust.find(DoubtKind::cut_short) == nullptr && trust.find(DoubtKind::lost) == nullptr &&
                     trust.find(DoubtKind::windowed) == nullptr;
  const auto& all = catalog.processes;
  if (failed.empty() && ended && std::any_of(all.begin(), all.end(), has_status) &&
      !std::all_of(all.begin(), all.end(), has_status)) {
    for (Statement row(trace.database(), "select distinct process from _calls where end_dt is null");
         row.step();) {
      const Process& process = all[static_cast<ProcessId>(row.integer(0))];
      if (!has_status(process)) failed.push_back(&process);
    }
  }
  if (failed.empty()) return;
  const Process& first = *failed.front();
  const int64_t signal = known(first.exit_status) ? first.exit_status - kStatusOfSignals : 0;
  const char* code = !known(first.exit_status)     ? "doubt.vanished"
                     : signal_name(signal).empty() ? "doubt.status"
                     : signal == SIGABRT           ? "doubt.aborted"
                     : signal == SIGINT            ? "doubt.interrupted"
                                                   : "doubt.killed";
  trust.doubts.push_back(
      {DoubtKind::host_failed,
       {code,
        {{"exit_status", first.exit_status},
         {"signal", signal_name(signal)},
         {"rank", first.rank},
         {"others", failed.size() > 1 ? static_cast<int64_t>(failed.size()) - 1 : kUnknown},
         {"last", last_words(trace, catalog, first.id)}}}});
}

void add_origin(const Catalog& catalog, Trust& trust) {
  const double part =
      ratio(catalog.info_number("predicted_from_ns"), catalog.info_number("recorded_span_ns"));
  const auto add = [&](DoubtKind kind, const char* key, const char* figure) {
    if (catalog.info.count(key) == 0) return;
    Remark remark = {"doubt." + std::string(name_of(kind)), {{figure, catalog.info_text(key)}}};
    // A prediction that was saved of a projection has another span.
    if (kind == DoubtKind::projected) {
      const bool ranged = catalog.info.count("prediction") == 0;
      remark.figures.insert(remark.figures.end(),
                            {{"scale", catalog.info_text("projected_scale")},
                             {"board", catalog.info_text("projected_board")},
                             {"min_ns", ranged ? catalog.info_number("projected_min_ns") : kUnknown},
                             {"max_ns", ranged ? catalog.info_number("projected_max_ns") : kUnknown}});
    }
    const bool misfit = kind == DoubtKind::projected && catalog.info.count("projected_misfit") > 0;
    if (misfit) remark.figures.emplace_back("misfit", Remarks{{"doubt.misfit"}});
    if (part > 0 && part < 1) remark.figures.emplace_back("part_share", part);
    trust.doubts.push_back({kind, remark, part > 0 && part < 1, misfit});
  };
  add(DoubtKind::projected, "projection", "link");
  add(DoubtKind::predicted, "prediction", "options");
  const auto emulated = std::find_if(catalog.devices.begin(), catalog.devices.end(),
                                     [](const Device& device) { return !device.is_timed(); });
  if (emulated != catalog.devices.end())
    trust.doubts.push_back({DoubtKind::emulated, {"doubt.emulated", {{"mode", name_of(emulated->mode)}}}});
}

std::vector<Interval> pauses_of(const TraceReader& trace) {
  std::vector<Interval> pauses;
  if (!trace.catalog().has_diagnostic("paused")) return pauses;
  trace.for_each<Range>({}, Order::stored, [&](const Range& range) {
    if (trace.catalog().text(range.name) == kPauseRegion)
      pauses.push_back({range.start_ns, known(range.end_ns) ? range.end_ns : trace.duration_ns()});
  });
  return pauses;
}

}  // namespace

std::string_view name_of(DoubtKind kind) {
  return code_name(
      "host_failed, empty, lost, cut_short, escaped, unrecorded, predicted, projected, emulated, "
      "paused, windowed, disturbed",
      static_cast<unsigned>(kind));
}

const Doubt* Trust::find(DoubtKind kind) const {
  const auto found =
      std::find_if(doubts.begin(), doubts.end(), [&](const Doubt& d) { return d.kind == kind; });
  return found == doubts.end() ? nullptr : &*found;
}

const Doubt* Trust::fault() const {
  const auto found = std::find_if(doubts.begin(), doubts.end(), [](const Doubt& d) { return d.is_fault(); });
  return found == doubts.end() ? nullptr : &*found;
}

IntervalSet unrecorded_time(const TraceReader& trace) {
  std::vector<Interval> unknown = pauses_of(trace);
  if (trace.catalog().has_diagnostic("damaged") || trace.catalog().has_diagnostic("cut")) {
    const Ns last_ns = trace.database().scalar("select max(at_ns + coalesce(end_dt, 0)) from _calls");
    unknown.push_back({std::max<Ns>(0, last_ns), trace.duration_ns()});
  }
  return IntervalSet(std::move(unknown));
}

bool is_told_as_doubt(const Diagnostic& diagnostic) {
  return diagnostic.kind == "paused" || doubt_from(diagnostic);
}

Trust trust_of(const TraceReader& trace, const Catalog& catalog) {
  Trust trust;
  const bool all_ended = !catalog.processes.empty() &&
                         std::all_of(catalog.processes.begin(), catalog.processes.end(), has_status);
  for (const Diagnostic& diagnostic : catalog.diagnostics) {
    // The program goes on recording without its recorder.
    if (diagnostic.kind == "recovered" && all_ended) continue;
    if (const std::optional<DoubtKind> kind = doubt_from(diagnostic)) {
      const bool counts_calls = diagnostic.kind == "lost" && catalog.info_text("origin") != "imported";
      trust.doubts.push_back({*kind,
                              {counts_calls ? "doubt.lost_calls" : "doubt." + std::string(name_of(*kind)),
                               {{"count", diagnostic.count}, {"cause", diagnostic.message}}}});
    }
  }
  add_failures(trace, catalog, trust);
  add_origin(catalog, trust);
  if (const std::vector<Interval> pauses = pauses_of(trace); !pauses.empty()) {
    trust.doubts.push_back({DoubtKind::paused,
                            {"doubt.paused",
                             {{"count", pauses.size() > 1 ? static_cast<int64_t>(pauses.size()) : kUnknown},
                              {"paused_ns", IntervalSet(pauses).length_ns()}}}});
  }
  std::stable_sort(trust.doubts.begin(), trust.doubts.end(),
                   [](const Doubt& a, const Doubt& b) { return a.kind < b.kind; });
  return trust;
}

}  // namespace xferprof
