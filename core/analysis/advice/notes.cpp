#include "core/analysis/advice/notes.h"

#include <tuple>
#include <utility>

#include "core/analysis/advice/policy.h"
#include "core/analysis/model/simulation.h"
#include "core/analysis/statistics.h"
#include "core/store/own_calls.h"

namespace xferprof {
namespace {

// The host's time on the critical path that leads up to one line, or is spent in that line's call.
struct LineTime {
  double total_ns = 0;
  double count = 0;
  Call call;
  EventId previous{};  // the call before it
  bool in_call = false;
};

class LineTimes {
 public:
  explicit LineTimes(const Model& model) : model_(model) {}

  void add_piece(const Piece& piece) {
    const std::vector<Call>& calls = piece.graph.calls;
    std::map<EventId, std::pair<Index, Index>> rows;  // of each call, and of the one before it on its thread
    for (const std::vector<Index>& thread : piece.graph.program.threads) {
      Index previous = kNoIndex;
      for (const Index step : thread) {
        const Index row = piece.graph.program.steps[step].row;
        if (row != kNoIndex) rows[calls[row].id] = {row, std::exchange(previous, row)};
      }
    }
    for (const PathSegment& segment :
         critical_path_of(piece.graph, piece.graph.program, piece.graph.recorded).segments) {
      const auto found = rows.find(segment.event);
      if (found == rows.end() || (segment.kind != PathKind::host && segment.kind != PathKind::call)) continue;
      const auto [row, previous] = found->second;
      add({static_cast<double>(model_.length_ns({segment.start_ns, segment.end_ns})) * piece.weight,
           piece.weight, calls[row], previous == kNoIndex ? EventId::none : calls[previous].id,
           segment.kind == PathKind::call});
    }
  }

  // A phase without operations may still have calls: each is taken with the code before it.
  void add_stretch(const Phase& phase) {
    constexpr uint32_t kMostCalls = 1000;
    const uint32_t last = number(phase.next_call);
    Cursor<Call> cursor = model_.trace.rows_between<Call>(last - std::min(last, kMostCalls), last);
    std::optional<Call> previous;
    const auto within_ns = [&](Ns start_ns, Ns end_ns) {
      const Interval time = {std::max(start_ns, phase.time.start_ns), std::min(end_ns, phase.time.end_ns)};
      return static_cast<double>(std::max<Ns>(0, time.length_ns() - model_.holes.length_within_ns(time)));
    };
    while (const Call* call = cursor.next()) {
      if (call->function == FunctionId::none || !known(call->end_ns)) continue;
      if (previous || call->id == phase.next_call)
        add({within_ns(previous ? previous->end_ns : 0, call->start_ns), 1, *call,
             previous ? previous->id : EventId::none});
      if (!is_profilers_call(model_.catalog.text(model_.catalog.functions[call->function].name)))
        add({within_ns(call->start_ns, call->end_ns), 1, *call, {}, true});
      previous = *call;
    }
  }

  // Null if there is none.
  const LineTime* largest() const {
    const auto most = std::max_element(times_.begin(), times_.end(), [](const auto& a, const auto& b) {
      return a.second.total_ns < b.second.total_ns;
    });
    return most == times_.end() ? nullptr : &most->second;
  }

 private:
  void add(const LineTime& time) {
    if (time.total_ns <= 0) return;
    const Place place = place_of(model_.catalog, time.call);
    LineTime& sum = times_[{place.where(), place.name, time.in_call}];
    const double count = time.in_call ? time.count * static_cast<double>(time.call.count) : time.count;
    const double total_ns = sum.total_ns + time.total_ns;
    // Several calls of one line have only a moment between them, which is not another time round.
    constexpr double kMoment = 0.01;
    const bool is_moment = !time.in_call && time.total_ns * sum.count < kMoment * sum.total_ns * count;
    const bool were_moments = !time.in_call && sum.total_ns < kMoment * time.total_ns;
    if (!is_moment) sum = {0, (were_moments ? 0 : sum.count) + count, time.call, time.previous, time.in_call};
    sum.total_ns = total_ns;
  }

  const Model& model_;
  std::map<std::tuple<std::string, std::string, bool>, LineTime> times_;
};

void note_tie(Verdict& verdict) {
  for (size_t at = 0; at < kLimits; ++at) {
    const auto other = static_cast<Limit>(at);
    const double tie_ns = Policy::kTie * static_cast<double>(verdict.judged_ns);
    if (other != verdict.limit && verdict.gains[other] > tie_ns &&
        verdict.gains[other] > verdict.gains[verdict.limit] - tie_ns / 2)
      return verdict.notes.push_back(
          {"note.tie", {{"other", Remarks{{"resource." + std::string(name_of(other))}}}}});
  }
}

void note_transfers(const Model& model, Verdict& verdict) {
  const TimeSplit& span = model.measures.span;
  const double exposed = ratio(span.exposed_transfer_ns, model.span_ns());
  if (span.compute_ns > 0 && verdict.limit == Limit::link &&
      span.hidden_transfer_ns <= span.exposed_transfer_ns / 200) {
    verdict.notes.push_back({"note.nothing_hidden"});
  } else if (span.compute_ns > 0 && exposed >= Policy::kWorthANote &&
             verdict.gains[Limit::link] > Policy::kTie * static_cast<double>(verdict.judged_ns)) {
    verdict.notes.push_back(
        {"note.exposed", {{"exposed_ns", span.exposed_transfer_ns}, {"exposed_share", exposed}}});
  }
  if (span.cache_ns > 0 && span.exposed_transfer_ns + span.stream_ns == 0 &&
      !model.measures.has_unobserved_traffic())
    verdict.notes.push_back(
        {"note.shared_memory",
         {{"cache_ns", span.cache_ns}, {"cache_share", ratio(span.cache_ns, model.span_ns())}}});
  if (verdict.limit == Limit::launch && model.measures.any_unit([&](const UnitUse& unit) {
        return unit.runs > 0 && static_cast<double>(unit.median_ns) <= model.platform.longest_tiny_run_ns();
      }))
    verdict.notes.push_back({"note.tiny_runs"});
}

void note_outside_span(const Model& model, Verdict& verdict) {
  const Measures& measures = model.measures;
  const Ns recording_ns = measures.recording.recorded_ns() - model.disturbance.added_ns;
  const Ns outside_ns = recording_ns - verdict.judged_ns;
  const Ns noticeable_ns =
      std::min(Policy::kNoticeableOutsideNs, 10 * std::min(verdict.judged_ns, Policy::kNoticeableOutsideNs));
  if (outside_ns < std::max(verdict.judged_ns, noticeable_ns)) return;
  const bool setting_up = 2 * (measures.recording.setup_ns - measures.span.setup_ns) > outside_ns;
  verdict.notes.push_back({setting_up ? "note.mostly_setup" : "note.mostly_outside",
                           {{"span_share", ratio(verdict.judged_ns, recording_ns)}}});
}

void note_ranks(const Model& model, Verdict& verdict) {
  const RankUse* slowest = straggler(model.measures);
  if (slowest == nullptr) return;
  Ns most_ns = 0;
  for (const RankUse& rank : model.measures.ranks) most_ns = std::max(most_ns, rank.mpi_ns);
  const Process& process = model.catalog.processes[slowest->process];
  verdict.notes.push_back({known(process.rank) ? "note.straggling_rank" : "note.straggling_process",
                           {{"number", std::to_string(known(process.rank) ? process.rank : process.pid)},
                            {"host", model.catalog.text(process.host)},
                            {"wait_ns", most_ns - slowest->mpi_ns}}});
}

// A kernel at one end of a stream that stands waiting until the host starts the other.
void note_stalls(const Model& model, Verdict& verdict) {
  double stalled_ns = 0;
  Remark remark;
  for (const Piece& piece : model.pieces) {
    const Graph& graph = piece.graph;
    for (size_t at = 0; at < graph.program.tasks.size(); ++at) {
      const Task& task = graph.program.tasks[at];
      if (task.partner == kNoIndex || task.kind != TaskKind::run) continue;
      const Run& run = graph.runs[task.row];
      stalled_ns +=
          piece.weight * static_cast<double>(graph.recorded.tasks[at].served.start_ns - run.start_ns);
      remark = {"note.stalled",
                {{"kernel", model.catalog.text(run.kernel)},
                 {"other", model.catalog.text(graph.runs[graph.program.tasks[task.partner].row].kernel)},
                 {"place", model.place(piece, task.gate)},
                 {"stalled_ns", capped(stalled_ns)}}};
    }
  }
  if (stalled_ns > Policy::kWorthANote * static_cast<double>(model.span_ns())) {
    verdict.notes.push_back(remark);
  } else if (model.measures.any_unit([](const UnitUse& unit) { return unit.linked && unit.runs > 0; })) {
    verdict.notes.push_back({"note.linked"});
  }
}

void note_designs(const Model& model, Verdict& verdict) {
  const Measures& measures = model.measures;
  const auto note_if = [&](bool holds, Remark remark) {
    if (holds) verdict.notes.push_back(std::move(remark));
  };
  const CallTotal& registers = measures.calls[static_cast<size_t>(CallRole::registers)];
  note_if(model.span_ns() == 0 && registers.count > 0 && verdict.limit != Limit::stuck,
          {"note.registers", {{"count", registers.count}, {"total_ns", registers.total_ns}}});
  const Ns between_ns = measures.span.host_ns + measures.span.setup_ns + measures.span.cache_ns;
  const double between = ratio(between_ns, model.span_ns());
  note_if(measures.span.stream_ns > 0 && !measures.has_link() && between >= Policy::kWorthANote,
          {"note.between_packets", {{"between_ns", between_ns}, {"between_share", between}}});
  note_if(measures.span.stream_ns > 0 && measures.span.compute_ns == 0, {"note.streams"});
  note_if(measures.has_unobserved_traffic() && verdict.headline.code != "verdict.unobserved_link",
          {"note.unobserved_link"});
  note_stalls(model, verdict);
  for (const DeviceMeasures& device : measures.devices) {
    for (const UnitUse& unit : device.units) {
      if (unit.continuous_runs == 0) continue;
      const bool timed = model.catalog.devices[device.overlap.device].is_timed() && unit.continuous_ns > 0;
      verdict.notes.push_back({known(unit.continuous_iterations) ? "note.counted_restarts" : "note.restarts",
                               {{"kernel", model.catalog.text(unit.kernel)},
                                {"starts", unit.continuous_runs},
                                {"iterations", unit.continuous_iterations},
                                {"total_ns", timed ? unit.continuous_ns : kUnknown}}});
    }
  }
  note_if(measures.any_device([](const DeviceMeasures& device) { return device.processes > 1; }),
          {"note.shared_device"});
}

}  // namespace

void note_host_work(const Model& model, const std::vector<size_t>& phases, Verdict& verdict) {
  LineTimes times(model);
  for (const size_t phase : phases) {
    if (model.measures.phases[phase].kind == PhaseKind::host) times.add_stretch(model.measures.phases[phase]);
    for (const Piece* piece : model.pieces_of(phase)) {
      if (!piece->loop || !piece->loop->pace || 2 * model.span_ns(phase) < verdict.at_stake_ns) {
        times.add_piece(*piece);
        continue;
      }
      const Pace& pace = *piece->loop->pace;
      verdict.place = place_of(model.trace, model.catalog, pace.call);
      verdict.notes.push_back(
          {"note.paced",
           {{"period_ns", pace.period_ns}, {"waiting_ns", pace.waiting_ns}, {"place", verdict.place}}});
      return;
    }
  }
  const LineTime* most = times.largest();
  if (most == nullptr || most->total_ns < Policy::kWorthANote * static_cast<double>(verdict.at_stake_ns))
    return;
  verdict.place = place_of(model.catalog, most->call);
  const bool registers = model.catalog.functions[most->call.function].role == CallRole::registers;
  const Ns count = capped(std::round(most->count));
  const Ns total_ns = std::min(capped(most->total_ns), verdict.at_stake_ns);
  const Place previous = place_of(model.trace, model.catalog, most->previous);
  verdict.notes.push_back({!most->in_call ? "note.host_code"
                           : registers    ? "note.host_registers"
                                          : "note.host_calls",
                           {{"total_ns", total_ns},
                            {"count", count},
                            {"times", count > 1 ? count : kUnknown},
                            {"each_ns", count > 1 ? total_ns / count : kUnknown},
                            {"place", verdict.place},
                            {"previous", previous.where() == verdict.place.where() ? Place{} : previous}}});
}

void note_waiting(const Model& model, const std::vector<size_t>& phases, Verdict& verdict) {
  verdict.used_share = 1 - ratio(verdict.at_stake_ns, verdict.judged_ns);
  for (const size_t phase : phases) {
    const std::vector<const Piece*> pieces = model.pieces_of(phase);
    if (pieces.empty() || 2 * model.span_ns(phase) < verdict.judged_ns) continue;
    const std::optional<Loop>& loop = weightiest(pieces).loop;
    if (!loop || !loop->pace || weightiest(pieces).streams) continue;
    verdict.place = place_of(model.trace, model.catalog, loop->pace->call);
    return verdict.notes.push_back({"note.keeps_up",
                                    {{"period_ns", loop->pace->period_ns},
                                     {"used_share", *verdict.used_share},
                                     {"place", verdict.place}}});
  }
  verdict.notes.push_back({"note.mostly_asleep", {{"used_share", *verdict.used_share}}});
}

void note_hot_spot(const HostProfile& host, Verdict& verdict) {
  if (verdict.limit != Limit::host) return;
  if (const HotSpot* spot = host.scope == HostScope::recording ? nullptr : host.main_spot()) {
    verdict.notes.push_back({"note.hot_spot",
                             {{"function", spot->function},
                              {"where", spot->file.empty() ? Place{} : spot->place()},
                              {"share", ratio(spot->exposed_ns, host.sampled_ns)}}});
  }
  const auto is_notable = [&](Ns part_ns) {
    return known(part_ns) && ratio(part_ns, host.time.work_ns) >= Policy::kWorthANote;
  };
  if (is_notable(host.time.gc_ns)) verdict.notes.push_back({"note.garbage", {{"gc_ns", host.time.gc_ns}}});
  if (is_notable(host.time.preempted_ns))
    verdict.notes.push_back({"note.preempted", {{"preempted_ns", host.time.preempted_ns}}});
}

void add_notes(const Model& model, Verdict& verdict) {
  if (verdict.judged_ns > 0 && verdict.limit != Limit::stuck) {
    note_tie(verdict);
    note_transfers(model, verdict);
    if (too_brief(model)) verdict.notes.push_back({"note.brief"});
    note_outside_span(model, verdict);
    note_ranks(model, verdict);
    if (!verdict.replayed && verdict.limit != Limit::unknown && verdict.limit != Limit::waiting &&
        model.measures.span.stream_ns == 0 && !dwarfing_preparation(model))
      verdict.notes.push_back({"note.measured"});
  }
  if (model.platform.belies_calibration) verdict.notes.push_back({"note.calibration_belied"});
  note_designs(model, verdict);
}

const RankUse* straggler(const Measures& measures) {
  if (measures.ranks.size() < 2) return nullptr;
  const auto [least, most] =
      std::minmax_element(measures.ranks.begin(), measures.ranks.end(),
                          [](const RankUse& a, const RankUse& b) { return a.mpi_ns < b.mpi_ns; });
  return ratio(most->mpi_ns - least->mpi_ns, measures.span.total_ns()) >= Policy::kStraggling ? &*least
                                                                                              : nullptr;
}

}  // namespace xferprof
