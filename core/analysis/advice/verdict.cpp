#include "core/analysis/advice/verdict.h"

#include "core/analysis/advice/notes.h"
#include "core/analysis/advice/policy.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

Remark headline_of(const std::string& code, const Verdict& verdict) {
  return {code,
          {{"stake", Remarks{{"verdict.stake",
                              {{"stake_ns", verdict.at_stake_ns},
                               {"judged_ns", verdict.judged_ns},
                               {"stake_share", ratio(verdict.at_stake_ns, verdict.judged_ns)}}}}}}};
}

Remarks resource_called(Limit limit) { return {{"resource." + std::string(name_of(limit))}}; }

Verdict from_stakes(const Model& model, const Stakes& stakes, const TimeSplit& split) {
  Verdict verdict;
  verdict.replayed = 2 * stakes.replayed_ns > stakes.length_ns;
  verdict.judged_ns = capped(std::round(stakes.length_ns));
  const auto conclude = [&](Limit limit, Ns at_stake_ns, const std::string& code) {
    verdict.limit = limit;
    verdict.at_stake_ns = std::min(at_stake_ns, verdict.judged_ns);
    verdict.headline = headline_of(code, verdict);
    return verdict;
  };
  if (2 * split.stuck_ns > verdict.judged_ns)
    return conclude(Limit::stuck, split.stuck_ns, "verdict.stuck_phase");
  if (2 * split.unseen_ns > verdict.judged_ns)
    return conclude(Limit::unknown, split.unseen_ns, "verdict.waits_for_unseen");
  // A host that falls behind a video finds each frame there already.
  if (2 * stakes.video_ns > stakes.length_ns) {
    return stakes.frame_waits_ns >= Policy::kWorthANote * stakes.video_ns
               ? conclude(Limit::waiting, capped(stakes.frame_waits_ns), "verdict.video")
               : conclude(Limit::host, capped(stakes.video_ns - stakes.frame_waits_ns), "verdict.host");
  }
  const Winner winner = winner_of(stakes);
  const bool waits_most = stakes.waiting_ns > stakes.working_ns || 2 * stakes.paced_ns > stakes.length_ns;
  if (2 * stakes.waiting_ns > stakes.length_ns || (winner.limit == Limit::host && waits_most))
    return conclude(Limit::waiting, capped(stakes.waiting_ns), "verdict.waiting");
  const Ns at_stake_ns = capped(std::round(stakes.losses[winner.limit]));
  if (winner.limit == Limit::unknown) return conclude(Limit::unknown, kUnknown, "verdict.nothing_decides");
  if (winner.rival != Limit::unknown) {
    const bool late = stakes.late_ns > Policy::kTie * stakes.length_ns;
    conclude(Limit::unknown, at_stake_ns, late ? "verdict.late_ends" : "verdict.unknown_dispatch");
    verdict.headline.figures.insert(
        verdict.headline.figures.end(),
        {{"one", resource_called(winner.limit)}, {"other", resource_called(winner.rival)}});
    return verdict;
  }
  // Such a kernel may be waiting for the link all the while.
  if (winner.limit == Limit::compute && model.measures.has_unobserved_traffic())
    return conclude(Limit::unknown, at_stake_ns, "verdict.unobserved_link");
  verdict.gains = stakes.likely_gains();
  const bool only_transfers = winner.limit == Limit::launch && split.compute_ns == 0;
  return conclude(winner.limit, at_stake_ns,
                  only_transfers ? "verdict.latency" : "verdict." + std::string(name_of(winner.limit)));
}

// Where there is nothing to weigh, or what there is would mislead.
std::optional<Remark> why_no_limit(const Model& model) {
  const Measures& measures = model.measures;
  if (const Doubt* empty = model.trust.find(DoubtKind::empty)) return empty->remark;
  if (is_emulated(model.catalog, measures))
    return Remark{measures.any_device([&](const DeviceMeasures& d) {
      return model.catalog.devices[d.overlap.device].is_simulated();
    })
                      ? "verdict.hw_emu"
                      : "verdict.sw_emu"};
  if (measures.is_work_unseen() &&
      measures.any_unit([](const UnitUse& unit) { return unit.continuous_runs > 0; }))
    return Remark{"verdict.restarts"};
  if (model.span_ns() == 0)
    return Remark{model.selection.whole() ? "verdict.nothing_finished" : "verdict.nothing_selected"};
  if (measures.is_work_unseen())
    return Remark{"verdict.work_unseen",
                  {{"transfer_ns", measures.span.exposed_transfer_ns + measures.span.cache_ns}}};
  if (std::any_of(model.pieces.begin(), model.pieces.end(),
                  [](const Piece& piece) { return has_wrong_clock(piece.graph); }))
    return Remark{"verdict.wrong_clock"};
  return {};
}

}  // namespace

std::optional<size_t> dwarfing_preparation(const Model& model) {
  const std::vector<Phase>& phases = model.measures.phases;
  const auto first =
      std::find_if(phases.begin(), phases.end(), [](const Phase& p) { return p.kind != PhaseKind::setup; });
  const auto at = static_cast<size_t>(first - phases.begin());
  // Vitis' files have no lines to point at, and do not say whether all of the host's calls are there.
  const bool dwarfs = model.catalog.info.count("imported_from") == 0 && first != phases.end() &&
                      first->kind == PhaseKind::host && model.span_ns() > 0 &&
                      model.measures.phase_splits[at].recorded_ns() >
                          std::max(Policy::kBriefSpanNs, Policy::kDwarfs * model.span_ns());
  return dwarfs ? std::optional(at) : std::nullopt;
}

bool too_brief(const Model& model) {
  return model.catalog.info_text("origin") == "captured" && model.selection.whole() &&
         model.span_ns() < Policy::kBriefSpanNs && !dwarfing_preparation(model);
}

std::vector<Verdict> judge_phases(const Model& model, const std::vector<Stakes>& stakes) {
  std::vector<Verdict> verdicts;
  const std::optional<Remark> why_none = why_no_limit(model);
  for (size_t at = 0; at < stakes.size(); ++at) {
    const TimeSplit& split = model.measures.phase_splits[at];
    const bool stuck = 2 * split.stuck_ns > split.recorded_ns();
    const bool withheld =
        why_none && !stuck &&
        (model.measures.phases[at].kind == PhaseKind::work || is_emulated(model.catalog, model.measures));
    Verdict& verdict = verdicts.emplace_back(withheld ? Verdict{} : from_stakes(model, stakes[at], split));
    if (withheld) verdict.headline = *why_none;
    if (verdict.limit == Limit::host) note_host_work(model, {at}, verdict);
    if (verdict.limit == Limit::waiting) note_waiting(model, {at}, verdict);
  }
  return verdicts;
}

Verdict judge(const Model& model, const std::vector<Stakes>& stakes) {
  const Measures& measures = model.measures;
  const Ns stuck_ns = measures.recording.stuck_ns;
  const Ns moving_ns = model.span_ns() - measures.span.stuck_ns;
  Verdict verdict;
  std::vector<size_t> judged;
  if (stuck_ns > moving_ns && !is_emulated(model.catalog, measures)) {
    verdict = {Limit::stuck, false, stuck_ns, stuck_ns + moving_ns};
    verdict.headline = {"verdict.stuck",
                        {{"stuck_ns", stuck_ns}, {"moving_ns", moving_ns > 0 ? moving_ns : kUnknown}}};
  } else if (const std::optional<Remark> why_none = why_no_limit(model)) {
    verdict.headline = *why_none;
  } else {
    const std::optional<size_t> preparation = dwarfing_preparation(model);
    Stakes all;
    for (size_t at = 0; at < stakes.size(); ++at) {
      if (model.span_ns(at) == 0 && at != preparation) continue;
      all.add(stakes[at]);
      judged.push_back(at);
    }
    verdict = from_stakes(model, all, measures.span);
    if (preparation && verdict.limit == Limit::host) {
      verdict.headline = {
          "verdict.preparation",
          {{"preparing_ns", capped(stakes[*preparation].length_ns)}, {"span_ns", model.span_ns()}}};
    }
    if (verdict.limit == Limit::host) note_host_work(model, judged, verdict);
    if (verdict.limit == Limit::waiting) note_waiting(model, judged, verdict);
  }
  add_notes(model, verdict);
  return verdict;
}

}  // namespace xferprof
