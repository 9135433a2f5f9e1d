// Follows one direction of an AXI master from cycle to cycle.
#pragma once

#include <memory>

#include "core/waveform/signal_values.h"

namespace xferprof {

// What a channel did in one cycle.
struct ChannelCycle {
  bool asks = false;   // it offers an address
  bool burst = false;  // and the memory took it
  int64_t bytes = 0;
  bool moves = false;            // a word passed
  bool active = false;           // some burst is under way
  bool waits = false;            // it is ready to go on, and the memory is not
  bool awaits_response = false;  // to a write, which need not hold the kernel up
};

class AxiChannel {
 public:
  virtual ~AxiChannel() = default;
  // At each rising edge of the clock.
  virtual ChannelCycle sample() = 0;
  // kUnknown if the waveform does not show it.
  virtual int64_t word_bytes() const = 0;
};

// Null if the port has no such direction, or lacks a signal that it needs; `lacking` then names that.
std::unique_ptr<AxiChannel> follow_channel(const PortSignals& port, PortDirection direction,
                                           SignalValues& values, std::string& lacking);

}  // namespace xferprof
