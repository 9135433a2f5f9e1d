// Relates the clock of a card's monitors to the host's. XRT does so itself, but is at times some ms off, and
// on some boards takes the clock for twice as fast as it is. Every run lies between its submission and the
// moment at which the host saw it end: that bounds the offset, and the spacing of the ends gives the rate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/store/ids.h"

namespace xferprof {

struct TwiceSeenRun {
  Interval by_host;  // from its submission
  Interval by_monitor;
  bool end_is_prompt = true;  // the host was waiting for it, and did not come by later
};

struct MonitorClock {
  double rate = 1;  // the host's ns in one of the monitors'
  Ns offset_ns = 0;
  Ns error_ns = kUnknown;  // of the offset; unknown if the monitors' times stand as they are

  bool corrects() const { return known(error_ns); }
  bool has_wrong_rate() const;  // by more than drift
  Ns on_host(Ns monitor_ns) const;
};

// Nothing if no straight line puts the monitors' runs within the host's.
std::optional<MonitorClock> fit_monitor_clock(std::vector<TwiceSeenRun> runs);

// For a diagnostic. The clock must correct something.
std::string describe_correction(const MonitorClock& clock);

}  // namespace xferprof
