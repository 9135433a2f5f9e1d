// The values of the few signals that are watched, as a flip-flop sees them: what changes at the instant of a
// clock's edge is seen only at the next.
#pragma once

#include <unordered_map>

#include "core/waveform/unit_signals.h"

namespace xferprof {

struct SignalValue {
  uint32_t number = 0;  // its lowest bits, with x and z as 0
  uint32_t ones = 0;
  bool defined = false;
};

class Wire {
 public:
  Wire() = default;
  // One that the waveform lacks, and that is taken to be tied to this.
  explicit Wire(uint32_t constant) : before_{constant, constant, true}, after_(before_), present_(false) {}

  bool present() const { return present_; }
  // Neither holds for x or z.
  bool high() const { return before_.ones != 0; }
  bool low() const { return before_.defined && before_.ones == 0; }
  uint32_t number() const { return before_.number; }
  uint32_t ones() const { return before_.ones; }
  bool rises() const { return low() && after_.ones != 0; }

 private:
  friend class SignalValues;
  SignalValue before_;
  SignalValue after_;
  bool present_ = true;
  bool changed_ = false;
};

class SignalValues {
 public:
  // `signals` must outlive this. A signal that is not among them is tied to `otherwise`.
  const Wire& watch(const SignalsByName& signals, const std::string& name, bool otherwise = false);

  // Notes a change at the present instant.
  void change(std::string_view code, std::string_view value);
  // Ends the instant.
  void settle();

 private:
  std::unordered_map<std::string_view, Wire> wires_;  // by code
  std::vector<Wire*> changed_;
  const Wire tied_low_{0};
  const Wire tied_high_{1};
};

}  // namespace xferprof
