#include "core/analysis/measure/states.h"

#include <algorithm>

namespace xferprof {
namespace {

// Each sweep looks at every CU, so not every flight gets one.
constexpr size_t kFlightsForSweep = 8;

constexpr uint32_t bit_of(InFlight kind) { return 1U << static_cast<unsigned>(kind); }

Flight flight_of(const Operation& row, InFlight kind, Interval piece) {
  constexpr Ns kLargestErrorNs = Ns{1} << 52;  // a damaged row must not overflow
  const Ns cut_ns = row.end_ns - piece.end_ns;
  const Ns error_ns = std::max<Ns>(0, std::clamp<Ns>(row.end_error_ns, 0, kLargestErrorNs) - cut_ns);
  return {kind, piece, error_ns, row.end_timing == Timing::bound,
          known(row.queued_ns) ? row.queued_ns : row.start_ns};
}

}  // namespace

Flight flight_of(const Transfer& transfer, Interval piece) {
  const bool on_link = transfer.kind == TransferKind::dma && transfer.direction != Direction::d2d;
  const InFlight way = transfer.direction == Direction::h2d ? InFlight::upload : InFlight::download;
  return flight_of(transfer, on_link ? way : InFlight::other_traffic, piece);
}

Flight flight_of(const Run& run, Interval piece, bool unseen) {
  Flight flight = flight_of(run, unseen ? InFlight::unseen_run : InFlight::run, piece);
  flight.unit = number(run.cu);
  return flight;
}

void StateSweep::add(const Flight& flight) {
  const auto [start_ns, end_ns] = flight.time;
  const bool run = flight.kind == InFlight::run;
  if (flight.kind == InFlight::other_traffic) {
    cover(start_ns, end_ns, bit_of(flight.kind));
  } else if (flight.kind == InFlight::unseen_run) {
    cover(start_ns, end_ns, bit_of(flight.kind) | bit_of(InFlight::possible_run));
  } else {
    const uint32_t sure = bit_of(run ? InFlight::sure_run : InFlight::sure_transfer);
    const uint32_t possible = bit_of(run ? InFlight::possible_run : InFlight::possible_transfer);
    const Ns sure_until_ns = std::max(start_ns, end_ns - flight.error_ns);
    cover(start_ns, sure_until_ns, bit_of(flight.kind) | sure | possible);
    cover(sure_until_ns, end_ns, bit_of(flight.kind) | possible);
    if (!flight.bound) cover(end_ns, end_ns + flight.error_ns, possible);
    if (run) {
      // Wherever the last run really ended, one that was queued behind it kept the CU busy.
      OpenEnd& last = open_ends_.try_emplace(flight.unit, OpenEnd{{kUnknown, kUnknown}, 0}).first->second;
      if (start_ns <= last.time.end_ns && flight.asked_ns <= last.earliest_ns)
        cover(last.time.start_ns, last.time.end_ns, sure);
      last = {flight.bound ? Interval{kUnknown, kUnknown} : Interval{sure_until_ns, end_ns},
              end_ns - flight.error_ns};
    }
  }
  if (++added_ % kFlightsForSweep != 0) return;
  Ns limit_ns = start_ns;
  for (const auto& [unit, end] : open_ends_) {
    if (end.time.end_ns >= start_ns) limit_ns = std::min(limit_ns, end.time.start_ns);
  }
  sweep_to(limit_ns);
}

void StateSweep::finish() { sweep_to(std::numeric_limits<Ns>::max()); }

void StateSweep::cover(Ns start_ns, Ns end_ns, uint32_t kinds) {
  if (end_ns <= start_ns) return;
  edges_.push({start_ns, kinds, 1});
  edges_.push({end_ns, kinds, -1});
}

void StateSweep::sweep_to(Ns limit_ns) {
  for (; !edges_.empty() && edges_.top().at_ns < limit_ns; edges_.pop()) {
    const Edge edge = edges_.top();
    if (edge.at_ns > state_.time.end_ns) {
      state_.time = {state_.time.end_ns, edge.at_ns};
      if (known(state_.time.start_ns)) sink_(state_);
    }
    for (uint32_t kinds = edge.kinds; kinds != 0; kinds &= kinds - 1)
      state_.counts[__builtin_ctz(kinds)] += edge.step;
  }
}

}  // namespace xferprof
