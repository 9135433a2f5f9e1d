#include "core/ingest/cu_schedule.h"

#include "core/ingest/wake_ups.h"

namespace xferprof::ingest {
namespace {

void leave_queue(CuState& cu, EventId run) {
  const auto found = std::lower_bound(cu.in_flight.begin(), cu.in_flight.end(), run);
  if (found != cu.in_flight.end() && *found == run) cu.in_flight.erase(found);
}

// A CU ends its runs in order. If this one has overtaken another, the guess was wrong, as it is when the
// driver's counts did not begin at zero; it then goes to a CU that can have run it. So does one that waited
// for whichever came free first.
void correct_guess(ScheduledRun& run) {
  const auto can_have_run_it = [&](const CuState* cu) {
    return cu->in_flight.empty() || cu->in_flight.front() >= run.row.id;
  };
  CuState* const guessed = run.cu;
  if (!can_have_run_it(guessed) || run.awaits_any_cu)
    for (CuState* cu : run.allowed->cus)
      if (can_have_run_it(cu) && (!can_have_run_it(run.cu) || cu->free_ns < run.cu->free_ns)) run.cu = cu;
  leave_queue(*guessed, run.row.id);
  run.row.cu = run.cu->id;
}

// A waiter is woken soon after the end, however long ago the last look was.
Ns earliest_likely_end_ns(const SeenEnd& seen) {
  if (!known(seen.wake_ns)) return seen.last_busy_ns;
  return std::max(seen.last_busy_ns, seen.seen_ns - std::max(2 * seen.wake_ns, kUsualWakeNs));
}

// The midpoint of two looks errs the same way in every iteration of a loop. What other runs have shown of a
// waiter's delay or of this CU's runs tells better, where it agrees with the looks.
void refine_end(Run& run, const SeenEnd& seen, CuState& cu) {
  constexpr Ns kCloseEnoughNs = 5'000;
  const Interval between{std::max(seen.last_busy_ns, run.start_ns), std::max(seen.seen_ns, run.start_ns)};
  if (run.end_timing != Timing::host || run.kind != RunKind::single || run.status != Status::ok) return;
  cu.run_ns.add({between.start_ns - run.start_ns, between.end_ns - run.start_ns});
  if (between.end_ns - between.start_ns <= kCloseEnoughNs) return;
  Ns likely_ns = run.end_ns;
  if (known(seen.wake_ns)) {
    likely_ns = seen.seen_ns - seen.wake_ns;
  } else if (const auto duration = cu.run_ns.likeliest()) {
    likely_ns = run.start_ns + (duration->least_ns + duration->most_ns) / 2;
  }
  if (likely_ns < between.start_ns || likely_ns > between.end_ns) return;
  run.end_ns = likely_ns;
  run.end_error_ns = std::max(likely_ns - seen.last_busy_ns, between.end_ns - likely_ns);
}

void keep_looks(Run& run, const SeenEnd& seen) {
  run.since_busy_ns = run.end_ns - std::min(std::max(seen.last_busy_ns, run.submit_ns), run.end_ns);
  run.until_done_ns = std::max<Ns>(seen.seen_ns - run.end_ns, 0);
}

}  // namespace

void submit_run(ScheduledRun& run) {
  const std::vector<CuState*>& cus = run.allowed->cus;
  run.not_before_ns = run.row.submit_ns;
  if (cus.empty()) return;
  const bool first_ready = run.allowed->takes_first_ready;
  run.cu = *std::min_element(cus.begin(), cus.end(), [&](const CuState* a, const CuState* b) {
    return first_ready ? a->in_flight.size() < b->in_flight.size() : a->uses < b->uses;
  });
  run.awaits_any_cu = first_ready && !run.cu->in_flight.empty();
  ++run.cu->uses;
  run.cu->in_flight.push_back(run.row.id);
  run.row.cu = run.cu->id;
  run.row.kernel = run.cu->kernel;
  run.row.cu_source = cus.size() == 1 ? CuSource::exact : CuSource::inferred;
  run.row.allowed_cus = run.allowed->set;
}

void set_end(Operation& operation, const SeenEnd& seen, size_t position, size_t count) {
  constexpr Ns kWidestGapNs = 500'000;
  const Ns seen_ns = std::max(seen.seen_ns, operation.start_ns);
  const Ns low_ns = std::clamp(seen.last_busy_ns, operation.submit_ns, seen_ns);
  const Ns gap_ns = seen_ns - low_ns;
  operation.status = seen.failed ? Status::error : Status::ok;
  const bool bound = seen.unobserved || gap_ns > std::max(kWidestGapNs, (seen_ns - operation.start_ns) / 4);
  const Ns from_ns = std::max(low_ns, operation.start_ns);
  const auto left = static_cast<Ns>(count - position);  // this one, and those that ended after it
  if (bound) {
    // Each keeps an equal share, so that none has no length. Only the last end is a true bound.
    operation.end_ns = from_ns + (seen_ns - from_ns) / left;
    operation.end_timing = left == 1 ? Timing::bound : Timing::inferred;
  } else {
    // The first was already under way at the earlier look, so it ends in the middle of its share. The
    // others ran whole in what remains, and leave one share for the time from the last end to the look.
    const bool was_under_way = position == 0;
    const Ns rest_ns = seen_ns - from_ns;
    operation.end_ns = from_ns + (was_under_way ? rest_ns / left / 2 : rest_ns / (left + 1));
    operation.end_timing = Timing::host;
  }
  operation.end_error_ns = std::max(operation.end_ns - low_ns, seen_ns - operation.end_ns);
}

void end_runs(const std::vector<std::pair<ScheduledRun*, SeenEnd>>& ended) {
  std::map<const CuState*, std::pair<size_t, size_t>> shares;  // done and all, of each CU
  for (const auto& [run, seen] : ended) {
    if (run->cu != nullptr) correct_guess(*run);
    if (ended.size() > 1 && run->cu != nullptr) ++shares[run->cu].second;
  }
  for (const auto& [run, looks] : ended) {
    SeenEnd seen = looks;
    seen.last_busy_ns = earliest_likely_end_ns(looks);
    Run& row = run->row;
    CuState* cu = run->cu;
    row.start_ns = std::max(run->not_before_ns, cu != nullptr ? cu->free_ns : 0);
    row.start_timing = Timing::inferred;
    if (cu == nullptr) {
      set_end(row, seen);
      keep_looks(row, looks);
      continue;
    }
    if (cu->can_overlap_runs && row.kind == RunKind::single && row.submit_ns < cu->earliest_free_ns)
      row.kind = RunKind::spacing;
    seen.last_busy_ns = std::max({seen.last_busy_ns, cu->earliest_free_ns, row.submit_ns});
    const auto share = shares.find(cu);
    if (share != shares.end() && share->second.second > 1) {
      set_end(row, seen, share->second.first++, share->second.second);
    } else {
      set_end(row, seen);
      refine_end(row, seen, *cu);
    }
    keep_looks(row, looks);
    cu->free_ns = row.end_ns;
    cu->earliest_free_ns = std::min(seen.last_busy_ns, row.end_ns);
  }
}

void abandon_run(ScheduledRun& run) {
  run.row.status = Status::unfinished;
  // One that is queued behind another unfinished run has not started.
  if (run.cu != nullptr && run.cu->in_flight.front() != run.row.id) return;
  run.row.start_ns = std::max(run.not_before_ns, run.cu != nullptr ? run.cu->free_ns : 0);
  run.row.start_timing = Timing::inferred;
}

}  // namespace xferprof::ingest
