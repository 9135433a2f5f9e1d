#include "core/waveform/signal_values.h"

#include <utility>

namespace xferprof {

const Wire& SignalValues::watch(const SignalsByName& signals, const std::string& name, bool otherwise) {
  const auto found = signals.find(name);
  if (found == signals.end()) return otherwise ? tied_high_ : tied_low_;
  return wires_[found->second.code];
}

void SignalValues::change(std::string_view code, std::string_view value) {
  const auto found = wires_.find(code);
  if (found == wires_.end()) return;
  Wire& wire = found->second;
  if (value[0] == 'b' || value[0] == 'B') value.remove_prefix(1);
  wire.after_ = {0, 0, true};
  for (const char digit : value) {
    const bool one = digit == '1' || digit == 'h' || digit == 'H';
    wire.after_.number = wire.after_.number << 1 | (one ? 1 : 0);
    wire.after_.ones += one ? 1 : 0;
    wire.after_.defined &= one || digit == '0' || digit == 'l' || digit == 'L';
  }
  if (!std::exchange(wire.changed_, true)) changed_.push_back(&wire);
}

void SignalValues::settle() {
  for (Wire* wire : changed_) {
    wire->before_ = wire->after_;
    wire->changed_ = false;
  }
  changed_.clear();
}

}  // namespace xferprof
