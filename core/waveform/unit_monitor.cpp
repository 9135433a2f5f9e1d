#include "core/waveform/unit_monitor.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace xferprof {
namespace {

// A kernel that asks again, or ends, this soon after a write's response was waiting for it. HLS' adapters put
// about ten registers between the two.
constexpr int64_t kPromptCycles = 16;
// No clock is this uneven, however coarse the timescale.
constexpr int64_t kLostCycles = 4;

}  // namespace

void UnitMonitor::Tally::add(Ticks from, Ticks to) { add({to - from, from, to}); }

void UnitMonitor::Tally::add(const Tally& later) {
  if (later.total == 0) return;
  first = total == 0 ? later.first : std::min(first, later.first);
  last = std::max(last, later.last);
  total += later.total;
}

UnitMonitor::UnitMonitor(const UnitSignals& signals, const Timescale& timescale, SignalValues& values,
                         Catalog& catalog)
    : cu_(signals.cu),
      device_(catalog.compute_units[cu_].device),
      timescale_(timescale),
      clock_(values.watch(signals.control, "ap_clk")),
      start_(values.watch(signals.control, "ap_start")),
      done_(values.watch(signals.control, "ap_done")),
      continue_(values.watch(signals.control, "ap_continue")),
      // HLS' stall signals, in the order of StallKind.
      unblocked_{&values.watch(signals.control, "ap_ext_blocking_n", true),
                 &values.watch(signals.control, "ap_str_blocking_n", true),
                 &values.watch(signals.control, "ap_int_blocking_n", true)} {
  for (const PortSignals& port : signals.ports) {
    for (const PortDirection direction : {PortDirection::read, PortDirection::write}) {
      std::string lacking;
      if (auto axi = follow_channel(port, direction, values, lacking))
        channels_.push_back({std::move(axi), catalog.intern(port.name), direction});
      if (lacking.empty()) continue;
      catalog.diagnose(
          Severity::warning, "lacking",
          fmt::format("The waveform lacks {}_{} of {}, so that port's {}s are left out", port.name, lacking,
                      catalog.text(catalog.compute_units[cu_].name), name_of(direction)));
    }
  }
}

// What an edge sees held through the cycle that it ends.
void UnitMonitor::sample(Ticks now) {
  if (!clock_.rises()) return;
  const Ticks from = known(last_edge_) ? last_edge_ : now;
  last_edge_ = now;
  has_lost_cycles_ =
      has_lost_cycles_ || (is_running() && period_ > 0 && (now - from) / period_ >= kLostCycles);
  period_ = now - from;
  ++cycle_;
  sample_ports(from, now);
  if (is_running()) {
    running_.add(from, now);
    for (size_t kind = 0; kind < blocked_.size(); ++kind) {
      if (unblocked_[kind]->low()) blocked_[kind].add(from, now);
    }
  }
  sample_control(now);
}

// The kernel waits for memory while some port does and none moves a word.
void UnitMonitor::sample_ports(Ticks from, Ticks to) {
  ChannelCycle any;
  for (Channel& channel : channels_) {
    const ChannelCycle cycle = channel.axi->sample();
    channel.bursts += cycle.burst ? 1 : 0;
    channel.bytes += cycle.bytes;
    if (cycle.active) channel.active.add(from, to);
    any.asks |= cycle.asks;
    any.moves |= cycle.moves;
    any.waits |= cycle.waits;
    any.awaits_response |= cycle.awaits_response;
  }
  if (!is_running()) return;
  // A kernel may as well work on while a write is under way. Only what it does next tells.
  if (any.asks || any.moves || done_.high()) {
    const Tally awaited = std::exchange(awaiting_response_, {});
    if (!any.awaits_response && cycle_ - response_cycle_ <= kPromptCycles) waiting_.add(awaited);
  }
  if (any.moves) return;
  if (any.waits) {
    waiting_.add(from, to);
  } else if (any.awaits_response) {
    awaiting_response_.add(from, to);
    response_cycle_ = cycle_;
  }
}

void UnitMonitor::sample_control(Ticks now) {
  // ap_done stays high until ap_continue takes it, and in some RTL kernels until the next start.
  if (done_.high() && !done_was_told_ && is_running()) {
    const OpenRun run = open_.front();
    open_.pop_front();
    runs_.push_back(
        {cu_, {timescale_.to_ns(run.start), timescale_.to_ns(now)}, cycle_ - run.first_cycle, take_rows()});
  }
  done_was_told_ = done_.high() && !continue_.high();

  if (start_.high() && !start_was_high_) {
    if (!is_running()) {
      const KernelRows rows = take_rows();
      outside_.traffic.insert(outside_.traffic.end(), rows.traffic.begin(), rows.traffic.end());
    }
    open_.push_back({now, cycle_});
  }
  start_was_high_ = start_.high();
}

void UnitMonitor::describe(KernelActivity& row, const Tally& tally) const {
  row.device = device_;
  row.cu = cu_;
  if (running_.total > 0) row.running_ns = timescale_.to_ns(running_.total);
  if (tally.total == 0) return;
  row.sim_start_ns = timescale_.to_ns(tally.first);
  row.sim_end_ns = timescale_.to_ns(tally.last);
}

KernelRows UnitMonitor::take_rows() {
  KernelRows rows;
  for (Channel& channel : channels_) {
    const Tally active = std::exchange(channel.active, {});
    if (channel.bursts == 0 && channel.bytes == 0) continue;
    KernelTraffic& row = rows.traffic.emplace_back();
    describe(row, active);
    row.port = channel.port;
    row.direction = channel.direction;
    row.bursts = std::exchange(channel.bursts, 0);
    row.bytes = std::exchange(channel.bytes, 0);
    row.active_ns = timescale_.to_ns(active.total);
    if (const int64_t word_bytes = channel.axi->word_bytes(); known(word_bytes) && period_ > 0) {
      const double period_ns = static_cast<double>(period_) * timescale_.tick_ns();
      row.peak_bytes_per_second = std::llround(1e9 * static_cast<double>(word_bytes) / period_ns);
    }
  }
  for (size_t at = 0; at < blocked_.size() && running_.total > 0; ++at) {
    const auto kind = static_cast<StallKind>(at);
    const bool told = unblocked_[at]->present();
    if (!told && (kind != StallKind::memory || channels_.empty())) continue;
    const Tally& stalled = told ? blocked_[at] : waiting_;
    Stall& row = rows.stalls.emplace_back();
    describe(row, stalled);
    row.kind = kind;
    row.source = told ? StallSource::kernel : StallSource::inferred;
    row.total_ns = timescale_.to_ns(stalled.total);
  }
  running_ = waiting_ = awaiting_response_ = {};
  blocked_ = {};
  return rows;
}

void UnitMonitor::finish(std::vector<WaveformRun>& runs, KernelRows& outside) {
  for (const OpenRun& run : open_)
    runs_.push_back({cu_, {timescale_.to_ns(run.start), kUnknown}, kUnknown, take_rows()});
  std::move(runs_.begin(), runs_.end(), std::back_inserter(runs));
  for (const KernelRows& rows : {outside_, take_rows()})
    outside.traffic.insert(outside.traffic.end(), rows.traffic.begin(), rows.traffic.end());
}

}  // namespace xferprof
