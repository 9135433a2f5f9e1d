// Does for one CU in a waveform what Vitis' monitors do on a board: it times runs, and counts bursts and
// stalls.
#pragma once

#include <array>
#include <deque>

#include "core/store/rows.h"
#include "core/waveform/axi_channel.h"

namespace xferprof {

// The rows have simulated times, and no run or bank.
struct KernelRows {
  std::vector<KernelTraffic> traffic;
  std::vector<Stall> stalls;
};

struct WaveformRun {
  CuId cu{};
  Interval time;  // from the edge that sees ap_start to the one that sees ap_done, if the waveform has that
  int64_t cycles = kUnknown;
  KernelRows rows;
};

class UnitMonitor {
 public:
  // Names the ports in the catalog, and warns there of those that cannot be followed.
  UnitMonitor(const UnitSignals& signals, const Timescale& timescale, SignalValues& values, Catalog& catalog);

  // At the end of each instant, before the values settle.
  void sample(Ticks now);
  bool is_running() const { return !open_.empty(); }
  // Its clock has stood still in the middle of a run.
  bool has_lost_cycles() const { return has_lost_cycles_; }
  // Adds its runs, and what its ports moved outside any.
  void finish(std::vector<WaveformRun>& runs, KernelRows& outside);

 private:
  // The cycles in which something held.
  struct Tally {
    Ticks total = 0;
    Ticks first = 0;
    Ticks last = 0;
    void add(Ticks from, Ticks to);
    void add(const Tally& later);
  };
  struct Channel {
    std::unique_ptr<AxiChannel> axi;
    TextId port{};
    PortDirection direction{};
    int64_t bursts = 0;
    int64_t bytes = 0;
    Tally active;
  };
  struct OpenRun {
    Ticks start = 0;
    int64_t first_cycle = 0;
  };

  void sample_ports(Ticks from, Ticks to);
  void sample_control(Ticks now);
  KernelRows take_rows();
  void describe(KernelActivity& row, const Tally& tally) const;

  CuId cu_;
  DeviceId device_;
  Timescale timescale_;
  const Wire& clock_;
  const Wire& start_;
  const Wire& done_;
  const Wire& continue_;
  std::array<const Wire*, code_count<StallKind>()> unblocked_;
  std::vector<Channel> channels_;

  Ticks last_edge_ = kUnknown;
  Ticks period_ = 0;
  bool has_lost_cycles_ = false;
  int64_t cycle_ = 0;
  bool start_was_high_ = false;
  bool done_was_told_ = false;
  std::deque<OpenRun> open_;  // an ap_ctrl_chain kernel takes the next start before it is done

  // Since the rows were last taken.
  Tally running_;
  std::array<Tally, code_count<StallKind>()> blocked_;
  Tally waiting_;  // for memory, by the handshakes
  Tally awaiting_response_;
  int64_t response_cycle_ = 0;  // the last of those

  std::vector<WaveformRun> runs_;
  KernelRows outside_;
};

}  // namespace xferprof
