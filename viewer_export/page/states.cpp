#include "viewer_export/page/states.h"

#include <algorithm>
#include <utility>

#include "core/analysis/measure/activity.h"

namespace xferprof::timeline {
namespace {

constexpr size_t kSlicesForSweep = 64;
constexpr uint32_t kInFlight = kTransferring | kComputing | kOtherTraffic;

}  // namespace

void States::add(const Slice& slice) {
  const Operation* operation = slice.operation();
  const auto* run = slice.as<Run>();
  if (operation == nullptr || operation->status != Status::ok) return;
  if (run != nullptr && run->kind == RunKind::continuous) return;
  const auto [start_ns, end_ns] = slice.time;
  if (clock_ == Clock::simulated) {
    // A transfer's simulated length means nothing.
    if (run != nullptr) cover(start_ns, end_ns, kComputing);
  } else if (!finished(*operation)) {
    return;
  } else if (run == nullptr && slice.lane.kind != LaneKind::h2d && slice.lane.kind != LaneKind::d2h) {
    cover(start_ns, end_ns, kOtherTraffic);
  } else if (run != nullptr && end_unseen(*run)) {
    cover(start_ns, end_ns, kUnseenRun | kPossibleCompute);
  } else {
    const uint32_t seen = run != nullptr ? kComputing : kTransferring;
    const uint32_t sure = run != nullptr ? kSureCompute : kSureTransfer;
    const uint32_t possible = run != nullptr ? kPossibleCompute : kPossibleTransfer;
    const bool bound = operation->end_timing == Timing::bound;
    const Ns error_ns = std::max<Ns>(
        0, std::clamp<Ns>(operation->end_error_ns, 0, Ns{1} << 52) - (operation->end_ns - end_ns));
    const Ns earliest_ns = std::max(start_ns, end_ns - error_ns);
    cover(start_ns, earliest_ns, seen | sure | possible);
    cover(earliest_ns, end_ns, seen | possible);
    if (!bound) cover(end_ns, end_ns + error_ns, possible);
    if (run != nullptr) {
      // Wherever the last run really ended, one that was queued behind it kept the CU busy.
      const auto last = doubts_.find(run->cu);
      const Ns asked_ns = known(run->queued_ns) ? run->queued_ns : run->start_ns;
      if (last != doubts_.end() && start_ns <= last->second.end_ns && asked_ns <= last->second.start_ns) {
        cover(last->second.start_ns, last->second.end_ns, kSureCompute);
      }
      doubts_[run->cu] = bound ? Interval{kUnknown, kUnknown} : Interval{earliest_ns, end_ns};
    }
  }
  if (++added_ % kSlicesForSweep != 0) return;
  Ns limit_ns = start_ns;
  for (const auto& [cu, doubt] : doubts_) {
    if (doubt.end_ns >= start_ns) limit_ns = std::min(limit_ns, doubt.start_ns);
  }
  sweep_to(limit_ns);
}

void States::finish() {
  sweep_to(std::numeric_limits<Ns>::max());
  close_cell();
}

void States::cover(Ns start_ns, Ns end_ns, uint32_t bits) {
  if (end_ns <= start_ns) return;
  edges_.push({start_ns, bits, 1});
  edges_.push({end_ns, bits, -1});
}

void States::sweep_to(Ns limit_ns) {
  for (; next_window_ < windows_.size() && windows_[next_window_ - 1].end_ns < limit_ns; ++next_window_) {
    cover(windows_[next_window_ - 1].end_ns, windows_[next_window_].start_ns, kUnselected);
  }
  while (!edges_.empty() && edges_.top().at_ns < limit_ns) {
    const Ns at_ns = edges_.top().at_ns;
    if (!known(now_ns_)) start_ns_ = now_ns_ = at_ns;
    uint32_t state = state_;
    for (; !edges_.empty() && edges_.top().at_ns == at_ns; edges_.pop()) {
      for (uint32_t bits = edges_.top().bits; bits != 0; bits &= bits - 1) {
        const int bit = __builtin_ctz(bits);
        depths_[bit] += edges_.top().step;
        state = depths_[bit] > 0 ? state | 1U << bit : state & ~(1U << bit);
      }
    }
    if (state != state_) append(at_ns, std::exchange(state_, state));
  }
}

void States::append(Ns end_ns, uint32_t state) {
  while (now_ns_ < end_ns) {
    const bool exact = detail_.exact_at(now_ns_);
    const Ns edge_ns = exact ? detail_.exact_until_ns : detail_.cell_end_ns(now_ns_);
    const Stretch piece = {state, std::min(end_ns, edge_ns) - now_ns_};
    now_ns_ += piece.length_ns;
    if (exact) {
      store(piece);
      continue;
    }
    cell_.push_back(piece);
    if (now_ns_ == edge_ns) close_cell();
  }
}

void States::close_cell() {
  const auto in_flight = [](const Stretch& stretch) { return (stretch.state & kInFlight) != 0; };
  const auto first = std::find_if(cell_.begin(), cell_.end(), in_flight);
  auto last = std::find_if(cell_.rbegin(), std::make_reverse_iterator(first), in_flight).base();
  if (last > first) --last;
  // The first and the last stretch in flight stay where they are.
  const std::array cuts = {cell_.begin(),
                           first,
                           std::min(first + (first == cell_.end() ? 0 : 1), last),
                           last,
                           last + (last == cell_.end() ? 0 : 1),
                           cell_.end()};
  for (size_t part = 0; part + 1 < cuts.size(); ++part) {
    std::map<uint32_t, Ns> totals;
    for (auto at = cuts[part]; at != cuts[part + 1]; ++at) totals[at->state] += at->length_ns;
    for (const auto& [state, length_ns] : totals) store({state, length_ns});
  }
  cell_.clear();
}

void States::store(Stretch stretch) {
  lengths_.add(stretch.length_ns);
  states_.add(stretch.state);
  ++size_;
}

}  // namespace xferprof::timeline
